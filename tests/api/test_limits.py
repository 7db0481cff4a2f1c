import json

import pytest

from tests.harness import ok, refused, scores

JSON = {"content-type": "application/json"}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("setting", "fields", "status"),
    [
        ({"max_cells": 119}, {}, 413),
        ({"max_models": 3}, {}, 413),
        ({"max_json_bytes": 1000}, {}, 413),
        ({"max_body_bytes": 1000}, {}, 413),
        ({"max_text_length": 20}, {"outcome": "x" * 21}, 422),
        ({"max_text_length": 20}, {"subjects": [f"{i:021}" for i in range(30)]}, 422),
        ({"max_provenance_bytes": 20}, {"provenance": {"note": "x" * 20}}, 413),
        ({"max_json_depth": 4}, {"provenance": nested(4)}, 422),
    ],
    ids=str,
)
def test_input_past_a_limit_is_refused_and_the_setting_named(deployment, setting, fields, status):
    api = deployment.app(**setting)
    detail = refused(api.try_upload(scores(1), **fields), status)["detail"]
    assert "STACKLEDGER_MAX_" in detail
    ok(api.try_upload(scores(1, 5, 2), provenance=nested(2)), 201)


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(deployment):
    api = deployment.app(max_json_bytes=1000)
    refused(api.send("POST", "/v1/fits", JSON, content=iter([b" " * 600] * 2)), 413)


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"[" * 100_000, b'{"name": "\\ud800"}', b"\xff", b'{"name": "\\u0000"}'],
    ids=lambda body: repr(body[:20]),
)
def test_a_malformed_body_is_a_plain_422(shared_service, body):
    refused(shared_service.send("POST", "/v1/fits", JSON, content=body), 422)


def test_errors_do_not_echo_the_body(shared_service):
    assert "1234" not in shared_service.try_upload([[-1.1234, -2]], role="tset").text


def test_json_without_its_content_type_is_told_of_the_header(shared_service):
    plain = shared_service.send("POST", "/v1/fits", content=json.dumps({"matrix_id": "x"}))
    assert "Content-Type" in refused(plain, 422)["detail"]


def test_an_unknown_path_is_a_problem_like_any_other(shared_service):
    refused(shared_service.get("/v1/nothing"), 404)


def test_heavy_requests_past_the_limit_are_told_when_to_retry(deployment):
    api = deployment.app(max_heavy_requests=1, heavy_bytes=900)
    matrix = api.upload(scores(1))
    with api.http.app.state.store.heavy_slot(10**6):
        for response in (api.try_upload(scores(2)), api.try_fit(matrix)):
            refused(response, 503, "busy")
            assert int(response.headers["retry-after"]) > 0
        api.fit(api.upload(scores(3, 5, 2)))
    api.fit(matrix)


def test_replicates_past_the_limit_are_refused(deployment):
    api = deployment.app(max_replicates=100)
    fit = api.fit(api.upload(scores(1)))
    refused(api.post(f"/v1/fits/{fit['id']}/analyses", kind="bootstrap", replicates=101), 413)


def test_a_full_queue_takes_no_analysis_until_one_is_cancelled(deployment):
    api = deployment.app(max_queued_analyses=1)
    fit = api.fit(api.upload(scores(1)))
    waiting = api.start_analysis(fit, "influence")
    refused(api.post(f"/v1/fits/{fit['id']}/analyses", kind="drop_model"), 503, "busy")
    assert ok(api.send("DELETE", f"/v1/analyses/{waiting['id']}"))["status"] == "cancelled"
    api.start_analysis(fit, "drop_model")
