"""The client against a server that answers from a script."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from stackledger import Client
from stackledger.client import (
    InvalidInputError,
    OutcomeUnknownError,
    RefusedError,
    SealedError,
    UnreachableError,
)
from stackledger.client.sending import transport
from tests.harness import names, scores

HANG_UP = None
PROXY_PAGE = (502, "<html>Authorization: Bearer secret</html>", {})


def problem(status, code, **headers):
    body = {"type": "about:blank", "title": code, "status": status, "code": code, "detail": code}
    return status, json.dumps(body), headers


# Ends a script: an answer that is never retried, and that shows the request got through.
LAST = problem(409, "sealed")


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        self.server.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        if (step := self.server.script.pop(0)) is not HANG_UP:
            status, body, headers = step
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    do_GET = do_POST = do_PUT = answer  # noqa: N815


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(transport, "time", SimpleNamespace(sleep=taken.append))
    return taken


@pytest.fixture
def server(pauses):
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        with Client(f"http://127.0.0.1:{server.server_port}", "secret") as server.client:
            yield server
        server.shutdown()


@pytest.mark.parametrize("lines", [0, 1, 500_000], ids=["array", "small file", "large file"])
def test_an_upload_is_sent_again_whole(server, tmp_path, lines):
    (path := tmp_path / "scores.csv").write_text("A\n" + "-1\n" * lines)
    server.script = [HANG_UP, PROXY_PAGE, problem(503, "unavailable"), LAST]
    with pytest.raises(SealedError):
        server.client.upload(
            path if lines else scores(0),
            role="test",
            unit="subject",
            scale="density",
            models=names(4),
        )
    assert server.bodies == server.bodies[:1] * 4


@pytest.mark.parametrize("loss", [HANG_UP, PROXY_PAGE])
def test_a_move_that_may_have_happened_is_not_repeated(server, loss):
    server.script = [loss, LAST]
    with pytest.raises(OutcomeUnknownError):
        server.client.set_alias("pk", "champion", 1)
    assert len(server.bodies) == 1


def test_a_move_that_was_turned_away_is_repeated_when_asked(server, pauses):
    server.script = [problem(503, "busy", **{"Retry-After": "7"}), LAST]
    with pytest.raises(SealedError):
        server.client.set_alias("pk", "champion", 1)
    assert pauses == [7]


def test_retries_end_without_quoting_a_foreign_page(server):
    server.script = [PROXY_PAGE] * 5
    with pytest.raises(UnreachableError, match="502") as failure:
        server.client.identity()
    assert len(server.bodies) == 4
    assert "secret" not in str(failure.value)


def test_a_refusal_that_only_a_newer_service_knows_is_still_a_refusal(server):
    server.script = [problem(409, "new-rule")]
    with pytest.raises(RefusedError) as refusal:
        server.client.identity()
    assert refusal.value.code == "new-rule"


def test_a_closed_port_is_unreachable(pauses):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with Client(url, retries=2) as client, pytest.raises(UnreachableError, match=url):
            client.set_alias("pk", "champion", 1)
    assert len(pauses) == 2


@pytest.mark.parametrize(
    ("url", "token"),
    [("localhost:1", ""), ("http://me:secret@localhost:1", ""), ("http://localhost:1", "secret x")],
)
def test_bad_settings_are_refused_without_echo(url, token):
    with pytest.raises(InvalidInputError) as failure:
        Client(url, token)
    assert "secret" not in str(failure.value)
