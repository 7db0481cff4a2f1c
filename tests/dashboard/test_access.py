"""Signing in, roles, other projects, and the headers of a page."""

import pytest

from tests.dashboard.pages import HTML, crawl, parse, visit
from tests.harness import ok, refused, scores


@pytest.fixture
def admin(service):
    """Its token closes the service to `service`, which then stands for a browser."""
    return service.issue("admin")


def sign_in(browser, token, headers=None, **query):
    options = {"data": {"token": token}, "params": query, "follow_redirects": False}
    return browser.http.post("/sign-in", headers=HTML | (headers or {}), **options)


def is_signed_in(browser):
    return browser.send("GET", "/", HTML).url.path == "/"


def test_signing_in_returns_to_the_page_that_was_wanted(service, admin):
    asked = service.send("GET", "/fits?tag=a+b", HTML)
    assert asked.url.path == "/sign-in"
    action = parse(asked).one("form").attributes["action"]
    answer = service.http.post(action, data={"token": f" {admin.token}\n"})
    assert parse(answer).one("input", name="tag").attributes["value"] == "a b"
    assert admin.token not in answer.text


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_kept_from_scripts_and_other_sites(service, admin, scheme):
    cookie = sign_in(service, admin.token, {"Origin": f"{scheme}://localhost"})
    flags = set(cookie.headers["set-cookie"].split("; "))
    assert {"HttpOnly", "SameSite=lax"} <= flags
    assert ("Secure" in flags) == (scheme == "https")


def test_signing_in_leads_only_to_pages_of_this_site(service, admin):
    for wanted in ("//example.invalid", "https://example.invalid", "/\\x", "/v1/fits", "/../v1"):
        assert sign_in(service, admin.token, next=wanted).headers["location"] == "/"


def test_a_wrong_token_is_explained(service, admin):
    assert "not known" in parse(sign_in(service, "wrong"), 401).one(role="alert").text
    assert not is_signed_in(service)


def test_signing_out_and_revocation_each_end_a_session(service, admin):
    issued = ok(admin.post("/v1/tokens", name="reviewer", role="reader"))
    endings = (
        lambda: service.send("POST", "/sign-out"),
        lambda: admin.send("DELETE", f"/v1/tokens/{issued['id']}"),
    )
    for end in endings:
        sign_in(service, issued["token"])
        assert is_signed_in(service)
        end()
        assert not is_signed_in(service)


def test_another_site_can_neither_sign_in_nor_use_the_cookie(service, admin):
    foreign = {"Origin": "https://example.invalid", "Sec-Fetch-Site": "cross-site"}
    assert sign_in(service, admin.token, foreign).status_code == 403
    sign_in(service, admin.token)
    refused(service.send("POST", "/v1/projects", foreign, json={"name": "new"}), 403)
    ok(service.post("/v1/projects", name="new"), 201)


def test_a_reader_is_offered_no_change(admin):
    team = admin.in_new_project("team")
    team.upload(scores(1), "test")
    team.register("dosing", team.fit(team.upload(scores(0))))

    def offered(role):
        pages = crawl(team.issue(role, "team")).values()
        return [
            form for page in pages for form in page.all("form") if "data-url" in form.attributes
        ]

    assert offered("modeller")
    assert not offered("reader")


def test_other_projects_are_invisible(admin):
    other = admin.in_new_project("confidential")
    matrix = other.upload(scores(0), name="confidential")
    fit = other.fit(matrix, name="confidential")
    evaluation = other.evaluate(fit, other.upload(scores(1), "test"))
    other.register("dosing", fit)
    team = admin.in_new_project("team").issue("admin", "team")

    for page in (*crawl(team).values(), visit(team, "/projects")):
        assert "confidential" not in page.text
    for address in (
        f"/fits/{fit['id']}",
        f"/fits/{fit['id']}/evaluate",
        f"/matrices/{matrix['id']}",
        f"/evaluations/{evaluation['id']}",
        f"/compare?fit={fit['id']}&fit={fit['id']}",
        "/registry/dosing",
    ):
        assert "confidential" not in visit(team, address, 404).text
    for address in ("/", "/fits", "/matrices", "/evaluations", "/registry/dosing", "/ledger"):
        assert "confidential" not in visit(team, address, 403, project="confidential").text


@pytest.mark.parametrize("address", ["/", "/upload", "/ledger", "/docs", "/sign-in", "/nowhere"])
def test_a_page_may_load_only_the_packages_own_files(shared_service, address):
    response = shared_service.send("GET", address, HTML)
    policy = response.headers["content-security-policy"]
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
    page = parse(response, response.status_code)
    for element in (*page.all("script"), *page.all("link")):
        source = element.attributes.get("src") or element.attributes["href"]
        assert source.startswith("/static")
        assert shared_service.get(source).status_code == 200


def test_the_sign_in_page_gets_its_styles_without_a_token(service, admin):
    for sheet in visit(service, "/sign-in").all("link"):
        assert service.get(sheet.attributes["href"]).status_code == 200


def test_links_keep_the_prefix_of_a_proxy(service):
    service.http.app.root_path = "/stacking"
    page = visit(service, "/stacking/upload")
    addresses = [e.attributes.get(name) for e in page.all() for name in ("href", "src", "data-url")]
    assert {address.split("/")[1] for address in addresses if address and "/" in address} == {
        "stacking"
    }
