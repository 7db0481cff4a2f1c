"""Which ids are the same unit."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest

from tests.harness import names, ok, refitted, refused, scores
from tests.readers.uploads import parquet, xlsx

RECORDS = {"unit": "observation", "subjects": [1, 1, 2], "observations": [1, 2, 1]}
ABC, COUNTS = {"subjects": ["a", "b", "c"]}, {"subjects": [1, 2, 3]}
ONE, TWO, OTHER_MODELS = {"cohort": "one"}, {"cohort": "two"}, {"models": list("wxyz")}
HOSPITAL_NUMBERS = {"subjects": [48213377, 1207744, 90015518]}
LONG_COUNTS = {"subjects": range(2027001, 2027004)}
FORECASTS = {"unit": "observation", "subjects": ["n", "n", "s"], "targets": [5, 6, 5]}


def shared(api, first, second):
    """Units of a second, stacking, upload that the first, a test set, holds by id."""
    api.upload(scores(1, 3), "test", **first)
    overlaps = api.upload(scores(2, 3), **second)["overlaps"]
    assert all(overlap["by"] == ["ids"] for overlap in overlaps)
    return sum(overlap["n_units"] for overlap in overlaps)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"subjects": [7, 8, 9]}, {"subjects": [" 007 ", 8.0, "x"]}, 2),
        (ABC, {"subjects": ["A", "B", "C"]}, 0),
        (COUNTS | {"cohort": "Study 1"}, COUNTS | {"cohort": "STUDY 1"} | OTHER_MODELS, 3),
        (COUNTS, COUNTS | OTHER_MODELS, 3),
        (COUNTS | ONE, COUNTS, 3),
        (COUNTS | ONE, COUNTS | TWO, 0),
        (LONG_COUNTS | ONE, LONG_COUNTS | TWO, 0),
        (ABC | ONE, ABC | TWO, 3),
        (HOSPITAL_NUMBERS | ONE, HOSPITAL_NUMBERS | TWO, 3),
        (COUNTS | ONE, {"subjects": [1, 1, 2], "cohorts": ["One", "two", "two"]}, 1),
        (RECORDS, RECORDS | {"observations": [3, 4, 1]}, 1),
        (RECORDS, {"unit": "observation", "subjects": [1, 1, 5]}, 2),
        ({"subjects": [1, 5, 6]}, RECORDS, 2),
        (
            {"unit": "observation", "observations": [1, 2, 3]},
            {"unit": "observation", "observations": [3, 4, 5]},
            1,
        ),
        (
            FORECASTS | {"origins": [4, 4, 4]},
            FORECASTS | {"targets": [6.0, 7, 7], "origins": [5] * 3},
            1,
        ),
        (FORECASTS | {"observations": [1, 2, 3]}, FORECASTS | {"observations": [4, 5, 6]}, 3),
        ({}, ABC, 0),
    ],
)
def test_which_ids_are_the_same_unit(api, first, second, expected):
    assert shared(api, first, second) == expected


def test_counts_under_another_cohort_are_the_same_units_if_the_rows_agree(api):
    api.upload(scores(1), "test", subjects=range(30), **ONE)
    order = np.random.default_rng(0).permutation(30)
    copy = api.upload(refitted(scores(1))[order], subjects=order, **TWO, **OTHER_MODELS)
    assert [(o["by"], o["n_units"]) for o in copy["overlaps"]] == [(["ids"], 30)]


def test_records_under_another_cohort_agree_with_their_subjects(api):
    records = scores(1, 120)
    api.upload(refitted(records.reshape(30, 4, 4).sum(axis=1)), "test", subjects=range(30), **ONE)
    copy = api.upload(records, unit="observation", subjects=np.arange(120) // 4, **TWO)
    assert copy["overlaps"][0]["n_units"] == 120


def test_a_pooled_matrix_shares_only_the_study_that_was_mistyped(api):
    test = api.upload(scores(1), "test", subjects=range(30), cohort="PHENO-01")
    values, cohorts = np.r_[scores(2), refitted(scores(1))], ["OTHER"] * 30 + ["PHENO01"] * 30
    pooled = api.upload(values, subjects=[*range(30)] * 2, cohorts=cohorts)
    units = api.units(pooled, shared_with=test["id"])
    assert [unit["id"] for unit in units] == [f"PHENO01/{number}" for number in range(30)]


def test_equal_numbers_in_two_cohorts_are_two_subjects(api):
    matrix = api.upload(
        scores(1, 4), unit="observation", subjects=[1, 1, 1, 1], cohorts=list("aabb")
    )
    assert matrix["n_subjects"] == api.fit(matrix)["diagnostics"]["n_units"] == 2


DAYS = [date(2026, 1, 5) + timedelta(days) for days in range(40)]
MIDNIGHTS = [datetime.combine(day, datetime.min.time()) for day in DAYS]


def as_csv(ids, values, header="id"):
    rows = (",".join(map(str, [label, *row])) for label, row in zip(ids, values, strict=True))
    return "\n".join([",".join([header, *names(4)]), *rows]).encode()


def as_xlsx(ids, values):
    return xlsx(scores=[["id", *names(4)], *([i, *r] for i, r in zip(ids, values, strict=True))])


def as_parquet(ids, values):
    return parquet({"id": ids} | dict(zip(names(4), np.transpose(values), strict=True)))


@pytest.mark.parametrize(
    ("write", "ids"),
    [
        (as_xlsx, DAYS),
        (as_parquet, DAYS),
        (as_parquet, MIDNIGHTS),
        (as_parquet, np.array(MIDNIGHTS, "datetime64[ns]")),
        (as_csv, [f"{day}T01:00:00+01:00" for day in DAYS]),
        (as_csv, [f"{day.month}/{day.day}/{day.year}" for day in DAYS]),
        (as_csv, [f"{day:%d.%m.%y}" for day in DAYS]),
    ],
)
def test_the_same_dates_match_from_any_file(api, write, ids):
    api.upload_files(("test.csv", as_csv(DAYS, scores(1, 40).tolist())), role="test")
    other = api.upload_files(("other", write(ids, scores(2, 40).tolist())))
    assert [(o["by"], o["n_units"]) for o in other["overlaps"]] == [(["ids"], 40)]


def test_several_columns_make_up_an_id_in_any_order(api):
    def upload(role, seed, rows, columns):
        file = ("scores.csv", as_csv(rows, scores(seed, 2).tolist(), "place,week"))
        return api.upload_files(file, role=role, unit="observation", observation_column=columns)

    test = upload("test", 1, ["north,1", "south,1"], ["place", "week"])
    other = upload("stacking", 2, ["north,01", "north,2"], ["week", "place"])
    assert [unit["id"] for unit in api.units(other, shared_with=test["id"])] == ["north/1"]


def test_a_column_with_another_name_in_every_row_is_taken_as_ids(api):
    def upload(role, seed):
        file = as_csv([f"P{n}" for n in range(30)], scores(seed).tolist(), "patient")
        return api.upload_files(("scores.csv", file), role=role)

    upload("test", 1)
    assert upload("stacking", 2)["overlaps"][0]["by"] == ["ids"]


def test_correcting_a_cohort_recomputes_ids_but_never_values(api):
    ids = {"subjects": range(30), "cohort": "first"}
    test = api.upload(scores(1), "test", **ids)
    strangers, copy = api.upload(scores(2), **ids), api.upload(scores(1)[::-1], **ids)
    refused(api.try_fit(strangers), 409)

    corrected = api.correct_cohort(test, "second")
    assert [(o["matrix_id"], o["by"]) for o in corrected["overlaps"]] == [(copy["id"], ["values"])]
    api.evaluate(api.fit(strangers), test)
    for cohort in ("first", "second"):
        repeat = api.try_upload(scores(1), "test", subjects=range(30), cohort=cohort)
        assert ok(repeat, 200)["id"] == test["id"]
    assert api.verification()["valid"]


def test_renaming_a_part_of_an_id_does_not_hide_it(api):
    def upload(role, seed, columns):
        file = as_csv(["1,7", "2,8"], scores(seed, 2).tolist(), ",".join(columns))
        fields = {"role": role, "unit": "observation", "observation_column": columns}
        return api.upload_files(("scores.csv", file), **fields)

    upload("test", 1, ["centre", "patient"])
    assert upload("stacking", 2, ["site", "patient"])["overlaps"][0]["n_units"] == 2


def test_a_column_of_labels_never_displaces_ids(api):
    api.upload(scores(1, 10), "test", subjects=range(1001, 1011))
    rows = [f"{1001 + n},ward {n}" for n in range(10)]
    other = api.upload_files(("scores.csv", as_csv(rows, scores(2, 10).tolist(), ",ward")))
    assert other["overlaps"][0]["n_units"] == 10


def test_equal_ids_are_one_row_however_its_target_is_written(api):
    rows = {"unit": "observation", "observations": [1, 2, 3]}
    days = [f"2026-01-0{day}" for day in (5, 6, 7)]
    assert (
        shared(api, rows | {"targets": days}, rows | {"targets": [f"{d} 20:00" for d in days]}) == 3
    )
