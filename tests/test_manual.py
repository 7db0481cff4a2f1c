"""The manual's `sh` blocks run as written, and print what their `#>` comments say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from stackledger.server import create_app
from stackledger.settings import Settings
from tests.harness import Deployment
from tests.reference import ROOT

PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if "\n#> " in text])
def test_the_commands_of_a_page_run(page, tmp_path):
    script = "".join(re.findall(r"^```sh\n(.*?)^```", PAGES[page], flags=re.DOTALL | re.MULTILINE))
    with Deployment("sqlite", tmp_path) as deployment:
        server = deployment.server()
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        run = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script.replace("http://127.0.0.1:8000", server.url)],
            env=deployment.environment()
            | {"PATH": path, "TMPDIR": str(tmp_path), "COLUMNS": "400"},
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    assert run.returncode == 0, run.stdout
    rest = run.stdout
    for promised in re.findall(r"^#> (.*)$", script, flags=re.MULTILINE):
        assert promised in rest
        rest = rest.partition(promised)[2]


def test_every_setting_and_route_is_described():
    missing = [
        name
        for name in Settings.model_fields
        if f"`{name.upper()}`" not in PAGES["docs/operations.md"]
    ]
    for path, operations in create_app().openapi()["paths"].items():
        if path.startswith("/v1/"):
            routes = [f"`{method.upper()} {path.removeprefix('/v1')}`" for method in operations]
            missing += [route for route in routes if route not in PAGES["docs/api.md"]]
    assert missing == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists()
        if anchor:
            headings = re.findall(
                r"^#+ (.*)$", path.read_text(encoding="utf-8"), flags=re.MULTILINE
            )
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
