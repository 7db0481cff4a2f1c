"""Logs, metrics, shutdown and memory, on a real process."""

import json
import resource
import socket
import sys

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import Deployment, answers, npy, ok, refused, scores, wait_until


@pytest.fixture
def site(tmp_path):
    with Deployment("sqlite", tmp_path) as deployment:
        yield deployment


def test_logs_and_metrics_count_requests_and_hold_no_tokens_or_values(site):
    api = site.server(run_jobs=False).issue("admin", name="nightly")
    matrix = api.upload([[-1.23456, -2], [-3, -1]], models=["secret-model", "b"])
    refused(api.try_upload([[-1.23456, "x"]]), 422)
    response = api.send("GET", f"/v1/matrices/{matrix['id']}", {"X-Request-ID": "run-7"})
    assert response.headers["x-request-id"] == "run-7"
    wait_until(lambda: "run-7" in site.log.read_text())

    log, metrics = site.log.read_text(), api.get("/metrics").text
    for secret in (api.token, "23456", "secret-model"):
        assert secret not in log + metrics
    line = next(json.loads(line) for line in log.splitlines() if "run-7" in line)
    assert (line["route"], line["status"], line["actor"]) == ("/v1/matrices/{id}", 200, "nightly")
    uploads = {
        sample.labels["status"]: sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
        if sample.name == "stackledger_requests_total" and sample.labels["route"] == "/v1/matrices"
    }
    assert uploads == {"201": 1, "422": 1}


def test_shutdown_finishes_the_request_under_way(site):
    server = site.server()
    declared = {"role": "stacking", "unit": "subject", "scale": "density"}
    body = json.dumps(declared | {"models": ["a"], "values": [[0.5]]}).encode()
    head = (
        "POST /v1/matrices HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall(head.encode())
        assert b"100 Continue" in connection.recv(1000)
        server.process.terminate()
        wait_until(lambda: not answers(f"{server.url}/healthz"))
        connection.sendall(body)
        assert b"201 Created" in connection.recv(1000)
    server.process.wait(30)
    assert "Traceback" not in site.log.read_text()
    assert len(site.app().items("/v1/matrices")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="caps another process's memory")
def test_input_past_the_limits_is_refused_under_a_memory_cap(site):
    server = site.server(run_jobs=False, max_cells=1_000_000, max_body_bytes=60_000_000)
    server.fit(server.upload_files(("a.csv", b"a,b\n-1.5,-2.5\n-2.5,-0.5\n")))
    cap = psutil.Process(server.process.pid).memory_info().data + 250 * 2**20
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))

    too_many_cells = b"a,b,c,d\n" + b"1,1,1,1\n" * 7_000_000
    refused(server.try_upload_files(("cells.csv", too_many_cells)), 413)
    refused(server.try_upload_files(("wide.csv", b"," * 20_000_000 + b"\n1\n")), 413)
    refused(server.try_upload_files(("long.csv", bytes(61_000_000))), 413)
    refused(server.try_upload_files(npy(scores(1, 300_000, 4)), models=list("abcd")), 413)
    ok(server.try_fit(server.upload_files(npy(scores(1, 200_000, 4)), models=list("abcd"))), 201)
