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


@pytest.fixture
def evaluation(run, fit, sealed):
    return made(run, "evaluate", fit, sealed)


def test_a_fit_is_shown_with_its_weights(run, fit):
    assert "cmt3_cov_comb   0.5069" in run("show", fit).stdout


def test_a_provenance_value_may_hold_an_equals_sign(run, fit):
    assert data(run, "show", fit)["provenance"]["caller"]["run"] == "a=b"


def test_an_evaluation_gives_a_verdict_and_opens_the_test_set(run, sealed, evaluation):
    assert "Better than the best" in run("show", evaluation).stdout
    assert "opened" in run("show", sealed).stdout


def test_a_comparison_says_which_way_it_subtracts(run, stacking, fit):
    other = made(run, "fit", stacking, "--method=equal")
    assert "second minus first" in run("compare", fit, other).stdout


def test_a_fit_is_reproduced(run, fit):
    assert "was reproduced" in run("reproduce", fit).stdout


def test_the_export_of_a_fit_holds_its_evaluation(run, fit, evaluation):
    assert evaluation in run("export", fit).stdout


def test_fits_are_listed_by_tag(run, stacking, fit):
    made(run, "fit", stacking, "--method=equal")
    assert made(run, "list", "fits", "--tag=first") == fit


def test_evaluations_are_listed_by_fit(run, fit, evaluation):
    assert evaluation in run("list", "evaluations", "--fit", fit).stdout


def test_matrices_are_listed_newest_first(run, stacking, sealed):
    assert [matrix["id"] for matrix in data(run, "list", "matrices")] == [sealed, stacking]


def test_the_ledger_of_a_finished_job_verifies(run, evaluation):
    assert "verifies" in run("ledger", "verify").stdout


def test_a_refusal_has_its_own_exit_code_and_names_flags(run, sealed):
    refusal = run("fit", sealed, "--json", code=3)
    assert json.loads(refusal.stdout)["code"] == "would-spend-test-set"
    assert "--spend" in refusal.stderr
    assert "fit.refused" in run("ledger", "list").stdout
    refit = made(run, "fit", sealed, "--spend", sealed, "--reason=final refit")
    assert run("evaluate", refit, sealed, code=3).stderr.startswith("test-set-spent: ")


def test_an_unknown_id_exits_with_1(run):
    assert "not-found" in run("show", "fit_0", code=1).stderr


def test_a_missing_file_exits_with_1(run):
    assert "Cannot read" in run("upload", "absent.csv", *declared(), code=1).stderr


def test_a_malformed_option_exits_with_2(run):
    assert "NAME=VALUE" in run(*FIXED, "--weight=A", code=2).stderr


def test_an_unreachable_service_exits_with_5(run, monkeypatch):
    monkeypatch.setattr(transport, "_FIRST_PAUSE", 0)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        assert url in run("list", "fits", "--url", url, code=5).stderr


def test_a_forbidden_request_exits_with_6(run, monkeypatch):
    monkeypatch.setattr(Client, "fits", Mock(side_effect=ForbiddenError("Readers only.")))
    assert "forbidden" in run("list", "fits", code=6).stderr


def test_a_ledger_that_does_not_verify_exits_with_4(run, client, monkeypatch):
    broken = client.verify_ledger().model_copy(update={"valid": False})
    monkeypatch.setattr(Client, "verify_ledger", lambda *_: broken)
    assert "does NOT verify" in run("ledger", "verify", code=4).stdout


def test_a_fit_that_is_not_reproduced_exits_with_4(run, client, fit, monkeypatch):
    different = client.verify_fit(fit).model_copy(update={"reproduced": False})
    monkeypatch.setattr(Client, "verify_fit", lambda *_: different)
    assert "NOT reproduced" in run("reproduce", fit, code=4).stdout


@pytest.fixture
def uploaded(run, tmp_path):
    """The output of uploading predictions that have no ids."""
    (table := tmp_path / "t.csv").write_text("y,GLM,GBM\n4,2,5\n9,7,8\n6,5,4\n12,11,13\n3,4,4\n")
    return run("upload", table, *declared(scale="prediction"), "-q")


@pytest.fixture
def regression(run, uploaded):
    return made(run, "fit", uploaded.stdout.strip())


def test_an_upload_without_ids_names_the_flag_that_gives_them(uploaded):
    assert "--subject-column" in uploaded.stderr


def test_every_analysis_is_shown_as_a_table(run, regression):
    headings = {
        "bootstrap": "share above 0",
        "influence": "moves most",
        "drop_model": "worse by",
        "cross_validation": "the fit's minus this",
        "total_profile": "nearest 1",
    }
    started = {kind: made(run, "analyse", regression, kind, "--no-wait") for kind in headings}
    for kind, heading in headings.items():
        assert heading in run("wait", started[kind]).stdout
    assert len(data(run, "list", "analyses", "--fit", regression)) == len(headings)


def test_a_profile_with_totals_of_its_own_is_another_analysis(run, regression):
    made(run, "analyse", regression, "total_profile", "--no-wait")
    profile = data(run, "analyse", regression, "total_profile", "--total=2")
    assert profile["result"]["best_total"] == 2
    assert len(data(run, "list", "analyses", "--fit", regression)) == 2


def test_an_analysis_can_be_cancelled(run, fit):
    analysis = made(run, "analyse", fit, "bootstrap", "--replicates=100000", "--no-wait")
    assert "cancelled" in run("cancel", analysis).stdout
    assert data(run, "show", analysis)["status"] == "cancelled"


@pytest.fixture
def champion(run, fit):
    """The fit, as version 1 of `pk` and under an alias."""
    assert made(run, "registry", "add", "pk", fit) == "1"
    run("registry", "alias", "pk", "champion", 1, "--reason", HOSTILE)
    return fit


def test_a_registered_fit_is_found_and_listed_under_its_alias(run, champion):
    assert data(run, "registry", "get", "pk", "champion")["fit_id"] == champion
    assert champion in run("registry", "versions", "pk").stdout
    assert "champion=1" in run("registry", "list").stdout


def test_moving_an_alias_from_a_stale_version_is_refused(run, champion):
    stale = run("registry", "alias", "pk", "champion", 1, "--expected-version=0", code=3)
    assert stale.stderr.startswith("alias-moved: ")


def test_a_removed_alias_keeps_its_history(run, champion):
    assert "is removed" in run("registry", "unalias", "pk", "champion").stdout
    assert HOSTILE in run("registry", "history", "pk").stdout


def test_an_archived_name_is_listed_only_on_request(run, champion):
    run("registry", "edit", "pk", "--archive")
    assert data(run, "registry", "list") == []
    assert made(run, "registry", "list", "--archived") == "pk"


def test_a_stacking_set_can_be_downloaded(run, stacking):
    assert len(data(run, "download", stacking)["values"]) == 20


def test_downloading_a_sealed_test_set_prints_nothing(run, sealed):
    assert run("download", sealed, code=3).stdout == ""


def test_a_cohort_can_be_corrected(run, sealed):
    assert data(run, "correct-cohort", sealed, "study-2", "--reason=typo")["cohort"] == "study-2"


def test_a_matrix_can_be_withdrawn(run, sealed):
    assert data(run, "withdraw", sealed, "--reason=wrong file")["withdrawn"]


def test_a_matrix_can_be_erased(run, stacking):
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


@pytest.fixture
def mix(run):
    return made(run, *FIXED, "--weight=A=0.4", "--weight=B=0.6")


@pytest.fixture
def means(tmp_path):
    (path := tmp_path / "means.csv").write_text("id,B,A\n007,0.3,0.7\n")
    return path


def test_predict_keeps_the_files_other_columns(run, mix, means):
    (row,) = csv.DictReader(io.StringIO(run("predict", mix, means).stdout))
    assert (row["id"], float(row["stack"])) == ("007", pytest.approx(0.46))


def test_predict_with_variances_adds_an_interval(run, mix, means):
    mixture = run("predict", mix, means, "--variances", means, "--interval=0.9").stdout
    assert mixture.startswith("id,stack,variance,low,high\n")


def test_predict_reads_a_european_spreadsheet_and_keeps_its_text_as_text(run, mix, means):
    means.write_bytes("site;dose;B;A\r\n=Zürich;-2;0,3;0,7\r\n".encode("cp1252"))
    (row,) = csv.DictReader(io.StringIO(run("predict", mix, means).stdout))
    assert (row["site"], row["dose"]) == ("'=Zürich", "-2")
    assert float(row["stack"]) == pytest.approx(0.46)


def test_predict_names_the_column_of_a_cell_that_is_no_number(run, mix, means):
    means.write_text("id,B,A\n007,0.3,x\n")
    assert "column 'A'" in run("predict", mix, means, code=1).stderr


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


def test_a_rules_own_option_has_a_flag(run, tmp_path):
    (file := tmp_path / "claims.csv").write_text("id,y,A\na,1,1\nb,1,1\nc,1,1\nd,100,1\n")
    matrix = made(run, "upload", file, *declared(scale="prediction"))
    fit = data(run, "fit", matrix, "--loss", "huber", "--delta=0.6", "--constraint=none")
    # Three errors of 0.2 balance one that is cut off at 0.6.
    assert fit["weights"] == {"A": pytest.approx(1.2)}


def test_a_generated_flag_is_named_in_the_services_refusal(run, stacking):
    assert "--prior is wrong" in run("fit", stacking, "--prior=0.5", code=1).stderr
