import numpy as np
import polars as pl
import pytest
import scipy

from stackledger.stacking.scoring_rules.classes import LogLoss
from stackledger.stacking.scoring_rules.pinball import Absolute
from stackledger.stacking.scoring_rules.squared import Squared
from stackledger.stacking.series import BOA, LEARNERS, Adaptive, MLpol, Stacking
from stackledger.stacking.series.lessons import Lesson
from stackledger.stacking.series.recency import stacked
from tests.reference import DATA, needs_reference_data
from tests.series.cases import forecasts, play_in_memory


@needs_reference_data
@pytest.mark.parametrize(("learner", "rmse"), [(MLpol(), 1056.9), (BOA(), 1177.0)])
def test_online_aggregation_gives_operas_errors(learner, rmse):
    table = pl.read_csv(DATA / "electric_load/experts.csv").drop("date").to_numpy()
    _, combined = play_in_memory(learner, Squared(), table[:, None, 1:], table[:, :1])
    assert np.sqrt(np.mean((combined - table[:, :1]) ** 2)) == pytest.approx(rmse, abs=0.06)


def test_stacking_on_one_lesson_is_ridge_regression_on_the_simplex():
    (values,), (y,) = forecasts(0, 1, 40, (0.5, 0.7, 1, 4))
    values[:, 3] += 5 * (values[:, 0] - y)
    learner = Stacking()
    lesson = Lesson(Squared(), tuple("abcd"), values, y, np.ones((1, 4)), 1, 1.0)
    ridge = 0.1 * np.median(((values.T - values.mean(axis=1)) ** 2).mean(axis=1))
    best = scipy.optimize.minimize(
        lambda w: np.mean((values @ w - y) ** 2) + ridge * w @ w,
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-13,
    )
    sums = learner.after(learner.fresh(), [lesson]).sums
    assert stacked(sums, 0, 0.1) == pytest.approx(best.x, abs=1e-5)


def test_stacking_learns_where_all_models_err_to_one_side():
    weights, _ = play_in_memory(
        Stacking(), Absolute(), np.tile([1.0, 2], (2, 1, 1)), np.full((2, 1), 3)
    )
    assert weights[1] == pytest.approx([0, 1], abs=1e-6)


def test_the_default_follows_a_change_and_averages_errors_that_cancel():
    values, y = forecasts(1, 60, 5, (0.2, 2, 2))
    values[30:] = values[30:, :, ::-1].copy()
    weights, _ = play_in_memory(Adaptive(), Squared(), values, y)
    assert min(weights[29, 0], weights[-1, 2]) > 0.9

    values, y = forecasts(2, 30, 5, (0.1, 0.1, 0.1))
    weights, _ = play_in_memory(Adaptive(), Squared(), values + np.array([2, -2, 1.5]), y)
    assert abs(weights[-1] @ [2, -2, 1.5]) < 0.3


@pytest.mark.parametrize("learner", [each() for each in LEARNERS], ids=lambda each: each.name)
def test_weights_depend_on_no_unit_or_order_and_survive_extremes(learner):
    values, y = forecasts(3, 8)
    values[2:5, 1:, 0] = np.nan
    weights, _ = play_in_memory(learner, Squared(), values, y)
    other, _ = play_in_memory(learner, Squared(), 1024 * values[:, ::-1, ::-1], 1024 * y[:, ::-1])
    assert other[:, ::-1] == pytest.approx(weights, abs=1e-7)

    values[0], values[3, :, 1], y[5] = y[0, :, None], 1e100, -1e100
    certain = np.tile([[1.0, 0], [0, 1], [0, 1]], (8, 1, 1, 1))
    for case in ((Squared(), values, y), (LogLoss(), certain, np.arange(8.0)[:, None] // 3 % 2)):
        weights, _ = play_in_memory(learner, *case)
        assert (weights > 0).all()
        assert weights.sum(axis=1) == pytest.approx(1)


def test_one_wild_outcome_does_not_end_the_learning():
    values, y = forecasts(4, 40, 5, (0.2, 2, 2))
    values[10:], y[9, 0] = values[10:, :, ::-1].copy(), 1e9
    assert play_in_memory(Adaptive(), Squared(), values, y)[0][-1, 2] > 0.8


def test_a_blunder_is_kept_out_and_a_model_that_is_right_alone_is_not():
    values, y = forecasts(5, 8, 5, [0.2] + [1] * 9)
    values[-1, :, 0] *= 100
    weights, combined = play_in_memory(Adaptive(), Squared(), values, y)
    assert weights[-2, 0] > 0.5
    assert combined[-1] == pytest.approx(y[-1], abs=2)

    values[..., 1:] += 50
    assert play_in_memory(Adaptive(), Squared(), values[:-1], y[:-1])[0][-1, 0] > 0.99
