"""Row numbers, and equal rows that decide nothing."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest

from tests.harness import names, ok, refitted, refused, scores
from tests.overlap import splits


def r_file(values, row_names):
    frame = pd.DataFrame(values, index=[str(name) for name in row_names], columns=names(4))
    return "scores.csv", frame.to_csv(quoting=2).encode()


def grounds(matrix):
    return [(overlap["by"], overlap["n_units"]) for overlap in matrix["overlaps"]]


def test_row_numbers_of_other_subjects_are_no_overlap(api):
    api.upload_files(r_file(scores(1), range(1, 31)), role="test")
    other = api.upload_files(r_file(scores(2), range(1, 31)))
    assert (other["ids"], other["overlaps"]) == ([], [])


def test_subjects_numbered_in_row_names_are_known_after_a_refit(api):
    api.upload_files(r_file(scores(1), range(1, 31)), role="test")
    again = api.upload_files(r_file(refitted(scores(1)), range(1, 31)))
    assert grounds(again) == [(["row_numbers"], 30)]


@pytest.mark.parametrize("first", [0, 1])
def test_row_numbers_pair_with_the_ids_of_a_part(api, first):
    everyone, held_out = scores(1, 60), np.arange(2, 60, 3)
    test = api.upload(refitted(everyone[held_out]), "test", subjects=held_out + first)
    whole = api.upload_files(r_file(everyone, range(first, 60 + first)))
    assert [unit["row"] - 1 for unit in api.units(whole, shared_with=test["id"])] == [*held_out]


def frames(case):
    """A test set and a stacking set."""
    table, other = (pd.DataFrame(scores(seed, 90), columns=names(4)) for seed in (1, 2))
    again = pd.DataFrame(refitted(table.to_numpy()), columns=names(4))
    return {
        "shuffled strangers": (table.sample(frac=1, random_state=1), other[::-1]),
        "shuffled refit": (table.sample(frac=1, random_state=1), again[::-1]),
        "filtered strangers": (table[table.m0 < -1], other[other.m1 < -1]),
        "filtered refit": (table[table.m0 < -1], again[again.m1 < -1]),
        "a split": (table[::2], again[1::2]),
        "concatenated strangers": (pd.concat([table[:45], other[:45]]), table[45:]),
    }[case]


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    "case",
    [
        "shuffled strangers",
        "shuffled refit",
        "filtered strangers",
        "filtered refit",
        "a split",
        "concatenated strangers",
    ],
)
def test_a_frame_and_its_file_get_the_right_verdict(client, case, as_file):
    with warnings.catch_warnings(action="ignore"):
        _, stacking = (
            client.upload(
                io.StringIO(frame.to_csv()) if as_file else frame,
                role=role,
                unit="observation",
                scale="log_density",
            )
            for frame, role in zip(frames(case), ("test", "stacking"), strict=True)
        )
    assert bool(stacking.overlaps) == case.endswith("refit")


def test_too_few_row_numbers_to_tell_stop_a_fit_until_someone_says(api):
    test = api.upload_files(r_file(scores(1, 4), [2, 5, 6, 9]), role="test")
    stacking = api.upload_files(r_file(scores(2, 4), [1, 5, 7, 9]))
    assert "distinct" in refused(api.try_fit(stacking), 409)["remedies"]
    ok(api.try_distinct(stacking, test))
    ok(api.try_fit(stacking), 201)


def with_repeats(values):
    return np.r_[values, values[: len(values) // 50]]


@pytest.mark.parametrize("disguise", [splits.shuffled, splits.rounded, splits.as_float32])
def test_copies_that_hide_among_repeats_are_never_scored(api, disguise):
    fitted, rng = with_repeats(scores(1, 1300)), np.random.default_rng(0)
    leaky = splits.content(np.r_[with_repeats(scores(2, 1215)), fitted[100:160]])
    fit, test = api.fit(api.upload(fitted)), api.upload(disguise(rng, leaky, None).values, "test")
    assert refused(api.try_evaluate(fit, test), 409, "overlap-undecided")["n_units"] == 60
    assert api.evaluate(fit, test, exclude_touched=True)["n_excluded"] == 60


@pytest.fixture
def rated():
    """Other policies of the same rating cells have the very same scores."""
    values = splits.rating_factors(np.random.default_rng(1), 600, 4).values
    return values[:300], values[300:]


def test_an_undecided_overlap_stops_a_fit_and_a_download(api, rated):
    api.upload(rated[0], "test")
    stacking = api.upload(rated[1])
    assert stacking["overlaps"][0]["by"] == ["undecided"]
    refused(api.try_fit(stacking), 409, "overlap-undecided")
    refused(api.get(f"/v1/matrices/{stacking['id']}/values"), 409, "overlap-undecided")
    assert api.items("/v1/ledger")[0]["details"]["code"] == "overlap-undecided"


def test_ids_decide_what_equal_rows_cannot(api, rated):
    test = api.upload(rated[0], "test", subjects=range(300))
    assert api.evaluate(api.fit(api.upload(rated[1], subjects=range(300, 600))), test)


def test_spending_an_undecided_overlap_settles_it(api, rated):
    test, stacking = api.upload(rated[0], "test"), api.upload(rated[1])
    fit = ok(api.try_spend(stacking, test))
    refused(api.try_distinct(test, stacking), 409, "not-distinct")
    refused(api.try_evaluate(fit, test), 409, "test-set-spent")
    assert api.standing(fit)["spent_test_sets"] == [test["id"]]
    assert api.verification()["valid"]


def test_rows_of_few_digits_are_never_undecided(api):
    values = np.random.default_rng(2).uniform(0.1, 0.9, (400, 2)).round(1)
    api.upload(values[:200], "test", scale="density")
    assert api.upload(values[200:], scale="density")["overlaps"] == []


def test_a_refit_is_known_although_each_table_has_other_row_numbers(api):
    api.upload_files(r_file(scores(1), range(2, 62, 2)), role="test")
    again = api.upload_files(r_file(refitted(scores(1)), range(101, 161, 2)))
    assert grounds(again) == [(["row_numbers"], 30)]
