import secrets

import pytest


@pytest.fixture
def live(live_server):
    """A new project in a real server, which runs analyses."""
    return live_server.in_new_project(f"p{secrets.token_hex(4)}")
