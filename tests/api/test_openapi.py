"""The OpenAPI document tells the truth. STACKLEDGER_TEST_EXAMPLES=100 gives the long run."""

import os
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from stackledger.stacking.analyses import ANALYSES
from tests.harness import Deployment, ok, scores
from tests.stacking.cases import random_predictions

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
EXAMPLES = os.environ.get("STACKLEDGER_TEST_EXAMPLES", "4")


def test_schemathesis_finds_no_server_error_and_no_schema_violation(tmp_path):
    with Deployment("sqlite", tmp_path) as deployment:
        server = deployment.server(run_jobs=False, max_queued_analyses=10**6)
        api = server.issue("admin")
        test, fit = api.upload(scores(1), "test"), api.fit(api.upload(scores(2)))
        api.evaluate(fit, test)
        api.register("pk", fit)
        ok(api.post("/v1/series", name="load", scale="prediction"))
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--header", f"Authorization: Bearer {api.token}", "--checks", CHECKS]
        command += ["--phases", "examples,fuzzing", "--max-examples", EXAMPLES, "--seed", "1"]
        # It would soon revoke its own token.
        command += ["--exclude-operation-id", "revoke_token", "--suppress-health-check", "all"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout
        assert api.verification()["valid"]


def assert_described(document, name, answer):
    """Strictly: a field that the document leaves out is a fault too."""
    schemas = document["components"]["schemas"]
    closed = {
        title: {"additionalProperties": False} | schema if "properties" in schema else schema
        for title, schema in schemas.items()
    }
    whole = {"$ref": f"#/components/schemas/{name}", "components": {"schemas": closed}}
    jsonschema_rs.validate(whole, answer)


@pytest.mark.parametrize("kind", ANALYSES)
def test_a_huber_fit_and_each_of_its_analyses_are_as_the_document_describes(live, kind):
    document = ok(live.get("/openapi.json"))
    values, y = random_predictions(3, 40)
    fit = live.fit(live.upload(values, scale="prediction", y=y), loss="huber", delta=0.5)
    assert_described(document, "Fit", fit)
    analysis = live.finished(live.start_analysis(fit, kind))
    assert analysis["status"] == "done"
    assert_described(document, "Analysis", analysis)
    with pytest.raises(jsonschema_rs.ValidationError):
        assert_described(document, "Analysis", analysis | {"result": {"summary": "No more"}})
