"""Letter case tells no names apart, though the first release stored some that differ only in it."""

import pytest
from sqlalchemy import insert

from stackledger.domain.ledger.chain import Action, lock_chain
from stackledger.domain.ledger.hashed_rows import write_hashed_row
from stackledger.storage.schema import registry_entries
from tests.harness import ok, refused


@pytest.fixture
def fits(api):
    fits = [api.declare({"A": weight, "B": 1 - weight}) for weight in (0.25, 0.5, 0.75)]
    for fit in fits:
        api.register("pk", fit)
    return fits


def get(api, path, **query):
    return api.get(f"/v1/registry/{path}", **api.scoped(**query))


def remove(api, alias):
    return api.send("DELETE", f"/v1/registry/pk/aliases/{alias}", params=api.scoped())


def chain_of(api):
    return lock_chain(api.http.app.state.store, api.project, "local")


def store_twins(api, **versions):
    with chain_of(api) as chain:
        for alias, version in versions.items():
            move = {"alias": alias, "version": version, "previous_version": None, "reason": None}
            write_hashed_row(chain, Action.ALIAS_MOVED, "pk", move | {"name": "pk"}, **move)


def test_a_promotion_in_another_case_moves_the_alias(api, fits):
    ok(api.try_alias("pk", "champion", version=1))
    refused(api.try_alias("pk", "Champion", version=2, expected_version=0), 409, "alias-moved")
    assert ok(api.try_alias("PK", "Champion", version=2))["previous_version"] == 1
    assert ok(get(api, "pk"))["aliases"] == {"champion": 2}
    assert ok(get(api, "Pk/CHAMPION"))["version"] == 2
    assert len(ok(get(api, "PK/history", alias="Champion"))["items"]) == 2
    assert ok(remove(api, "CHAMPION")) == ok(remove(api, "champion"))
    refused(get(api, "pk/champion"), 404)


def test_latest_is_latest_in_any_case(api, fits):
    assert ok(get(api, "pk/Latest"))["version"] == 3
    refused(api.try_alias("pk", "Latest", version=1), 422)


def test_an_entry_keeps_its_first_spelling(api, fits):
    assert api.register("PK", fits[0])["version"] == 1
    version = api.register("PK", api.declare({"A": 1}))
    assert (version["name"], version["version"]) == ("pk", 4)
    ok(api.send("PATCH", "/v1/registry/PK", json={"description": "Dosing"}, params=api.scoped()))
    assert [(e["name"], e["description"]) for e in api.items("/v1/registry")] == [("pk", "Dosing")]
    assert len(api.items("/v1/registry/PK/versions")) == 4
    assert api.verification()["valid"]


def test_stored_twins_that_differ_are_kept_until_one_is_removed(api, fits):
    store_twins(api, champion=1, Champion=2)
    then = api.items("/v1/registry/pk/history")[0]["created_at"]
    assert [ok(get(api, f"pk/{alias}"))["version"] for alias in ("champion", "Champion")] == [1, 2]
    promotion = api.try_alias("pk", "champion", version=3)
    for unclear in (get(api, "pk/CHAMPION"), remove(api, "CHAMPION"), promotion):
        assert refused(unclear, 409, "ambiguous-name")["names"] == ["champion", "Champion"]
    ok(remove(api, "Champion"))
    refused(remove(api, "Champion"), 409, "ambiguous-name")
    assert ok(get(api, "pk/Champion"))["version"] == 1
    ok(api.try_alias("pk", "Champion", version=3))
    assert ok(get(api, "pk"))["aliases"] == {"champion": 3}
    assert ok(get(api, "pk/Champion", as_of=then))["version"] == 2


def test_stored_twins_that_agree_move_together(api, fits):
    store_twins(api, champion=1, Champion=1)
    ok(api.try_alias("pk", "CHAMPION", version=2))
    assert ok(get(api, "pk"))["aliases"] == {"champion": 2, "Champion": 2}
    ok(remove(api, "champion"))
    assert ok(get(api, "pk"))["aliases"] == {}


def test_stored_twin_entries_are_each_found_by_their_own_spelling(api, fits):
    with chain_of(api) as chain:
        entry = {"project": api.project, "name": "PK", "archived": False}
        chain.connection.execute(insert(registry_entries), entry | {"created_at": chain.next_time})
        first = {"version": 1, "fit_id": fits[1]["id"], "description": None}
        write_hashed_row(chain, Action.VERSION_REGISTERED, "PK", first | {"name": "PK"}, **first)
    assert [ok(get(api, f"{name}/latest"))["version"] for name in ("pk", "PK")] == [3, 1]
    for unclear in (get(api, "Pk/1"), api.post("/v1/registry/Pk/versions", fit_id=fits[0]["id"])):
        assert refused(unclear, 409, "ambiguous-name")["names"] == ["PK", "pk"]
