import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from stackledger.errors import InvalidInputError
from stackledger.stacking.candidates import data_driven_candidates
from stackledger.stacking.candidates.basis import Basis
from stackledger.stacking.candidates.smoothers import GaussianProcess, NadarayaWatson
from tests.stacking.cases import dataset, fitted

GENERATOR = np.random.default_rng(0)
X, NOISE = GENERATOR.random((2, 90))
Y = np.sin(5 * X) + GENERATOR.normal(0, 0.2, 90)
TEST = np.arange(60, 90)
QUICK = {"curves": 3, "folds": 3}


def test_nadaraya_watson_is_a_kernel_average_of_the_resample():
    smoother, counts = NadarayaWatson(X, Y), np.arange(90.0) % 3
    kernel = counts * np.exp(-(((0.3 - X) / smoother.width) ** 2) / 2)
    assert smoother.fit(counts)(np.array([0.3])) == pytest.approx([np.average(Y, weights=kernel)])


def test_the_gaussian_process_agrees_with_scikit_learn():
    smoother, counts = GaussianProcess(X, Y, "rbf"), np.arange(90) % 3
    x, y = np.repeat(X, counts), np.repeat(Y, counts)
    peer = GaussianProcessRegressor(RBF(smoother.shape), alpha=smoother.noise, optimizer=None)
    wanted = y.mean() + peer.fit(x[:, None], y - y.mean()).predict(NOISE[:, None])
    assert smoother.fit(counts.astype(float))(NOISE) == pytest.approx(wanted)


def test_the_basis_is_orthonormal_and_no_larger_than_the_variable_allows():
    functions = Basis(X, Y, NadarayaWatson, 6, np.random.default_rng(0)).at(X)
    assert functions.T @ functions / 90 == pytest.approx(np.eye(6), abs=1e-9)
    binary = np.round(X)
    assert Basis(binary, Y, NadarayaWatson, 6, np.random.default_rng(0)).at(X).shape[1] == 2


@pytest.mark.parametrize(
    "smoother",
    [
        {},
        {"smoother": "gaussian_process"},
        {"smoother": "gaussian_process", "kernel": "polynomial"},
    ],
)
def test_the_informative_variable_wins(smoother):
    variables = {"signal": X, "noise": NOISE, "constant": np.ones(90)}
    made = data_driven_candidates(variables, Y, TEST, **QUICK, **smoother)
    stacking = dataset(made.stacking.values, made.stacking.models, y=made.stacking.y)
    assert fitted(stacking).weights["signal"] > 0.85
    assert np.mean((made.test.values[:, 0] - made.test.y) ** 2) < 0.1
    assert made.stacking.row_ids + made.test.row_ids == [str(row) for row in range(1, 91)]


def test_no_prediction_has_seen_its_own_outcome():
    changed = Y.copy()
    changed[[7, *TEST]] += 100
    before, after = (data_driven_candidates({"x": X}, y, TEST, **QUICK) for y in (Y, changed))
    assert after.stacking.values[7] == before.stacking.values[7]
    changed[7] = Y[7]
    after = data_driven_candidates({"x": X}, changed, TEST, **QUICK)
    assert np.array_equal(after.test.values, before.test.values)


def test_a_constant_outcome():
    made = data_driven_candidates({"x": X}, np.full(90, 2.0), TEST, **QUICK)
    assert made.test.values == pytest.approx(2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"variables": {"x": X[:5]}}, "'x' must have one finite number"),
        ({"variables": {}}, "at least one variable"),
        ({"test_rows": [90]}, "positions below 90"),
        ({"test_rows": np.arange(85)}, "at least 10"),
        ({"smoother": "spline"}, "nadaraya_watson, gaussian_process"),
        ({"kernel": "rbf"}, "'kernel' would be ignored"),
    ],
)
def test_bad_input(change, cause):
    with pytest.raises(InvalidInputError, match=cause):
        data_driven_candidates(**{"variables": {"x": X}, "y": Y, "test_rows": TEST, **change})
