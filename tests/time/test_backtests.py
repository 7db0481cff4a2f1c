"""Matrices whose rows have times: errors, folds and resamples, held against plain loops."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from stackledger.errors import InvalidInputError
from stackledger.stacking import Dataset, Labels, resolve_analysis, resolve_options, run_analysis
from stackledger.stacking.calibration import share_with_interval
from stackledger.stacking.challenge import chance_of_gain
from stackledger.stacking.paired import paired_difference
from stackledger.stacking.resampling import deal_folds
from stackledger.stacking.scoring_rules.log_score import LogScore
from tests.harness import ok, refused

WEEKS, PLACES = 52, 12
WEEK, PLACE = np.divmod(np.arange(WEEKS * PLACES), PLACES)


def gains(rng, by_week=0.0, memory=0.0, by_place=0.0):
    weekly = signal.lfilter([1], [1, -memory], rng.normal(size=WEEKS + 20))[20:]
    shared = by_week * weekly[WEEK] + by_place * rng.normal(size=PLACES)[PLACE]
    return shared + rng.normal(size=len(WEEK))


def panel(**columns):
    places = Labels(PLACE, range(PLACES))
    return Dataset(["m"], np.zeros((len(WEEK), 1)), clusters=places, **columns)


@pytest.mark.parametrize(
    "dependence", [{}, {"by_week": 1}, {"by_week": 1, "memory": 0.7}, {"by_place": 1}], ids=str
)
def test_intervals_cover_however_the_rows_depend_on_each_other(dependence):
    rng, units = np.random.default_rng(0), panel(times=1.0 * WEEK).units
    ends = np.array(
        [
            paired_difference(gains(rng, **dependence), 0.0 * WEEK, units).interval
            for _ in range(400)
        ]
    )
    assert 0.9 <= np.mean((ends[:, 0] < 0) & (ends[:, 1] > 0)) <= 0.998


def test_the_error_is_at_least_that_by_week_and_that_by_place():
    rng, units = np.random.default_rng(1), panel(times=1.0 * WEEK).units
    for dependence in ({"by_week": 1}, {"by_place": 1}) * 10:
        rows = pd.Series(gains(rng, **dependence))
        errors = [stats.sem(s := rows.groupby(by).sum()) * len(s) for by in (WEEK, PLACE)]
        found = paired_difference(rows.to_numpy(), 0.0 * WEEK, units).standard_error
        assert max(errors) * (1 - 1e-12) <= found < 2 * max(errors)


def test_a_lucky_run_of_weeks_wins_no_challenge_and_shows_no_miscalibration():
    rng, wins, alarms = np.random.default_rng(2), np.zeros(2), np.zeros(2)
    for _ in range(200):
        rows = gains(rng, by_week=1, memory=0.5)
        for at, data in enumerate((panel(), panel(times=1.0 * WEEK))):
            wins[at] += chance_of_gain(data, LogScore(), rows - 9, np.full(len(rows), -9.0)) < 0.05
            low, high = share_with_interval(data, 1.0 * (rows > 0))[1]
            alarms[at] += not low < 0.5 < high
    assert min(wins[0], alarms[0]) > 50
    assert max(wins[1], alarms[1]) <= 14


def test_a_fold_is_a_stretch_of_time_whatever_the_order_of_rows():
    week = np.random.default_rng(3).permutation(WEEK)
    folds = pd.Series(week).groupby(deal_folds(panel(times=1.0 * week), 4, seed=0))
    assert [*zip(folds.min(), folds.max(), strict=True)] == [(39, 51), (26, 38), (13, 25), (0, 12)]


def backtest(horizon, n_weeks=12):
    rng, week = np.random.default_rng(4), np.repeat(np.arange(1.0, n_weeks + 1), 5)
    y = rng.normal(size=len(week))
    values = y[:, None] + rng.normal(size=(len(week), 2)) * np.c_[week / 6, 2.1 - week / 6]
    return Dataset(["a", "b"], values, y, times=week, issued=week - horizon), week


def analyse(data, kind, **options):
    recipe = resolve_options("predictions", data.models)
    return run_analysis(data, recipe, resolve_analysis(kind, recipe, n_rows=data.n_rows, **options))


@pytest.mark.parametrize(("horizon", "starts"), [(1, (4, 7, 10)), (4, (7, 10))])
def test_cross_validation_fits_only_on_what_was_known_at_the_origin(horizon, starts):
    data, week = backtest(horizon)
    gap, rest, total = data.values[:, 0] - data.values[:, 1], data.y - data.values[:, 1], 0
    for start in starts:
        known, held = week <= start - horizon, (week >= start) & (week < start + 3)
        weight = np.clip(gap[known] @ rest[known] / (gap[known] @ gap[known]), 0, 1)
        total += ((rest - weight * gap)[held] ** 2).sum()
    result = analyse(data, "cross_validation", folds=3)
    assert result["methods"]["stacking"]["score"] == pytest.approx(total)
    assert result["summary"].startswith(f"Over {len(starts)} folds forward in time")
    at_one = analyse(data, "total_profile", folds=3, totals=[1])["profile"][0]
    assert at_one["mean"] == pytest.approx(at_one["score"] / (15 * len(starts)))


def test_a_backtest_shorter_than_its_horizon_cannot_be_cross_validated():
    with pytest.raises(InvalidInputError, match="longer backtest"):
        analyse(backtest(horizon=4, n_weeks=4)[0], "cross_validation")
    assert analyse(backtest(horizon=4, n_weeks=5)[0], "cross_validation")["folds"] == 1


def test_the_bootstrap_resamples_stretches_of_time():
    summary = analyse(backtest(1, n_weeks=8)[0], "bootstrap", replicates=20)["summary"]
    assert "of the 4 stretches of time" in summary


@pytest.mark.parametrize("named", [{}, {"origin_column": "made", "target_column": "due"}], ids=str)
def test_an_evaluation_allows_for_times_that_were_named_or_recognised(api, named):
    def upload(role, start, seed):
        rng = np.random.default_rng(seed)
        made = pd.Timestamp(start) + pd.to_timedelta(WEEK, "W")
        times = named.values() or ("origin", "target")
        table = pd.DataFrame(dict(zip(times, (made, made + pd.Timedelta(days=7)), strict=True)))
        table = table.assign(subject=PLACE, a=gains(rng, by_week=1) - 9, b=gains(rng) - 9)
        file = "rows.csv", table.to_csv(index=False).encode()
        return table, api.upload_files(file, role=role, unit="observation", **named)

    fit = api.fit(upload("stacking", "2024-01-06", 5)[1])
    table, test = upload("test", "2025-02-01", 6)
    stacked = np.log(np.exp(table[["a", "b"]]) @ pd.Series(fit["weights"]))
    by_week = stats.sem((stacked - table["a"]).groupby(WEEK).sum()) * WEEKS
    found = next(c for c in api.evaluate(fit, test)["comparisons"] if c["against"] == "a")
    assert by_week * (1 - 1e-9) <= found["standard_error"] < 2 * by_week
    assert fit["in_time"]
    assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]


def epidemic(seed, weeks, spoil=lambda values: values):
    """Places of all sizes grow together, and forecasts are too low at first, and then too high."""
    rng, (week, place) = np.random.default_rng(seed), np.divmod(np.arange(40 * len(weeks)), 40)
    size = np.exp(place / 8 + np.array(weeks)[week] / 4)
    misses = rng.normal(-0.3 if weeks[0] < 7 else 0.3, 0.2, (len(week), 3))
    times = {"origins": np.array(weeks)[week] - 1, "targets": np.array(weeks)[week]}
    rows = {"y": size * rng.lognormal(0, 0.05, len(week)), "subjects": place, **times}
    return {"values": spoil(size[:, None] * np.exp(misses)), "scale": "prediction", **rows}


def test_a_few_weeks_that_drift_are_honest_and_a_wrong_scale_in_them_is_not(api):
    fit = api.fit(api.upload(**epidemic(0, range(1, 7))))
    for seed in range(1, 4):
        test = api.upload(role="test", **epidemic(seed, range(5 + 2 * seed, 7 + 2 * seed)))
        assert api.evaluate(fit, test)["look"] == 1
    for at, spoil in enumerate((np.log, np.negative, lambda values: values * [1, 1, 1000])):
        test = api.upload(role="test", **epidemic(9, [20 + at], spoil))
        refused(api.try_evaluate(fit, test), 409, "implausible-test-set")
