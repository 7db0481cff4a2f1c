"""The solvers for predictions, against general optimisers, scikit-learn and two theorems."""

import numpy as np
import pytest
from scipy.optimize import least_squares, linprog, minimize, nnls
from scipy.special import huber
from sklearn import metrics
from sklearn.linear_model import Ridge

from stackledger.errors import InvalidInputError, NotCertifiedError
from stackledger.stacking.solvers import pinball
from tests.stacking.cases import dataset, fitted, predictions, random_predictions, weights_of

TOTALS = {"simplex": 1, "nonnegative": None, "sum_to": 0.8, "none": None}
METRICS = {
    "squared": metrics.mean_squared_error,
    "poisson": metrics.mean_poisson_deviance,
    "gamma": metrics.mean_gamma_deviance,
}


def asked(constraint):
    return {"constraint": constraint, "total": 0.8 if constraint == "sum_to" else None}


@pytest.mark.parametrize(
    ("loss", "constraint"),
    [(loss, c) for loss in METRICS for c in list(TOTALS)[: 4 if loss == "squared" else 2]],
)
def test_smooth_losses_agree_with_a_general_optimiser(loss, constraint):
    values, y = random_predictions(5)
    mass, total = np.random.default_rng(0).uniform(0.5, 2, len(y)), TOTALS[constraint]
    general = minimize(
        lambda weights: METRICS[loss](y, values @ weights, sample_weight=mass),
        np.full(5, 0.2),
        method="SLSQP",
        bounds=[(1e-12 if constraint in ("simplex", "nonnegative") else None, None)] * 5,
        constraints=[{"type": "eq", "fun": lambda w: w.sum() - total}] if total else [],
        tol=1e-13,
    )
    result = fitted(dataset(values, y=y, row_weights=mass), loss=loss, **asked(constraint))
    assert list(result.weights.values()) == pytest.approx(general.x, abs=1e-4)
    assert result.objective == pytest.approx(general.fun * mass.sum(), rel=1e-8)


@pytest.mark.parametrize("quantile", [0.5, 0.9])
@pytest.mark.parametrize("constraint", TOTALS)
def test_pinball_agrees_with_the_primal_programme(constraint, quantile):
    values, y = random_predictions(6, 80)
    rows, limits = np.hstack([values, np.eye(80), -np.eye(80)]), y
    if TOTALS[constraint]:
        rows, limits = np.vstack([rows, np.arange(165) < 5]), np.append(y, TOTALS[constraint])
    lowest = 0 if constraint in ("simplex", "nonnegative") else None
    primal = linprog(
        np.repeat([0, quantile, 1 - quantile], [5, 80, 80]),
        A_eq=rows,
        b_eq=limits,
        bounds=[(lowest, None)] * 5 + [(0, None)] * 160,
    )
    result = fitted(dataset(values, y=y), loss="pinball", quantile=quantile, **asked(constraint))
    assert result.objective == pytest.approx(primal.fun)
    assert list(result.weights.values()) == pytest.approx(primal.x[:5], abs=1e-7)


@pytest.mark.parametrize("constraint", TOTALS)
def test_setting_aside_far_rows_changes_nothing(constraint, monkeypatch):
    values, y = random_predictions(7, 6000)
    data = dataset(values, y=np.round(y), row_weights=np.arange(6000) % 3)
    screened = fitted(data, loss="absolute", **asked(constraint))
    monkeypatch.setattr(pinball, "SOLVED_WHOLE", 10**9)
    whole = fitted(data, loss="absolute", **asked(constraint))
    assert screened.weights == pytest.approx(whole.weights, abs=1e-8)


def test_ridge_and_intercept_agree_with_scikit_learn():
    values, y = random_predictions(8)
    peer = Ridge(alpha=4 * y.var()).fit(values, y)
    result = fitted(dataset(values, y=y), constraint="none", intercept=True, ridge=4)
    assert [*result.weights.values(), result.intercept] == pytest.approx(
        [*peer.coef_, peer.intercept_]
    )


def test_sum_to_one_is_the_inverse_covariance_of_the_errors():
    values, y = random_predictions(9)
    errors = y[:, None] - values
    wanted = np.linalg.solve(errors.T @ errors, np.ones(5))
    assert weights_of(dataset(values, y=y), constraint="sum_to") == pytest.approx(
        wanted / wanted.sum()
    )


def test_dependent_columns_get_the_least_norm():
    values, y = random_predictions(10)
    values[:, 4] = 3 * values[:, 0] - values[:, 1]
    assert weights_of(dataset(values, y=y), constraint="none") == pytest.approx(
        np.linalg.pinv(values) @ y
    )


@pytest.mark.parametrize("n_rows", [200, 70_000])
def test_nearly_collinear_columns_keep_their_digits(n_rows):
    values, _ = random_predictions(11, n_rows, 4)
    values[:, 3] = values[:, 2] + 1e-7 * values[:, 3]
    wanted = [0.1, 0.2, 0.3, 0.4]
    for constraint in ("none", "simplex"):
        data = dataset(values, y=values @ wanted)
        assert weights_of(data, constraint=constraint) == pytest.approx(wanted, abs=1e-6)


def test_many_rows_agree_with_nnls():
    values, y = random_predictions(12, 70_000, 8)
    assert weights_of(dataset(values, y=y), constraint="nonnegative") == pytest.approx(
        nnls(values, y)[0]
    )


def test_a_large_common_level_is_irrelevant_on_the_simplex():
    values, y = random_predictions(13)
    for loss in ("squared", "absolute"):
        wanted = weights_of(dataset(values, y=y), loss=loss)
        assert weights_of(dataset(values + 1e8, y=y + 1e8), loss=loss) == pytest.approx(
            wanted, abs=1e-6
        )


@pytest.mark.parametrize("seed", range(10))
def test_without_constraints_only_the_span_matters(seed):
    values, y = random_predictions(seed)
    mixed = values @ np.random.default_rng(seed).normal(size=(5, 7))
    objectives = [fitted(dataset(v, y=y), constraint="none").objective for v in (values, mixed)]
    assert objectives[0] == pytest.approx(objectives[1], rel=1e-9)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("constraint", TOTALS)
def test_dropping_a_column_never_lowers_the_error(constraint, seed):
    values, y = random_predictions(seed)
    whole = fitted(dataset(values, y=y), **asked(constraint)).objective
    for column in range(5):
        fewer = dataset(np.delete(values, column, axis=1), y=y)
        assert fitted(fewer, **asked(constraint)).objective >= whole * (1 - 1e-12)


def test_poisson_with_zeros_in_counts_and_predictions():
    data = predictions([0, 2, 0, 3], A=[0, 1, 1, 0], B=[0, 0, 1, 1])
    assert weights_of(data, loss="poisson", constraint="nonnegative") == pytest.approx([1, 1.5])


def test_gamma_finds_the_better_of_two_minima():
    data = predictions([1, 1], A=[1, 400], B=[300, 1])
    grid = np.linspace(0, 1, 2001)
    least = min(metrics.mean_gamma_deviance(data.y, data.values @ [w, 1 - w]) for w in grid)
    assert fitted(data, loss="gamma").objective <= 2 * least + 1e-12


@pytest.mark.parametrize(
    ("loss", "data", "cause"),
    [
        ("gamma", predictions([1, 0], A=[1, 1]), "y is 0 in row 2"),
        ("gamma", predictions([1, 1], A=[0, 1]), "'A' is 0 in row 1"),
        ("poisson", predictions([1, 1], A=[1, -2]), "'A' is -2 in row 2"),
        ("poisson", predictions([1, 1], A=[1, 0]), "Every model predicts 0 for row 2"),
    ],
)
def test_values_outside_the_domain(loss, data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        fitted(data, loss=loss)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_values_whose_squares_overflow():
    values, y = random_predictions(0)
    with pytest.raises(NotCertifiedError, match="Rescale"):
        fitted(dataset(values * 1e200, y=y * 1e200))


@pytest.mark.parametrize("delta", [1e-6, 1e-3, 0.1, 1, 1e6])
@pytest.mark.parametrize("shape", [(3, 8), (40, 3), (2000, 12)])
@pytest.mark.parametrize("constraint", ["simplex", "nonnegative", "sum_to", "none"])
def test_huber_does_no_worse_than_the_weights_of_its_two_limits(constraint, shape, delta):
    values, y = random_predictions(7, *shape)
    data = dataset(values, y=y)
    ours = fitted(data, loss="huber", delta=delta, constraint=constraint)
    assert ours.objective == pytest.approx(
        huber(delta, y - values @ [*ours.weights.values()]).sum()
    )
    for loss in ("squared", "absolute"):
        theirs = huber(delta, y - values @ weights_of(data, loss=loss, constraint=constraint)).sum()
        assert ours.objective <= theirs * (1 + 1e-9) + 1e-15


def test_huber_equals_scipys_robust_regression():
    values, y = random_predictions(8, 300)
    y[::15] *= 20
    tolerances = dict.fromkeys(["ftol", "xtol", "gtol"], 1e-14)
    wanted = least_squares(
        lambda w: values @ w - y, np.zeros(5), loss="huber", f_scale=0.8, **tolerances
    )
    ours = weights_of(dataset(values, y=y), loss="huber", delta=0.8, constraint="none")
    assert ours == pytest.approx(wanted.x, abs=1e-5)


@pytest.mark.parametrize(("constant", "delta"), [(1e6, 0.01), (1e7, 0.1), (1e8, 1)])
@pytest.mark.parametrize("constraint", ["simplex", "sum_to"])
def test_huber_ignores_a_constant_added_to_everything(constraint, constant, delta):
    values, y = random_predictions(9, 200, 4)
    asked = {"loss": "huber", "delta": delta, "constraint": constraint}
    shifted = weights_of(dataset(values + constant, y=y + constant), **asked)
    assert shifted == pytest.approx(weights_of(dataset(values, y=y), **asked), abs=1e-5)


@pytest.mark.parametrize("constraint", ["simplex", "none"])
def test_huber_ignores_how_wild_an_outcome_is(constraint):
    values, y = random_predictions(9, 200, 4)
    mild, wild = (
        weights_of(dataset(values, y=np.r_[size, y[1:]]), loss="huber", constraint=constraint)
        for size in (1e3, 1e12)
    )
    assert wild == pytest.approx(mild, abs=1e-6)


def test_a_delta_that_rounding_would_swallow_is_refused():
    values, y = random_predictions(9)
    with pytest.raises(InvalidInputError, match="or use loss=absolute"):
        fitted(dataset(values, y=y), loss="huber", delta=1e-13)
