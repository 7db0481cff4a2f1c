import csv
import io
import json
import socket
from unittest.mock import Mock

import pytest

from stackledger.client import Client, ForbiddenError
from stackledger.client.sending import transport
from tests.client.fixtures import HOSTILE, REMIFENTANIL
from tests.reference import DATA, expected, needs_reference_data

FIXED = ("fit", "--method=fixed", "--unit=subject", "--scale=density")


def declared(role="stacking", unit="subject", scale="log_density"):
    return f"--role={role}", f"--unit={unit}", f"--scale={scale}"


def made(run, *arguments):
    return run(*arguments, "-q").stdout.strip()


def data(run, *arguments, code=0):
    return json.loads(run(*arguments, "--json", code=code).stdout)


@pytest.fixture
def stacking(run):
    return made(run, "upload", REMIFENTANIL / "stacking.csv", *declared())


@pytest.fixture
def sealed(run):
    return made(run, "upload", REMIFENTANIL / "test.csv", *declared("test"))


@pytest.fixture
def fit(run, stacking):
    return made(run, "fit", stacking, "--provenance=run=a=b", "--tag=first")


def test_the_main_job_and_its_records(run, stacking, sealed, fit):
    other = made(run, "fit", stacking, "--method=equal")
    evaluation = made(run, "evaluate", fit, sealed)
    assert "cmt3_cov_comb   0.5069" in run("show", fit).stdout
    assert "The stack scored better" in run("show", evaluation).stdout
    assert "opened" in run("show", sealed).stdout
    assert data(run, "show", fit)["provenance"]["caller"]["run"] == "a=b"
    assert "second minus first" in run("compare", fit, other).stdout
    assert "was reproduced" in run("reproduce", fit).stdout
    assert evaluation in run("export", fit).stdout
    assert made(run, "list", "fits", "--tag=first") == fit
    assert evaluation in run("list", "evaluations", "--fit", fit).stdout
    assert [matrix["id"] for matrix in data(run, "list", "matrices")] == [sealed, stacking]
    assert "verifies" in run("ledger", "verify").stdout


def test_a_refusal_has_its_own_exit_code_and_names_flags(run, sealed):
    refusal = run("fit", sealed, "--json", code=3)
    assert json.loads(refusal.stdout)["code"] == "would-spend-test-set"
    assert "--spend" in refusal.stderr
    assert "fit.refused" in run("ledger", "list").stdout
    refit = made(run, "fit", sealed, "--spend", sealed, "--reason=final refit")
    assert run("evaluate", refit, sealed, code=3).stderr.startswith("test-set-spent: ")


def test_other_failures_have_other_exit_codes(run, monkeypatch):
    assert "not-found" in run("show", "fit_0", code=1).stderr
    assert "Cannot read" in run("upload", "absent.csv", *declared(), code=1).stderr
    assert "NAME=VALUE" in run(*FIXED, "--weight=A", code=2).stderr
    monkeypatch.setattr(transport, "_FIRST_PAUSE", 0)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        assert url in run("list", "fits", "--url", url, code=5).stderr
    monkeypatch.setattr(Client, "fits", Mock(side_effect=ForbiddenError("Readers only.")))
    assert "forbidden" in run("list", "fits", code=6).stderr


def test_a_failed_check_exits_with_4(run, client, fit, monkeypatch):
    broken = client.verify_ledger().model_copy(update={"valid": False})
    different = client.verify_fit(fit).model_copy(update={"reproduced": False})
    monkeypatch.setattr(Client, "verify_ledger", lambda *_: broken)
    monkeypatch.setattr(Client, "verify_fit", lambda *_: different)
    assert "does NOT verify" in run("ledger", "verify", code=4).stdout
    assert "NOT reproduced" in run("reproduce", fit, code=4).stdout


def test_every_analysis_is_shown_as_a_table(run, tmp_path):
    (table := tmp_path / "t.csv").write_text("y,GLM,GBM\n4,2,5\n9,7,8\n6,5,4\n12,11,13\n3,4,4\n")
    uploaded = run("upload", table, *declared(scale="prediction"), "-q")
    assert "--subject-column" in uploaded.stderr
    fit = made(run, "fit", uploaded.stdout.strip())
    headings = {
        "bootstrap": "share above 0",
        "influence": "moves most",
        "drop_model": "worse by",
        "cross_validation": "the fit's minus this",
        "total_profile": "nearest 1",
    }
    started = {kind: made(run, "analyse", fit, kind, "--no-wait") for kind in headings}
    for kind, heading in headings.items():
        assert heading in run("wait", started[kind]).stdout
    assert data(run, "analyse", fit, "total_profile", "--total=2")["result"]["best_total"] == 2
    assert len(data(run, "list", "analyses", "--fit", fit)) == 6


def test_an_analysis_can_be_cancelled(run, fit):
    analysis = made(run, "analyse", fit, "bootstrap", "--replicates=100000", "--no-wait")
    assert "cancelled" in run("cancel", analysis).stdout
    assert data(run, "show", analysis)["status"] == "cancelled"


def test_the_registry(run, fit):
    assert made(run, "registry", "add", "pk", fit) == "1"
    run("registry", "alias", "pk", "champion", 1, "--reason", HOSTILE)
    run("registry", "alias", "pk", "champion", 1, "--expected-version=0", code=3)
    assert data(run, "registry", "get", "pk", "champion")["fit_id"] == fit
    assert fit in run("registry", "versions", "pk").stdout
    assert "champion=1" in run("registry", "list").stdout
    assert "is removed" in run("registry", "unalias", "pk", "champion").stdout
    assert HOSTILE in run("registry", "history", "pk").stdout
    run("registry", "edit", "pk", "--archive")
    assert data(run, "registry", "list") == []
    assert made(run, "registry", "list", "--archived") == "pk"


def test_stored_matrices_can_be_mended(run, stacking, sealed):
    assert run("download", sealed, code=3).stdout == ""
    assert len(data(run, "download", stacking)["values"]) == 20
    assert data(run, "correct-cohort", sealed, "study-2", "--reason=typo")["cohort"] == "study-2"
    assert data(run, "withdraw", sealed, "--reason=wrong file")["withdrawn"]
    assert data(run, "erase", stacking)["erased"]


def test_projects_keep_their_records_apart(run, client, stacking):
    other = made(run, "project", "create", f"{client.project}-2")
    assert other in run("project", "list", "--limit=0").stdout
    assert data(run, "list", "matrices", "--project", other) == []


def test_a_cut_list_says_so(run, stacking, sealed):
    cut, whole = (run("list", "matrices", f"--limit={limit}", "-q") for limit in (1, 2))
    assert (cut.stdout.split(), whole.stdout.split()) == ([sealed], [sealed, stacking])
    assert "--limit 0" in cut.stderr
    assert whole.stderr == ""


def test_predict_keeps_the_files_other_columns(run, tmp_path):
    fit = made(run, *FIXED, "--weight=A=0.4", "--weight=B=0.6")
    (means := tmp_path / "means.csv").write_text("id,B,A\n007,0.3,0.7\n")
    (row,) = csv.DictReader(io.StringIO(run("predict", fit, means).stdout))
    assert (row["id"], float(row["stack"])) == ("007", pytest.approx(0.46))
    mixture = run("predict", fit, means, "--variances", means, "--interval=0.9").stdout
    assert mixture.startswith("id,stack,variance,low,high\n")
    means.write_bytes("site;dose;B;A\r\n=Zürich;-2;0,3;0,7\r\n".encode("cp1252"))
    (row,) = csv.DictReader(io.StringIO(run("predict", fit, means).stdout))
    assert (row["site"], row["dose"]) == ("'=Zürich", "-2")
    assert float(row["stack"]) == pytest.approx(0.46)
    means.write_text("id,B,A\n007,0.3,x\n")
    assert "column 'A'" in run("predict", fit, means, code=1).stderr


def test_users_text_stays_text(run):
    name = f"={HOSTILE}\x1b[2J"
    shown = run(*FIXED, f"--weight={HOSTILE}=1", "--name", name).stdout
    for output in (shown, run("list", "fits").stdout):
        assert f"={HOSTILE}\\x1b[2J" in output
    (row,) = csv.DictReader(io.StringIO(run("list", "fits", "--csv").stdout))
    assert not row["name"].startswith("=")


@needs_reference_data
def test_every_format_of_wells_gives_its_weights(run):
    reference, formats = list(expected("wells")["weights"].values()), DATA / "wells" / "formats"
    files = sorted(formats.glob("stacking_*"))
    assert len(files) == 5
    for file in files:
        matrix = made(run, "upload", file, *declared(unit="observation"))
        weights = data(run, "fit", matrix)["weights"]
        assert list(weights.values()) == pytest.approx(reference, abs=1e-6), file.name
    test = data(run, "upload", formats / "test_r_write_csv.csv", *declared("test", "observation"))
    assert (test["overlaps"], test["state"]) == ([], "sealed")
