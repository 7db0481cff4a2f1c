"""A long fit shows its progress, and stops when its caller hangs up."""

import json
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from stackledger import Client
from stackledger.domain.fits import fitting
from stackledger.errors import InvalidInputError
from stackledger.server import create_app
from stackledger.server.api import long_requests
from stackledger.settings import Settings
from stackledger.stacking import progress
from tests.harness import Service, answers, free_port, scores, wait_until

LINES = {"Accept": "application/x-ndjson"}


class HeldFit:
    """Stays at 40% until it is let go or cancelled, so that no test depends on a clock."""

    def __init__(self, solve):
        self.solve, self.may_end, self.has_ended = solve, threading.Event(), threading.Event()

    def __call__(self, *arguments):
        try:
            while not self.may_end.wait(0.01):
                progress.report(0.4)
            return self.solve(*arguments)
        finally:
            self.has_ended.set()


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(long_requests, "SECONDS_BETWEEN_LINES", 0.03)
    monkeypatch.setattr(fitting, "_fit_matrix", held := HeldFit(fitting._fit_matrix))
    yield held
    held.may_end.set()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    settings = Settings(data_dir=tmp_path_factory.mktemp("long"), run_jobs=False, log_level="error")
    server = uvicorn.Server(uvicorn.Config(create_app(settings), port=free_port(), log_config=None))
    (thread := threading.Thread(target=server.run)).start()
    wait_until(lambda: answers(f"http://127.0.0.1:{server.config.port}/healthz"))
    yield f"http://127.0.0.1:{server.config.port}"
    server.should_exit = True
    thread.join()


@pytest.fixture
def api(url, request):
    with httpx.Client(base_url=url, trust_env=False) as http:
        yield Service(http).in_new_project(f"p{abs(hash(request.node.name))}")


def test_lines_of_progress_end_with_the_answer(api, held):
    body = {"matrix_id": api.upload(scores(1))["id"], "name": "a\u2028b"}
    with api.http.stream("POST", "/v1/fits", json=body, headers=LINES) as response:
        chunks = response.iter_bytes()
        assert (response.status_code, json.loads(next(chunks))) == (202, {"progress": 0.4})
        held.may_end.set()
        last = json.loads(b"".join(chunks).splitlines()[-1])
    assert (last["status"], last["body"]["id"]) == (201, api.items("/v1/fits")[0]["id"])


@pytest.mark.parametrize("headers", [LINES, {}], ids=["watched", "unwatched"])
def test_hanging_up_cancels_and_records_nothing(api, held, headers):
    body = {"matrix_id": api.upload(scores(1))["id"]}
    if headers:
        with api.http.stream("POST", "/v1/fits", json=body, headers=headers) as response:
            next(response.iter_bytes())
    else:
        with pytest.raises(httpx.ReadTimeout):
            api.http.post("/v1/fits", json=body, timeout=0.2)
    assert held.has_ended.wait(30)
    assert api.items("/v1/fits") == []


def test_the_client_shows_progress_and_raises_a_late_refusal(api, url, held, monkeypatch):
    shown = []

    def bar(label, wanted):
        yield lambda share: (shown.append(share), held.may_end.set())

    monkeypatch.setattr("stackledger.client.display.progress._drawn_bar", contextmanager(bar))
    matrix = api.upload(scores(1), scale="prediction", y=scores(2)[:, 0])
    with Client(url) as client:
        assert client.fit(matrix["id"], name="a\u2028b").name == "a\u2028b"
        assert shown[0] == 0.4
        held.may_end.clear()
        with pytest.raises(InvalidInputError, match="Poisson"):
            client.fit(matrix["id"], loss="poisson")
