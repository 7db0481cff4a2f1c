import csv

import pytest

from tests.dashboard.pages import visit
from tests.harness import ok, refused

NO_FIELDS, NOT_UTF_8 = "'{}'", "CAST(x'7bff' AS TEXT)"


def tear(trial, table, column, record, damage="'torn'"):
    change = f"UPDATE {table} SET {column} = {damage} WHERE id = ?"
    return trial.edited(table, change, record["id"])


def left_out(page):
    return [record["id"] for record in page.get("unreadable", [])]


@pytest.mark.parametrize(
    ("table", "name", "damage"),
    [
        ("matrices", "stacking", NOT_UTF_8),
        ("fits", "fit", NO_FIELDS),
        ("evaluations", "evaluation", NO_FIELDS),
        ("challenges", "challenge", NOT_UTF_8),
    ],
)
def test_a_list_names_a_damaged_record_and_gives_the_others(trial, table, name, damage):
    api, record = trial.api, getattr(trial, name)
    whole = ok(api.get(f"/v1/{table}"))
    assert "unreadable" not in whole
    with tear(trial, table, "document", record, damage):
        page = ok(api.get(f"/v1/{table}"))
        problem = refused(api.get(f"/v1/{table}/{record['id']}"), 500, "damaged-record")
    assert page["items"] == [item for item in whole["items"] if item["id"] != record["id"]]
    assert left_out(page) == [record["id"]] == [problem["record"]]


def test_a_spreadsheet_keeps_a_row_for_a_damaged_record(trial):
    with tear(trial, "fits", "document", trial.fit):
        rows = list(csv.reader(trial.api.get("/v1/fits", format="csv").text.splitlines()))
    assert [row[0] for row in rows[2:]] == [trial.rival["id"], trial.fit["id"]]
    assert rows[3][2].startswith("UNREADABLE")


def test_a_version_has_no_standing_without_one_of_its_evaluations(trial):
    with tear(trial, "evaluations", "document", trial.evaluation):
        page = ok(trial.api.get("/v1/registry/pk/versions", project="trial"))
        problem = refused(trial.api.get("/v1/registry/pk/1", project="trial"), 500)
    assert ([version["version"] for version in page["items"]], left_out(page)) == ([2], ["1"])
    assert trial.evaluation["id"] == problem["record"]
    assert trial.evaluation["id"] in page["unreadable"][0]["message"]


def test_a_damaged_analysis_is_named_wherever_the_others_are_listed(trial):
    with tear(trial, "analyses", "result", trial.analysis):
        for part, key in (("analyses", "items"), ("lineage", "analyses"), ("export", "analyses")):
            answer = ok(trial.api.get(f"/v1/fits/{trial.fit['id']}/{part}"))
            assert (len(answer[key]), left_out(answer)) == (3, [trial.analysis["id"]])


def test_an_edited_entry_is_named_and_not_repeated(trial):
    api, seq = trial.api, trial.evaluation["seq"]
    n_entries = len(api.items("/v1/ledger"))
    with trial.edited("ledger", f"UPDATE ledger SET details = {NO_FIELDS} WHERE seq = ?", seq):
        page = ok(api.get("/v1/ledger", project="trial"))
        export = ok(api.get(f"/v1/fits/{trial.fit['id']}/export"))
    assert len(page["items"]) == n_entries - 1
    assert left_out(page) == left_out(export) == [str(seq)]


def test_the_dashboard_names_what_it_leaves_out(trial):
    def notices(address):
        page = visit(trial.api, address, project="trial")
        return " ".join(notice.text for notice in page.all("p", "problem"))

    with tear(trial, "fits", "document", trial.fit):
        for address in ("/", "/fits", "/registry/pk", f"/matrices/{trial.stacking['id']}"):
            assert trial.fit["id"] in notices(address)
    with tear(trial, "analyses", "result", trial.analysis):
        assert trial.analysis["id"] in notices(f"/fits/{trial.fit['id']}")
    assert notices("/ledger") == ""
    with trial.edited("ledger", "UPDATE ledger SET concerns = 'torn' WHERE seq = 2"):
        assert "Number 2 is left out" in notices("/ledger")
