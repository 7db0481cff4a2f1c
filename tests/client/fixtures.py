"""Fixtures for everything that talks to the live server through the client."""

import re
import secrets

import pytest

from stackledger import Client
from tests.reference import ROOT

REMIFENTANIL = ROOT / "examples" / "data" / "remifentanil"
HOSTILE = "<img src=x onerror=alert(1)>[red]"


@pytest.fixture
def client(live_server, monkeypatch):
    """In a new project. The variables lead every default to the same server and project."""
    project = live_server.in_new_project(f"p{secrets.token_hex(4)}").project
    monkeypatch.setenv("STACKLEDGER_URL", live_server.url)
    monkeypatch.setenv("STACKLEDGER_PROJECT", project)
    monkeypatch.delenv("STACKLEDGER_TOKEN", raising=False)
    with Client() as client:
        yield client


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(rf"```{language}\n(.*?)```", text, flags=re.DOTALL)
    assert blocks
    return "\n".join(blocks)
