from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.harness import Service, ok, refused, scores


@pytest.fixture
def fits(api):
    matrix = api.upload(scores(1))
    fits = [api.fit(matrix, method=method) for method in ("stacking", "equal", "best")]
    assert [api.register("pk", fit)["version"] for fit in fits] == [1, 2, 3]
    return fits


def look_up(api, ref, headers=None, **query):
    return api.send("GET", f"/v1/registry/pk/{ref}", headers, params=api.scoped(**query))


def test_a_fit_that_is_registered_again_keeps_its_number(api, fits):
    assert ok(api.post("/v1/registry/pk/versions", fit_id=fits[1]["id"]), 200)["version"] == 2
    assert ok(look_up(api, "latest"))["fit_id"] == fits[2]["id"]


def test_a_version_is_found_by_its_number_or_as_the_latest(api, fits):
    assert ok(look_up(api, "1"))["weights"] == fits[0]["weights"]
    assert ok(look_up(api, "latest"))["fit_id"] == fits[2]["id"]


def test_an_unknown_number_or_alias_is_not_found(api, fits):
    for missing in ("0", "4", "9" * 30, "champion"):
        refused(look_up(api, missing), 404)


def test_versions_are_paged_newest_first(api, fits):
    assert [v["version"] for v in api.items("/v1/registry/pk/versions", limit=2)] == [3, 2, 1]


def test_a_listed_version_is_the_one_that_a_lookup_gives(api, fits):
    api.evaluate(fits[0], api.upload([*scores(2), [-np.inf] * 4], "test"))
    ok(api.try_alias("pk", "champion", version=1))
    listed = api.items("/v1/registry/pk/versions")
    assert listed == [ok(look_up(api, number)) for number in (3, 2, 1)]
    assert listed[2]["evaluations"][0]["score"] == "-Infinity"


@pytest.fixture
def moves(api, fits):
    """The champion was version 1, and is now version 2."""
    return [
        ok(api.try_alias("pk", "champion", version=1, expected_version=0, reason="start")),
        ok(api.try_alias("pk", "champion", version=2, expected_version=1)),
    ]


def remove_champion(api):
    ok(api.send("DELETE", "/v1/registry/pk/aliases/champion", params=api.scoped()))


def test_an_alias_does_not_move_for_a_caller_who_missed_its_last_move(api, moves):
    stale = api.try_alias("pk", "champion", version=3, expected_version=1)
    assert refused(stale, 409, "alias-moved")["current_version"] == 2
    assert len(api.items("/v1/registry/pk/history")) == len(moves)


def test_an_alias_needs_a_version_that_exists(api, fits):
    refused(api.try_alias("pk", "champion", version=4), 404)


def test_an_alias_cannot_take_a_reserved_name(api, fits):
    for reserved in ("latest", "12", "history"):
        refused(api.try_alias("pk", reserved, version=1), 422)


def test_a_removed_alias_is_found_only_as_of_an_earlier_time(api, moves):
    remove_champion(api)
    refused(look_up(api, "champion"), 404)
    then = [ok(look_up(api, "champion", as_of=move["created_at"])) for move in moves]
    assert [found["version"] for found in then] == [1, 2]


def test_nothing_is_found_as_of_a_time_before_the_first_version(api, fits):
    refused(look_up(api, "latest", as_of="2020-01-01T00:00:00"), 404)


def test_the_history_has_every_move_with_its_actor_and_reason(api, moves):
    remove_champion(api)
    history = api.items("/v1/registry/pk/history")
    steps = [(move["previous_version"], move["version"]) for move in history]
    assert steps == [(2, None), (1, 2), (None, 1)]
    assert (history[-1]["actor"], history[-1]["reason"]) == ("local", "start")


def test_the_etag_changes_exactly_when_the_answer_does(api, fits):
    ok(api.try_alias("pk", "champion", version=1))
    held = {"If-None-Match": look_up(api, "champion").headers["etag"]}
    test = api.upload(scores(2), "test")
    assert look_up(api, "champion", held).status_code == 304
    api.evaluate(fits[0], test)
    assert len(ok(look_up(api, "champion", held), 200)["evaluations"]) == 1


def test_a_version_shows_its_standing(api, fits):
    test = api.upload(scores(2), "test")
    for fit in fits[:2]:
        api.evaluate(fit, test)
    api.register("pk", ok(api.try_spend(test, test)))
    standings = [version["standing"] for version in api.items("/v1/registry/pk/versions")]
    assert [(s["status"], s["look"], s["total_looks"]) for s in standings] == [
        ("fitted_on_spent_test_set", None, None),
        ("not_evaluated", None, None),
        ("evaluated", 2, 2),
        ("evaluated", 1, 2),
    ]


@pytest.mark.parametrize(
    ("cohort", "status"), [("a", "fitted_on_spent_test_set"), ("c", "evaluated")]
)
def test_a_corrected_cohort_can_take_back_an_evaluation(api, cohort, status):
    stacking = api.upload(scores(1), subjects=list(range(30)), cohort="a")
    # Five rows are copies, and are left out. Five more have the numbers of fitted subjects.
    values = np.vstack([scores(1)[:5], scores(2)[5:]])
    test = api.upload(values, "test", subjects=list(range(30, 55)) + list(range(5)), cohort="b")
    fit = ok(api.try_spend(stacking, test))
    api.evaluate(fit, test, exclude_touched=True)
    assert api.register("pk", fit)["standing"]["status"] == "evaluated"
    ok(api.send("PATCH", f"/v1/matrices/{test['id']}", json={"cohort": cohort, "reason": "Typo"}))
    assert ok(look_up(api, 1))["standing"]["status"] == status
    assert ok(api.get(f"/v1/fits/{fit['id']}/lineage"))["standing"]["status"] == status


def test_archiving_hides_and_never_deletes(api, fits):
    def archive(archived):
        ok(api.send("PATCH", "/v1/registry/pk", json={"archived": archived}, params=api.scoped()))

    archive(True)
    assert api.items("/v1/registry") == []
    assert api.items("/v1/registry", include_archived=True)[0]["latest_version"] == 3
    assert ok(look_up(api, "2"))["version"] == 2
    refused(api.try_alias("pk", "champion", version=1), 409, "archived")
    archive(False)
    assert [entry["name"] for entry in api.items("/v1/registry")] == ["pk"]


def test_sixteen_clients_get_gapless_versions_while_a_reader_pages(deployment):
    servers = [deployment.server(wait=False, run_jobs=False) for _ in range(2)]
    callers = [Service(server.wait().http) for server in servers]
    fits = [callers[0].declare({"A": k / 400, "B": 1 - k / 400}) for k in range(400)]
    with ThreadPoolExecutor(16) as pool:
        numbers = pool.map(lambda k: callers[k % 2].register("pk", fits[k])["version"], range(400))
        first = next(numbers)
        seen = [v["version"] for v in callers[0].items("/v1/registry/pk/versions", limit=3)]
        assert sorted([first, *numbers]) == list(range(1, 401))
    assert seen == list(range(seen[0], 0, -1))
    assert callers[1].verification()["valid"]
