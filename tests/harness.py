"""Starting services for tests and benchmarks, and talking to them as a user would."""

import io
import os
import secrets
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
from fastapi.testclient import TestClient
from sqlalchemy import create_engine, make_url

from stackledger.server import create_app
from stackledger.settings import Settings
from stackledger.storage.database import database_url

COMMAND = [sys.executable, "-m", "stackledger"]
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, pause=0.03):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def answers(url):
    try:
        # Loading certificates at each poll would take a core from the server that is starting.
        return httpx.get(url, trust_env=False, verify=NO_CERTIFICATES).status_code == 200
    except httpx.TransportError:
        return False


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json()


def refused(response, status, code=None):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert code in (None, problem["code"]), problem
    return problem


def scores(seed, n_rows=30, n_models=4):
    """Continuous log densities."""
    rng = np.random.default_rng(seed)
    return -(rng.normal(size=(n_rows, 1)) ** 2) - rng.gamma(2, 0.4, size=(n_rows, n_models))


LONG_JOB, LONG_JOB_REPLICATES = scores(1, 3000, 8), 20_000


def refitted(values, seed=0):
    """The same units, scored by models that were fitted again."""
    return values * np.random.default_rng(seed).normal(1, 0.03, values.shape)


def names(n_models):
    return [f"m{column}" for column in range(n_models)]


def npy(values):
    """A file to upload."""
    np.save(buffer := io.BytesIO(), values)
    return "values.npy", buffer.getvalue()


def jsonable(value):
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [jsonable(item) for item in value]
    if isinstance(value, dict):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, float) and np.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


class Service:
    """The API as one caller in one project. Methods named `try_*` return the raw response."""

    def __init__(self, http, project=None, token=None):
        self.http, self.project, self.token = http, project, token

    def in_new_project(self, name):
        ok(self.send("POST", "/v1/projects", json={"name": name}), 201)
        return Service(self.http, name, self.token)

    def with_token(self, token):
        return Service(self.http, self.project, token)

    def issue(self, role, project=None, name=None):
        body = {"name": name or role, "role": role, "project": project}
        return self.with_token(ok(self.post("/v1/tokens", **body))["token"])

    def send(self, method, path, headers=None, **options):
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.http.request(method, path, headers=bearer | (headers or {}), **options)

    def post(self, path, **body):
        return self.send("POST", path, json=jsonable(body))

    def get(self, path, **query):
        return self.send("GET", path, params=query)

    def scoped(self, **query):
        return query | ({"project": self.project} if self.project else {})

    def items(self, path, **query):
        """Every page of a list in this project."""
        found, query = [], self.scoped(**query)
        while True:
            page = ok(self.get(path, **query))
            found += page["items"]
            if page["next_cursor"] is None:
                return found
            query["cursor"] = page["next_cursor"]

    def try_upload(self, values, role="stacking", **fields):
        declared = {"role": role, "unit": "subject", "scale": "log_density"}
        if "models" not in fields:
            fields["models"] = names(len(values[0]))
        return self.post("/v1/matrices", values=values, **self.scoped(**declared | fields))

    def upload(self, values, role="stacking", **fields):
        return ok(self.try_upload(values, role, **fields))

    def try_upload_files(self, *files, role="stacking", **fields):
        """Each file is a path, or a name with bytes."""
        parts = [("file", (f.name, f.read_bytes()) if isinstance(f, Path) else f) for f in files]
        declared = {"role": role, "unit": "subject", "scale": "log_density"}
        form = self.scoped(**declared | fields)
        return self.send("POST", "/v1/matrices/files", files=parts, data=form)

    def upload_files(self, *files, role="stacking", **fields):
        return ok(self.try_upload_files(*files, role=role, **fields))

    def try_fit(self, matrix, **options):
        return self.post("/v1/fits", matrix_id=matrix["id"], **options)

    def fit(self, matrix, **options):
        return ok(self.try_fit(matrix, **options))

    def declare(self, weights, **fields):
        target = {"method": "fixed", "unit": "subject", "scale": "log_density"}
        return ok(self.post("/v1/fits", weights=weights, **self.scoped(**target | fields)))

    def try_spend(self, matrix, *test_sets, **options):
        spend = {"test_sets": [test["id"] for test in test_sets], "reason": "final refit"}
        return self.try_fit(matrix, spend=spend, **options)

    def try_evaluate(self, fit, matrix, **options):
        return self.post("/v1/evaluations", fit_id=fit["id"], matrix_id=matrix["id"], **options)

    def evaluate(self, fit, matrix, **options):
        return ok(self.try_evaluate(fit, matrix, **options))

    def try_pool(self, fit, *matrices, **options):
        ids = [matrix["id"] for matrix in matrices]
        return self.post("/v1/evaluations", fit_id=fit["id"], matrix_ids=ids, **options)

    def evaluation(self, evaluation):
        return ok(self.get(f"/v1/evaluations/{evaluation['id']}"))

    def standing(self, fit):
        return ok(self.get(f"/v1/fits/{fit['id']}/lineage"))["standing"]

    def try_challenge(self, fit, against, matrix, **options):
        fits = {"fit_id": fit["id"], "against_fit_id": against["id"]}
        return self.post("/v1/challenges", **fits, matrix_id=matrix["id"], **options)

    def try_distinct(self, matrix, *others):
        statement = {"from": [other["id"] for other in others], "reason": "another trial"}
        return self.post(f"/v1/matrices/{matrix['id']}/distinct", **statement)

    def try_withdraw(self, matrix):
        return self.post(f"/v1/matrices/{matrix['id']}/withdraw", reason="a mistake")

    def correct_cohort(self, matrix, cohort):
        correction = {"cohort": cohort, "reason": "mistyped"}
        return ok(self.send("PATCH", f"/v1/matrices/{matrix['id']}", json=correction))

    def units(self, matrix, **query):
        return Service(self.http, token=self.token).items(
            f"/v1/matrices/{matrix['id']}/units", **query
        )

    def matrix(self, matrix):
        return ok(self.get(f"/v1/matrices/{matrix['id']}"))

    def erase(self, matrix):
        return ok(self.send("DELETE", f"/v1/matrices/{matrix['id']}/values"))

    def register(self, name, fit, **fields):
        return ok(self.post(f"/v1/registry/{name}/versions", fit_id=fit["id"], **fields))

    def try_alias(self, name, alias, **body):
        path = f"/v1/registry/{name}/aliases/{alias}"
        return self.send("PUT", path, json=body, params=self.scoped())

    def start_analysis(self, fit, kind, **options):
        return ok(self.post(f"/v1/fits/{fit['id']}/analyses", kind=kind, **options), 202)

    def analysis(self, analysis):
        return ok(self.get(f"/v1/analyses/{analysis['id']}"))

    def running_bootstrap(self, fit):
        """Caught between its pieces, for a test to interrupt. The fit should be on `LONG_JOB`."""
        analysis = self.start_analysis(fit, "bootstrap", replicates=LONG_JOB_REPLICATES)
        wait_until(lambda: self.analysis(analysis)["progress"] > 0)
        assert self.analysis(analysis)["status"] == "running"
        return analysis

    def finished(self, analysis, seconds=120, pause=0.05):
        wait_until(lambda: self.analysis(analysis)["finished_at"], seconds, pause)
        return self.analysis(analysis)

    def verification(self):
        return ok(self.get("/v1/ledger/verify", **self.scoped()))


class Server(Service):
    """A real server process."""

    def __init__(self, process, url):
        # With a cap on idle connections, the pool may close one that another thread has just taken.
        limits = httpx.Limits()
        super().__init__(httpx.Client(base_url=url, timeout=300, trust_env=False, limits=limits))
        self.process, self.url = process, url

    def wait(self):
        wait_until(lambda: self.process.poll() is not None or answers(f"{self.url}/healthz"))
        assert self.process.poll() is None, "the server exited; see its log"
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Deployment(ExitStack):
    """One database and blob folder, and everything started on them."""

    def __init__(self, backend, folder, postgres_url=None):
        super().__init__()
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self.log = self.folder / "service.log"
        self.settings = {"data_dir": self.data_dir}
        if backend == "postgresql":
            url = postgres_url or os.environ["STACKLEDGER_TEST_POSTGRES"]
            self.settings["database_url"] = self._new_database(url)

    def _new_database(self, server_url):
        name = f"stackledger_{secrets.token_hex(6)}"
        admin = create_engine(
            database_url(server_url, self.data_dir),
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
        )

        def run(statement):
            with admin.connect() as connection:
                connection.exec_driver_sql(statement)

        run(f"CREATE DATABASE {name}")
        self.callback(admin.dispose)
        self.callback(run, f"DROP DATABASE {name} WITH (FORCE)")
        return make_url(server_url).set(database=name).render_as_string(hide_password=False)

    def app(self, peer="127.0.0.1", **settings):
        quiet = {"run_jobs": False, "log_level": "warning"}
        app = create_app(Settings(**self.settings | quiet | settings))
        client = TestClient(app, base_url="http://localhost", client=(peer, 50000))
        return Service(self.enter_context(client))

    def engine(self):
        """The database as anyone with its password sees it."""
        engine = create_engine(database_url(self.settings.get("database_url"), self.data_dir))
        self.callback(engine.dispose)
        return engine

    def environment(self, **settings):
        own = {f"STACKLEDGER_{k.upper()}": str(v) for k, v in (self.settings | settings).items()}
        return {k: v for k, v in os.environ.items() if not k.startswith("STACKLEDGER_")} | own

    def run(self, *arguments, **settings):
        command, environment = [*COMMAND, *map(str, arguments)], self.environment(**settings)
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    def spawn(self, *arguments, command=COMMAND, **settings):
        log = self.enter_context(self.log.open("ab"))
        process = subprocess.Popen(
            [*command, *arguments], env=self.environment(**settings), stdout=log, stderr=log
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def server(self, wait=True, **settings):
        port = free_port()
        server = Server(
            self.spawn("serve", "--port", str(port), **settings), f"http://127.0.0.1:{port}"
        )
        self.callback(server.http.close)
        return server.wait() if wait else server
