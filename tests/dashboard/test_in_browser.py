"""The dashboard in headless Chromium. Any console error, or request to another host, fails."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import Deployment, ok, scores

DATA = Path(__file__).parents[2] / "examples" / "data" / "remifentanil"
MARKUP = "<img src=x onerror=alert(1)>"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("There is no chromium on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture(scope="module")
def admin(browser, tmp_path_factory):
    with Deployment("sqlite", tmp_path_factory.mktemp("browser")) as deployment:
        yield deployment.server().issue("admin")


@pytest.fixture
def team(admin, request):
    project = re.sub(r"\W", "-", request.node.name)
    return admin.in_new_project(project).issue("modeller", project)


@pytest.fixture
def console_errors():
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(browser, team, console_errors):
    """Signed in, at the overview."""
    origin, requested = str(team.http.base_url).rstrip("/"), []
    with browser.new_context(base_url=origin) as context:
        context.on("request", lambda request: requested.append(request.url))
        context.on("weberror", lambda failure: console_errors.append(str(failure.error)))
        context.on(
            "console", lambda line: line.type == "error" and console_errors.append(line.text)
        )
        page = context.new_page()
        page.goto("/")
        page.get_by_label("Token").fill(team.token)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{origin}/")
        yield page
    assert [url for url in requested if not url.startswith(f"{origin}/")] == []


def press(page, name, role="button"):
    """Reaches a control with Tab alone and works it, so each use also tests the keyboard."""
    control = page.get_by_role(role, name=name, exact=True).first
    control.wait_for()
    page.wait_for_load_state()
    handle = control.element_handle()
    for _ in range(100):
        if handle.evaluate("control => control.matches(':focus-visible')"):
            return page.keyboard.press("Space" if role == "checkbox" else "Enter")
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {name!r}.")


def drop(page, name, text):
    transfer = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})


def check_file(page, role, text):
    page.goto("/upload")
    drop(page, f"{role}.csv", text)
    for field, value in {"role": role, "unit": "subject", "scale": "log_density"}.items():
        page.select_option(f"[name={field}]", value)
    page.get_by_role("button", name="Check how it is read").click()


def forgive_refusal(console_errors, status):
    """Chromium itself logs every answer that is not a success."""
    assert f"status of {status}" in console_errors.pop()


def test_the_whole_job(page, team):
    expect(page.get_by_role("heading", level=1)).to_contain_text("Start with a matrix")
    assert page.evaluate("document.cookie") == ""
    for n_stored, role in enumerate(("test", "stacking")):
        check_file(page, role, (DATA / f"{role}.csv").read_text())
        expect(page.locator("#reading")).to_contain_text(f"{role} set of 20 subjects and 6 models")
        assert len(team.items("/v1/matrices")) == n_stored
        press(page, "Upload")
        page.wait_for_url("**/matrices/mat_*")

    page.get_by_label("Name").fill(MARKUP)
    press(page, "Fit")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("#weights tbody tr").first).to_contain_text("0.507")
    page.wait_for_load_state()
    page.get_by_label("Replicates").fill("50")
    press(page, "Run: Bootstrap")
    expect(page.locator("#weights .interval")).to_have_count(6)
    expect(page.locator("#bootstrap")).to_be_focused()

    press(page, "Evaluate on a test set", "link")
    expect(page.get_by_text("This opens the test set")).to_be_visible()
    press(page, "Open the test set and evaluate")
    expect(page.get_by_label("The models and the weights are final")).to_be_focused()
    assert team.items("/v1/evaluations") == []
    press(page, "The models and the weights are final", "checkbox")
    press(page, "Open the test set and evaluate")
    page.wait_for_url("**/evaluations/eval_*")
    (evaluation,) = team.items("/v1/evaluations")
    expect(page.locator(".verdict")).to_contain_text(evaluation["verdict"])

    press(page, MARKUP, "link")
    page.get_by_label("Register under the name").fill("dosing")
    press(page, "Register")
    page.get_by_label("Reason, for the ledger").fill("Won its test")
    press(page, "Promote")
    expect(page.get_by_text("champion set to version 1")).to_be_visible()
    assert ok(team.get("/v1/registry/dosing/champion"))["fit_id"] == evaluation["fit_id"]

    press(page, "Ledger", "link")
    expect(page.get_by_role("status")).to_contain_text("The chain verifies")
    press(page, "API", "link")
    expect(page.locator('[data-path="/v1/ledger/verify"]')).to_be_visible()
    press(page, "← Dashboard", "link")
    press(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_a_misread_file_is_explained_and_can_be_mended(page, team, console_errors):
    check_file(page, "stacking", f"subject,fold,{MARKUP},B\na,1,-1.5,-2.5\nb,2,-3.5,-0.5\n")
    expect(page.get_by_role("alert")).to_contain_text("fold")
    forgive_refusal(console_errors, 422)
    press(page, "Columns to ignore")
    page.keyboard.type("fold")
    page.keyboard.press("Enter")
    expect(page.locator("#reading")).to_contain_text(f"{MARKUP}, B")
    # A changed declaration must be checked again before it can be stored.
    page.locator("[name=cohort]").fill("study")
    expect(page.get_by_role("button", name="Upload", exact=True)).to_be_hidden()


def test_spending_a_test_set_takes_a_refusal_and_a_reason(page, team, console_errors):
    test_set = team.upload(scores(1), "test")
    team.evaluate(team.fit(team.upload(scores(0))), test_set)
    page.goto(f"/matrices/{test_set['id']}")
    page.get_by_text("Fit weights on this test set").click()
    press(page, "Fit")
    page.get_by_label("Reason, for the ledger").fill("Final refit")
    forgive_refusal(console_errors, 409)
    press(page, "Fit")
    expect(page.locator(".lineage")).to_contain_text("Reason: Final refit")
    assert team.matrix(test_set)["state"] == "spent"


def test_a_broken_chain_is_reported(page, team):
    fault = {"seq": 3, "concerns": None, "message": MARKUP}
    answer = team.verification() | {"valid": False, "faults": [fault]}
    page.route("**/v1/ledger/verify*", lambda route: route.fulfill(json=answer))
    page.goto("/ledger")
    expect(page.get_by_role("status")).to_contain_text(f"does not verifyEntry 3: {MARKUP}")


def test_long_names_fit_a_phone_and_print_in_full(page, team):
    models = [f"{'long' * 40}{n}" for n in range(30)]
    described = {"name": "W" * 200, "tags": ["t" * 200]}
    matrix = team.upload(scores(0, 40, 30), models=models, **described)
    fit = team.fit(matrix, **described)
    evaluation = team.evaluate(fit, team.upload(scores(1, 40, 30), "test", models=models))
    team.register("dosing", fit)
    page.set_viewport_size({"width": 360, "height": 700})
    records = f"/matrices/{matrix['id']}", f"/evaluations/{evaluation['id']}", f"/fits/{fit['id']}"
    for address in ("/", "/fits", "/ledger", "/registry/dosing", *records):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address

    rows = page.locator("#weights tbody tr:visible")
    expect(rows).to_have_count(12)
    page.emulate_media(media="print")
    expect(rows).to_have_count(30)
    expect(page.locator(":is(button, input, nav):visible")).to_have_count(0)
    page.emulate_media(media="screen")
    press(page, "Show all 30 rows", "checkbox")
    expect(rows).to_have_count(30)


def test_a_rules_own_option_has_a_field(page, team):
    matrix = team.upload([[1.0]] * 4, scale="prediction", y=[1, 1, 1, 100])
    page.goto(f"/matrices/{matrix['id']}")
    page.select_option("[name=loss]", "huber")
    page.select_option("[name=constraint]", "none")
    page.get_by_text("Models and more options").click()
    page.fill("[name=delta]", "0.6")
    press(page, "Fit")
    page.wait_for_url("**/fits/*")
    expect(page.locator("#weights")).to_contain_text("1.200")
