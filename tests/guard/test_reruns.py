"""What counts as the same upload."""

import numpy as np
import pytest

from tests.harness import names, ok, refused, scores

VALUES, IDS = scores(2, 200), np.arange(100, 300)


def nightly(api, values, ids, **fields):
    stacking = api.try_upload(scores(1), subjects=range(30))
    fit = api.try_fit(ok(stacking))
    test = api.try_upload(values, "test", **{"subjects": ids} | fields)
    return [stacking, fit, test, api.try_evaluate(ok(fit), ok(test))]


def noise(size, shape=VALUES.shape):
    return size * np.random.default_rng(0).uniform(-1, 1, shape)


@pytest.mark.parametrize(
    ("values", "ids", "fields"),
    [
        (VALUES + noise(6e-14), IDS, {}),
        (VALUES + 1e-8, IDS, {}),
        (VALUES[::-1] + noise(1e-9), IDS[::-1], {}),
        (VALUES[:, ::-1], IDS, {"models": names(4)[::-1]}),
        (VALUES, [f"{number:05}" for number in IDS], {}),
        (VALUES, IDS, {"scheme": "holdout", "outcome": "mg/L", "history": "none"}),
        (VALUES, IDS, {"cohort": "study 1", "trained_on": range(30)}),
    ],
    ids=["noise", "1e-8", "reversed", "columns", "ids respelled", "declarations", "a cohort"],
)
def test_the_second_night_repeats_the_first(api, values, ids, fields):
    first = [ok(response, 201)["id"] for response in nightly(api, VALUES, IDS)]
    assert [ok(response, 200)["id"] for response in nightly(api, values, ids, **fields)] == first
    assert api.verification()["valid"]


def test_a_large_shuffled_rerun_without_ids_is_a_repeat(api):
    values = scores(3, 30_000, 2).round(3)
    first = api.upload(values)
    again = np.random.default_rng(1).permutation(values + noise(5e-9, values.shape))
    assert ok(api.try_upload(again), 200)["id"] == first["id"]


ONE_CELL = np.zeros(VALUES.shape)
ONE_CELL[7, 2] = 1e-6
TINY = {"scale": "prediction", "y": -VALUES[:, 0] * 1e-9}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"values": VALUES + ONE_CELL}),
        ({}, {"subjects": IDS[::-1]}),
        ({}, {"row_weights": [2] * 200}),
        ({}, {"attributes": {"arm": ["a"] * 200}}),
        ({"scheme": "kfold"}, {"scheme": "loo"}),
        ({"cohort": "one"}, {"cohort": "two"}),
        ({"values": VALUES * 1e-9, **TINY}, {"values": VALUES * 2e-9, **TINY}),
        (
            {"values": np.exp(VALUES - 30), "scale": "density"},
            {"values": np.exp(VALUES - 31), "scale": "density"},
        ),
    ],
    ids=["one cell", "ids", "weights", "attribute", "scheme", "cohort", "mol/L", "small densities"],
)
def test_a_real_difference_makes_another_matrix(api, first, second):
    for fields in (first, second):
        ok(api.try_upload(**{"values": VALUES, "subjects": IDS} | fields), 201)


def test_a_near_repeat_leaves_no_second_copy_of_sealed_values(service, deployment):
    service.upload(VALUES, "test")
    blobs = set(deployment.data_dir.glob("blobs/*/*"))
    ok(service.try_upload(VALUES[::-1], "test"), 200)
    assert set(deployment.data_dir.glob("blobs/*/*")) == blobs


@pytest.mark.parametrize("records", ["matrices", "fits", "evaluations"])
def test_a_repeat_is_found_by_its_new_name_and_tags(api, records):
    def run(**described):
        fit = api.fit(api.upload(scores(1), **described), **described)
        api.evaluate(fit, api.upload(scores(2), "test"), **described)

    run(name="Monday")
    (first,) = api.items(f"/v1/{records}", text="monday")
    for _ in range(2):
        run(name="Tuesday night", tags={"run": "7"})
    for query in ({"text": "tues nig"}, {"tag": "run=7"}, {"text": "monday"}):
        assert api.items(f"/v1/{records}", **query) == [first]


@pytest.mark.parametrize("added_to", ["stacking", "test"])
def test_an_outcome_that_a_repeat_adds_is_held_against_the_other_side(api, added_to):
    outcomes, values = (
        {"stacking": "mg/L", "test": "log mg/L"},
        {"stacking": scores(1), "test": VALUES},
    )
    api.upload(values[added_to], added_to)
    stacking, test = (api.upload(values[role], role, outcome=outcomes[role]) for role in values)
    refused(api.try_evaluate(api.fit(stacking), test), 409, "incompatible-test-set")
    assert api.verification()["valid"]
