import pytest

from tests.harness import ok, refused, scores


def shared(api, first, second):
    """Units of a second, stacking, upload that the first, a test set, holds by id."""
    api.upload(scores(1, 3), "test", **first)
    overlaps = api.upload(scores(2, 3), **second)["overlaps"]
    assert all(overlap["by"] == ["ids"] for overlap in overlaps)
    return sum(overlap["n_units"] for overlap in overlaps)


RECORDS = {"unit": "observation", "subjects": [1, 1, 2], "observations": [1, 2, 1]}
ABC, OTHER_MODELS = {"subjects": ["a", "b", "c"]}, {"models": list("wxyz")}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"subjects": [7, 8, 9]}, {"subjects": [" 007 ", 8.0, "x"]}, 2),
        (ABC, {"subjects": ["A", "B", "C"]}, 0),
        (ABC | {"cohort": "Study 1"}, ABC | {"cohort": "STUDY 1"} | OTHER_MODELS, 3),
        (ABC | {"cohort": "one"}, ABC | {"cohort": "two"}, 0),
        (ABC | {"cohort": "one"}, ABC, 3),
        (ABC, ABC | OTHER_MODELS, 0),
        (RECORDS, RECORDS | {"observations": [3, 4, 1]}, 1),
        (RECORDS, {"unit": "observation", "subjects": [1, 1, 5]}, 2),
        ({"subjects": [1, 5, 6]}, RECORDS, 2),
        (
            {"unit": "observation", "observations": [1, 2, 3]},
            {"unit": "observation", "observations": [3, 4, 5]},
            1,
        ),
        ({}, ABC, 0),
    ],
)
def test_which_ids_are_the_same_unit(api, first, second, expected):
    assert shared(api, first, second) == expected


def test_default_row_numbers_are_no_ids(api):
    def numbered(seed):
        rows = (f'"{i + 1}",{a},{b}' for i, (a, b) in enumerate(scores(seed, 10, 2)))
        return ("scores.csv", "\n".join(['"","A","B"', *rows]).encode())

    api.upload_files(numbered(1), role="test")
    assert api.upload_files(numbered(2))["overlaps"] == []


def test_correcting_a_cohort_recomputes_ids_but_never_values(api):
    ids = {"subjects": range(30), "cohort": "first"}
    test = api.upload(scores(1), "test", **ids)
    strangers, copy = api.upload(scores(2), **ids), api.upload(scores(1), **ids)
    assert "different cohorts" in refused(api.try_fit(strangers), 409)["detail"]
    assert "different cohorts" not in refused(api.try_fit(copy), 409)["detail"]

    correction = {"cohort": "second", "reason": "another study"}
    corrected = ok(api.send("PATCH", f"/v1/matrices/{test['id']}", json=correction))
    assert [(o["matrix_id"], o["by"]) for o in corrected["overlaps"]] == [(copy["id"], ["values"])]
    api.evaluate(api.fit(strangers), test)
    for cohort in ("first", "second"):
        repeat = api.try_upload(scores(1), "test", subjects=range(30), cohort=cohort)
        assert ok(repeat, 200)["id"] == test["id"]
    assert api.verification()["valid"]
