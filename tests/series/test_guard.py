"""A series is no way around a test set."""

import pytest

from tests.harness import ok, refused
from tests.series.cases import Rolling, forecasts

(VALUES, LATER), (Y, LATER_Y) = forecasts(0, 2, 20)
SUBJECTS = [f"p{row}" for row in range(20)]
PREDICTIONS = {"unit": "observation", "scale": "prediction"}


def held_out(api, values, y, **ids):
    return api.upload(values, "test", y=y, **PREDICTIONS, **ids)


@pytest.mark.parametrize("ids", [{}, {"subjects": SUBJECTS, "targets": [1] * 20}], ids=len)
def test_sealed_units_stay_out_whichever_half_comes_last(api, ids):
    test = held_out(api, LATER if ids else VALUES, LATER_Y if ids else Y, **ids)
    one, other = Rolling(api), Rolling(api)
    one.round(1, VALUES)
    other.outcomes(1, Y)
    for answer in (one.try_outcomes(1, Y), other.try_round(1, VALUES)):
        assert refused(answer, 409, "sealed")["matrix_id"] == test["id"]
    assert len(api.items("/v1/ledger", action="series.refused", concerns=test["id"])) == 2
    assert one.get()["mean_score"] is None

    api.evaluate(api.declare({"m0": 1}, **PREDICTIONS), test)
    one.outcomes(1, Y)


def test_rows_that_lack_a_forecast_are_recognised_too(api):
    values = [
        [None if row < 5 else cells[0], *cells[1:]] for row, cells in enumerate(VALUES.tolist())
    ]
    held_out(api, values, Y, missing="allow")
    series = Rolling(api)
    series.round(1, values)
    assert refused(series.try_outcomes(1, Y), 409, "sealed")["n_units"] == 20


def test_no_fit_is_evaluated_on_rows_that_a_series_has_used(api):
    series = Rolling(api)
    series.round(1, VALUES)
    series.outcomes(1, Y)
    fit = {"id": series.round(2, LATER)["fit_id"]}
    both = held_out(api, [*VALUES[::-1], *LATER], [*Y[::-1], *LATER_Y])
    for each in (fit, api.declare({"m0": 1}, **PREDICTIONS)):
        assert refused(api.try_evaluate(each, both), 409, "test-set-spent")["n_units"] == 20
    rival = Rolling(api, method="mean")
    rival.round(1, VALUES)
    rival.outcomes(1, Y)
    evaluation = api.evaluate(fit, both, exclude_touched=True)
    assert evaluation["n_rows"] == 20
    assert "declared-weights" not in [warning["code"] for warning in evaluation["warnings"]]
    assert api.standing(fit)["status"] == "evaluated"

    (values,), (y,) = forecasts(1, 1, 20)
    times = {"subjects": SUBJECTS, "origins": [0] * 20, "targets": [5] * 20}
    early = held_out(api, values, y, **times)
    refused(api.try_evaluate(fit, early), 409, "look-ahead")
    ok(api.try_evaluate({"id": series.get("/rounds/1")["fit_id"]}, early))
