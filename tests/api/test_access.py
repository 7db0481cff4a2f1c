import json
import re

import pytest

from tests.harness import ok, refused, scores

ROLES = ["reader", "modeller", "admin"]
# Stated here, not read from the service: any other route that is not a GET takes a modeller.
LEAST_ROLE = {
    "POST /v1/fits/{id}/verify": "reader",
    "POST /v1/fits/{id}/predictions": "reader",
    "POST /v1/registry/{name}/{ref}/predictions": "reader",
    "PATCH /v1/matrices/{id}": "admin",
    "POST /v1/matrices/{id}/withdraw": "admin",  # Here the upload is someone else's.
    "DELETE /v1/matrices/{id}/values": "admin",
    "POST /v1/projects": "admin",
    "POST /v1/tokens": "admin",
    "GET /v1/tokens": "admin",
    "DELETE /v1/tokens/{id}": "admin",
}
BUDGET = {"challenges": {"budget": 5, "wins": 2}}
OPEN = {"GET /healthz", "GET /readyz"}
ABOUT_THE_CALLER = {"GET /v1/identity", "GET /v1/projects"}


class World:
    """A project that holds one of everything, and a valid request for any route."""

    def __init__(self, root):
        self.root = root
        self.api = api = root.in_new_project("secret")
        stacking, test = (
            api.upload(scores(1), models=list("ABCD")),
            api.upload(scores(2), "test", models=list("ABCD"), subjects=range(30), **BUDGET),
        )
        fit, rival = api.fit(stacking, models=["A", "B"]), api.fit(stacking)
        self.rival, self.namesakes = rival["id"], api.upload(scores(4), subjects=range(30))["id"]
        api.register("pk", fit)
        ok(api.post("/v1/series", name="pk", project="secret", scale="prediction"))
        ok(api.try_alias("pk", "champion", version=1))
        self.ids = {
            "matrices": test["id"],
            "fits": fit["id"],
            "challenges": ok(api.try_challenge(fit, rival, test))["id"],
            "evaluations": api.evaluate(fit, test)["id"],
            "analyses": api.start_analysis(fit, "drop_model")["id"],
            "tokens": ok(api.post("/v1/tokens", name="spare", role="reader", project="secret"))[
                "id"
            ],
        }

    def routes(self):
        for path, operations in ok(self.root.get("/openapi.json"))["paths"].items():
            for method, operation in operations.items():
                yield f"{method.upper()} {path}", operation

    def call(self, caller, route, operation):
        method, path = route.split()
        values = {"name": "pk", "ref": "1", "alias": "champion", "other_id": self.ids["fits"]}
        path = path.format(**values, origin="latest", id=self.ids.get([*path.split("/"), ""][2]))
        options = {}
        if any(parameter["name"] == "project" for parameter in operation.get("parameters", [])):
            options["params"] = {"project": "secret"}
        for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
            text = json.dumps(content["examples"]["example 1"]["value"])
            text = re.sub(r"fit_[0-9a-f]+\b", self.ids["fits"], text)
            body = json.loads(re.sub(r"mat_[0-9a-f]+\b", self.ids["matrices"], text))
            others = {"against_fit_id": self.rival, "from": [self.namesakes]}
            body |= {field: other for field, other in others.items() if field in body}
            if route in (
                "POST /v1/matrices",
                "POST /v1/matrices/files",
                "POST /v1/fits",
                "POST /v1/series",
                "POST /v1/tokens",
            ):
                body["project"] = "secret"
            if media_type == "multipart/form-data":
                options |= {"files": {"file": ("scores.csv", body.pop("file")[0])}, "data": body}
            else:
                options["json"] = body
        return caller.send(method, path, **options)


@pytest.fixture
def world(service):
    return World(service.issue("admin"))


def test_every_route_holds_every_caller_to_its_role_and_project(world):
    world.root.in_new_project("other")
    outsider = world.root.issue("admin", "other")
    callers = {role: world.root.issue(role, "secret") for role in ROLES}
    routes = list(world.routes())
    assert {route for route, _ in routes} >= LEAST_ROLE.keys() | OPEN

    for route, operation in routes:
        if route in OPEN:
            ok(world.call(world.root.with_token(None), route, operation))
            continue
        for token in (None, "slt_wrong"):
            refused(world.call(world.root.with_token(token), route, operation), 401)
        response = world.call(outsider, route, operation)
        assert route in ABOUT_THE_CALLER or response.status_code in (403, 404), route
        assert "secret" not in response.text, route
        least = LEAST_ROLE.get(route, "reader" if route.startswith("GET") else "modeller")
        for role, caller in callers.items():
            allowed = ROLES.index(role) >= ROLES.index(least)
            allowed &= route not in ("POST /v1/projects", "GET /metrics")
            status = world.call(caller, route, operation).status_code
            assert (status != 403) == allowed, (route, role, status)
            assert status < 500


def test_every_example_in_the_api_reference_works(world):
    for route, operation in world.routes():
        if "requestBody" in operation and route != "POST /v1/matrices/{id}/withdraw":
            assert world.call(world.root, route, operation).is_success, route
    world.ids["matrices"] = world.api.upload(scores(3))["id"]
    route = "POST /v1/matrices/{id}/withdraw"
    assert world.call(world.root, route, dict(world.routes())[route]).is_success


def test_projects_do_not_see_each_other(world):
    outsider = world.root.in_new_project("other").issue("modeller", "other")
    outsider.project = None
    for path in ("matrices", "fits", "evaluations", "challenges", "registry"):
        assert outsider.items(f"/v1/{path}") == []
    assert outsider.items("/v1/fits", matrix=world.ids["matrices"]) == []
    copy = ok(outsider.try_upload(scores(2), models=list("ABCD")), 201)
    assert (copy["project"], copy["overlaps"]) == ("other", [])
    theirs, nobodys = (outsider.get(f"/v1/fits/{id}") for id in (world.ids["fits"], "fit_0"))
    assert theirs.json() == nobodys.json()
    assert (
        outsider.get("/v1/fits", project="secret").json()
        == outsider.get("/v1/fits", project="no").json()
    )


def test_tokens_are_hashed_expire_and_can_be_revoked(service, deployment):
    created = deployment.run("token", "create", "pipeline", "--role", "admin")
    admin = service.with_token(created.stdout.removesuffix("\n"))
    refused(service.get("/v1/fits"), 401)
    assert admin.upload(scores(1))["actor"] == "pipeline"
    with deployment.engine().connect() as connection:
        assert admin.token not in str(connection.exec_driver_sql("SELECT * FROM tokens").all())

    brief = ok(admin.post("/v1/tokens", name="brief", role="reader", expires_in_days=1e-11))
    assert "expired" in refused(service.with_token(brief["token"]).get("/v1/fits"), 401)["detail"]
    for token in admin.items("/v1/tokens"):
        ok(admin.send("DELETE", f"/v1/tokens/{token['id']}"))
    assert "revoked" in refused(admin.get("/v1/fits"), 401)["detail"]
    refused(service.get("/v1/fits"), 401)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "stackledger.example"},
        {"Host": "127.0.0.1.example"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
        {"Origin": "https://site.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
    ids=str,
)
def test_until_a_token_exists_only_local_callers_are_served(shared_service, headers):
    refused(shared_service.send("GET", "/v1/fits", headers), 403)
    ok(shared_service.send("GET", "/healthz", headers))
    ok(shared_service.send("GET", "/v1/fits", {"Host": "[::1]:80", "Origin": "http://[::1]:80"}))


def test_a_remote_peer_needs_a_token(service, deployment):
    remote = deployment.app(peer="192.0.2.1")  # Only the in-process scope says so.
    assert "token create" in refused(remote.get("/v1/fits"), 403)["detail"]
    ok(remote.with_token(service.issue("reader").token).get("/v1/fits"))
