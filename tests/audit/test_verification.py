import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import exc

from tests.harness import ok, scores


def make_history(api):
    """Seven entries, of which the third has nothing to do with the fit that is returned."""
    stacking, test = api.upload(scores(1)), api.upload(scores(2), "test")
    api.upload(scores(2)[:5])
    fit = api.fit(stacking)
    api.evaluate(fit, test)
    api.register("pk", fit)
    ok(api.try_alias("pk", "champion", version=1))
    assert api.verification()["valid"]
    return fit


@pytest.fixture
def history(service):
    return make_history(service)


def as_owner(deployment, *statements):
    """What someone with the database's password can do: drop the triggers first."""
    engine = deployment.engine()
    with engine.begin() as connection:
        for table in ("ledger", "alias_moves"):
            if engine.dialect.name == "sqlite":
                connection.exec_driver_sql(f"DROP TRIGGER {table}_no_update")
                connection.exec_driver_sql(f"DROP TRIGGER {table}_no_delete")
            else:
                connection.exec_driver_sql(f"DROP TRIGGER {table}_append_only ON {table}")
        for statement in statements:
            connection.exec_driver_sql(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE ledger SET actor = 'other' WHERE seq = 2",
        "UPDATE ledger SET details = 'torn' WHERE seq = 2",
        "DELETE FROM ledger WHERE seq = 3",
        "DELETE FROM ledger WHERE seq = 7",
        "UPDATE fits SET document = replace(document, '\"m0\":0', '\"m0\":1')",
        "UPDATE fits SET matrix_id = NULL",
        "UPDATE evaluations SET document = replace(document, '\"score\":-', '\"score\":')",
        "DELETE FROM evaluations",
        "UPDATE matrices SET role = 'stacking'",
        "UPDATE matrices SET withdrawn = true",
        "DELETE FROM matrix_overlaps",
        "UPDATE alias_moves SET reason = 'rewritten'",
    ],
)
def test_verification_finds_an_edit(service, deployment, history, statement):
    as_owner(deployment, statement)
    verification = service.verification()
    assert not verification["valid"]
    assert verification["faults"][0]["message"]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM challenges",
        "UPDATE challenges SET won = NOT won",
        "DELETE FROM further_looks",
        "UPDATE matrices SET budget = '[1,99,9]' WHERE budget IS NOT NULL",
        "UPDATE matrices SET superseded_by = NULL",
        "UPDATE matrix_overlaps SET found_by = 'distinct' WHERE found_by = 'declared'",
    ],
)
def test_verification_finds_an_edit_to_a_way_on(service, deployment, statement):
    fit, rival = service.declare({"m0": 1}), service.declare({"m1": 1})
    test = service.upload(scores(1), "test", challenges={"budget": 2, "wins": 1})
    ok(service.try_challenge(fit, rival, test))
    service.evaluate(fit, test, against_fits=[rival["id"]])
    service.upload(scores(2), "test", supersedes={"matrix_id": test["id"], "reason": "a bug"})
    assert service.verification()["valid"]
    as_owner(deployment, statement)
    assert not service.verification()["valid"]


def test_the_database_refuses_to_change_entries(deployment, history):
    engine = deployment.engine()
    replace = "INSERT OR REPLACE INTO ledger SELECT * FROM ledger"
    last = replace if engine.dialect.name == "sqlite" else "TRUNCATE ledger"
    for statement in ("UPDATE ledger SET actor = 'x'", "DELETE FROM ledger", last):
        with pytest.raises(exc.DBAPIError, match="append-only"), engine.begin() as connection:
            connection.exec_driver_sql(statement)


def test_an_export_holds_the_fit_and_the_entries_that_concern_it(service, history):
    export = ok(service.get(f"/v1/fits/{history['id']}/export"))
    assert export["fit"] == history
    assert export["registry"] == [{"name": "pk", "version": 1, "aliases": ["champion"]}]
    assert export["matrix"]["sha256"] == history["provenance"]["matrix_sha256"]
    assert [entry["seq"] for entry in export["ledger"]] == [1, 2, 4, 5, 6, 7]
    assert export["ledger_head"]["hash"] == export["ledger"][-1]["hash"]


def test_the_hashes_of_an_export_can_be_checked_without_the_service(api):
    export = ok(api.get(f"/v1/fits/{make_history(api)['id']}/export"))
    assert export["ledger"]

    def compact(value, **options):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False, **options)

    for entry in export["ledger"]:
        elapsed = datetime.fromisoformat(entry["created_at"]) - datetime(1970, 1, 1, tzinfo=UTC)
        hashed = entry | {
            "created_at": elapsed // timedelta(microseconds=1),
            "details": compact(entry["details"]),
        }
        claimed = hashed.pop("hash")
        assert hashlib.sha256(compact(hashed, sort_keys=True).encode()).hexdigest() == claimed
