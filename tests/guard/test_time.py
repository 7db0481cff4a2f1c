"""Forecasts, whose unit is a place and the time of an outcome."""

from itertools import product

import numpy as np
import pytest

from tests.harness import names, ok, refused, scores

MONDAY = np.datetime64("2026-01-05")


def forecasts(weeks, as_time=lambda week: str(MONDAY + 7 * week)):
    """Two places, each forecast one and two weeks ahead."""
    rows = list(product(["north", "south"], weeks, [1, 2]))
    return {
        "unit": "observation",
        "values": scores(weeks[0], len(rows)),
        "subjects": [place for place, _, _ in rows],
        "origins": [as_time(week) for _, week, _ in rows],
        "targets": [as_time(week + ahead) for _, week, ahead in rows],
    }


@pytest.fixture
def fit(api):
    """It saw outcomes up to week 11."""
    return api.fit(api.upload(**forecasts(range(10))))


def test_an_outcome_is_spent_whatever_the_origin(api, fit):
    test = api.upload(role="test", **forecasts(range(10, 20)))
    problem = refused(api.try_evaluate(fit, test), 409, "test-set-spent")
    assert problem["units"] == ["north/2026-03-16/2026-03-23", "south/2026-03-16/2026-03-23"]


def test_leaving_out_touched_rows_leaves_out_those_that_look_ahead(api, fit):
    test = api.upload(role="test", **forecasts(range(10, 20)))
    assert api.evaluate(fit, test, exclude_touched=True)["n_excluded"] == 4


@pytest.mark.parametrize("as_time", [float, lambda week: f"2026-{week + 1:02}"])
def test_a_forecast_from_before_a_seen_outcome_looks_ahead(api, as_time):
    fit = api.fit(api.upload(**forecasts(range(4), as_time)))
    early = forecasts(range(4, 9), as_time) | {"subjects": ["east"] * 10 + ["west"] * 10}
    test = api.upload(role="test", **early)
    for options in ({}, {"exploratory": {"reason": "curious"}}, {"confirm": {"reason": "sure"}}):
        assert refused(api.try_evaluate(fit, test, **options), 409, "look-ahead")["n_units"] == 4


def test_a_forecast_made_on_the_day_of_the_last_outcome_is_fair(api, fit):
    evaluation = api.evaluate(fit, api.upload(role="test", **forecasts(range(11, 20))))
    assert (evaluation["status"], evaluation["checks"]) == ("primary", ["ids", "values"])


def test_dates_cannot_be_held_against_numbers(api, fit):
    test = api.upload(role="test", **forecasts(range(20, 30), int))
    refused(api.try_evaluate(fit, test), 409, "incompatible-test-set")


def test_missing_targets_are_not_passed_over(api):
    def without_targets(weeks, first_id):
        rows = forecasts(weeks) | {"targets": None, "subjects": None}
        return rows | {"observations": range(first_id, first_id + 4 * len(weeks))}

    fit = api.fit(api.upload(**without_targets(range(10), 0)))
    early = api.upload(role="test", **without_targets(range(5, 8), 100))
    refused(api.try_evaluate(fit, early), 409, "look-ahead")
    api.evaluate(fit, api.upload(role="test", **without_targets(range(20, 30), 200)))
    assert "untouched" not in api.standing(fit)["summary"]


def as_file(weeks, origin, target):
    rows = forecasts(weeks)
    columns = zip(
        rows["subjects"], rows["origins"], rows["targets"], *rows["values"].T, strict=True
    )
    lines = [["place", origin, target, *names(4)], *columns]
    return "hub.csv", "\n".join(",".join(map(str, line)) for line in lines).encode()


@pytest.mark.parametrize(
    ("columns", "fields"),
    [
        (
            ("made", "for"),
            {"origin_column": "made", "target_column": "for", "subject_column": "place"},
        ),
        (("reference_date", "target_end_date"), {}),
        (("origin_date", "for"), {"target_column": "for"}),
        (("origin", "target"), {"observation_column": ["place", "origin", "target"]}),
    ],
    ids=["declared", "as a hub names them", "half declared", "as parts of an id"],
)
def test_times_are_read_from_files(api, columns, fields):
    def upload(weeks, role):
        return api.upload_files(as_file(weeks, *columns), role=role, unit="observation", **fields)

    stacking = upload(range(10), "stacking")
    assert stacking["latest_time"] == "2026-03-23"
    fit = api.fit(stacking)
    refused(api.try_evaluate(fit, upload(range(10, 20), "test")), 409, "test-set-spent")
    ok(api.try_evaluate(fit, upload(range(11, 20), "test")), 201)


def test_dates_as_a_spreadsheet_saves_them_are_read_where_they_are_clear(api):
    rows = forecasts(range(10), lambda week: f"{(MONDAY + 7 * week).item():%m/%d/%Y}")
    assert api.upload(**rows)["latest_time"] == "2026-03-23"
    unclear = {"origins": ["01/05/2026"], "targets": ["01/12/2026"]}
    assert "year first" in refused(api.try_upload(scores(1, 1), **unclear), 422)["detail"]


def test_a_deadline_without_an_origin_is_no_forecast(api):
    days = {"attributes": {"target_date": ["2026-01-05"] * 30}}
    api.upload(scores(1), "test", subjects=range(30), **days)
    assert api.upload(scores(2), subjects=range(30, 60), **days)["ids"] == ["subjects"]


def test_weekly_batches_keep_every_horizon(api, fit):
    batches = [api.upload(role="test", **forecasts([week])) for week in range(11, 15)]
    again = api.upload(role="test", **forecasts(range(14, 16)))
    pooled = ok(api.try_pool(fit, *batches, again))
    assert (pooled["n_rows"], api.standing(fit)["n_rows"]) == (20, 20)
