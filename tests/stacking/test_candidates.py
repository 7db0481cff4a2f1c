import json

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from stackledger.errors import InvalidInputError
from stackledger.stacking.candidates import Predictor, data_driven_candidates
from stackledger.stacking.candidates.basis import Basis, graph_sizes
from stackledger.stacking.candidates.selection import one_step_ahead_errors, running_predictions
from stackledger.stacking.candidates.smoothers import GaussianProcess, NadarayaWatson
from tests.stacking.cases import dataset, fitted

GENERATOR = np.random.default_rng(0)
X, NOISE = GENERATOR.random((2, 90))
Y = np.sin(5 * X) + GENERATOR.normal(0, 0.2, 90)
ONE, TWO = X[:, None], np.c_[X, NOISE]
TEST = np.arange(60, 90)
QUICK = {"curves": 3, "folds": 3}


def basis_of(x, y, size):
    return Basis(x, y, NadarayaWatson, size, np.random.default_rng(0))


def test_nadaraya_watson_is_a_kernel_average_of_the_resample():
    smoother, counts = NadarayaWatson(ONE, Y), np.arange(90.0) % 3
    kernel = counts * np.exp(-(((0.3 - X) / smoother.width) ** 2) / 2)
    assert smoother.fit(counts)(np.array([[0.3]])) == pytest.approx([np.average(Y, weights=kernel)])


@pytest.mark.parametrize("points", [ONE, TWO])
def test_the_gaussian_process_agrees_with_scikit_learn(points):
    smoother, counts = GaussianProcess(points, Y, "rbf"), np.arange(90) % 3
    x, y = np.repeat(points, counts, axis=0), np.repeat(Y, counts)
    peer = GaussianProcessRegressor(RBF(smoother.shape), alpha=smoother.noise, optimizer=None)
    wanted = y.mean() + peer.fit(x, y - y.mean()).predict(1 - points)
    assert smoother.fit(counts.astype(float))(1 - points) == pytest.approx(wanted)


def test_the_basis_is_orthonormal_and_no_larger_than_the_variable_allows():
    functions = basis_of(ONE, Y, 6).functions.at(ONE)
    assert functions.T @ functions / 90 == pytest.approx(np.eye(6), abs=1e-9)
    assert basis_of(np.round(ONE), Y, 6).functions.at(ONE).shape[1] == 2


def test_arc_lengths_and_surface_areas_are_those_of_geometry():
    assert graph_sizes(lambda x: np.c_[3 * x, np.cosh(x)], 1) == pytest.approx(
        [np.sqrt(10), np.sinh(1)], rel=1e-4
    )
    areas = graph_sizes(lambda x: np.c_[x @ [2, -2], np.cosh(x[:, 1])], 2)
    assert areas == pytest.approx([3, np.sinh(1)], rel=1e-3)


def test_surfaces_come_in_order_of_how_close_their_area_is_to_the_smoothers():
    unit = (TWO - TWO.min(axis=0)) / np.ptp(TWO, axis=0)
    whole = NadarayaWatson(unit, Y).fit(np.ones(90))
    wanted = graph_sizes(lambda x: whole(x)[:, None] / np.sqrt(np.mean(whole(unit) ** 2)), 2)
    misfits = np.abs(graph_sizes(basis_of(unit, Y, 6).functions.at, 2) - wanted)
    assert len(misfits) == 6
    assert (np.diff(misfits) > 0).all()


def test_running_predictions_are_least_squares_on_the_earlier_rows(monkeypatch):
    monkeypatch.setattr("stackledger.stacking.candidates.selection.BLOCK_CELLS", 200)
    design = np.c_[np.ones(90), TWO]
    wanted = [
        [design[row, :k] @ np.linalg.lstsq(design[:row, :k], Y[:row])[0] for k in (1, 2, 3)]
        for row in range(20, 90)
    ]
    assert running_predictions(TWO, Y, 20) == pytest.approx(np.array(wanted), abs=1e-6)


def test_one_step_ahead_errors_do_not_reward_a_basis_for_fitting_noise():
    noise = np.random.default_rng(1).normal(size=(10, 90))
    errors = sum(one_step_ahead_errors(ONE, y, lambda *xy: basis_of(*xy, 4), 4) for y in noise)
    assert errors.argmin() == 0
    assert errors[0] > ((noise[:, 23:] - noise.mean(axis=1, keepdims=True)) ** 2).sum()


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


@pytest.mark.parametrize("form", [{}, {"selection": "one_step_ahead", "orderings": 2}])
def test_no_prediction_has_seen_its_own_outcome(form):
    def made(y):
        variables = {"x": X, "z": NOISE}
        return data_driven_candidates(
            variables, y, TEST, pairs=[("x", "z")], curves=2, folds=2, **form
        )

    changed = Y.copy()
    changed[[7, *TEST]] += 100
    before, after = made(Y), made(changed)
    assert np.array_equal(after.stacking.values[7], before.stacking.values[7])
    changed[7] = Y[7]
    assert np.array_equal(made(changed).test.values, before.test.values)


@pytest.mark.parametrize("smoother", ["nadaraya_watson", "gaussian_process"])
def test_a_saved_predictor_gives_the_test_matrix_and_a_pair_finds_an_interaction(
    smoother, tmp_path
):
    variables, y = {"x": X, "z": NOISE}, (X - 0.5) * (NOISE - 0.5)
    made = data_driven_candidates(
        variables, y, TEST, pairs=[("x", "z")], smoother=smoother, **QUICK
    )
    made.predictor.save(tmp_path / "saved.json")
    predictor = Predictor.load(tmp_path / "saved.json")
    assert predictor.models == made.test.models == ("x", "z", "x*z")
    assert np.array_equal(predictor.predict({"z": NOISE[TEST], "x": X[TEST]}), made.test.values)
    errors = ((made.test.values.T - made.test.y) ** 2).mean(axis=1)
    assert errors[2] < errors[:2].min() / 4
    far, edge = predictor.predict({"x": [50, X[:60].max()], "z": [0.5, 0.5]})
    assert far == pytest.approx(edge)


def test_without_test_rows_every_row_trains():
    with_test = data_driven_candidates({"x": X}, Y, TEST, **QUICK)
    made = data_driven_candidates({"x": X[:60]}, Y[:60], **QUICK)
    assert made.test is None
    assert np.array_equal(made.stacking.values, with_test.stacking.values)
    assert np.array_equal(made.predictor.predict({"x": X[TEST]}), with_test.test.values)


def test_a_predictor_refuses_bad_rows_and_damaged_files():
    predictor = data_driven_candidates({"x": X}, Y, **QUICK).predictor
    with pytest.raises(InvalidInputError, match="need 'x'"):
        predictor.predict({"z": X})
    with pytest.raises(InvalidInputError, match="'x' must have one finite number"):
        predictor.predict({"x": [np.nan]})
    damaged = json.loads(predictor.to_json())
    damaged["candidates"][0]["regression"]["functions"]["curves"].pop()
    for text in ("", "[]", '{"candidates": []}', json.dumps(damaged)):
        with pytest.raises(InvalidInputError, match="not a predictor"):
            Predictor.from_json(text)


def test_a_constant_outcome():
    made = data_driven_candidates({"x": X}, np.full(90, 2.0), TEST, **QUICK)
    assert made.test.values == pytest.approx(2)
    assert Predictor.from_json(made.predictor.to_json()).predict({"x": [7]}) == pytest.approx(2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"variables": {"x": X[:5]}}, "'x' must have one finite number"),
        ({"variables": {}}, "at least one variable"),
        ({"test_rows": [90]}, "positions below 90"),
        ({"test_rows": np.arange(85)}, "at least 10"),
        ({"test_rows": np.zeros(90, dtype=bool)}, "leave `test_rows` out"),
        ({"pairs": [("x", "x")]}, "two of the variables"),
        ({"pairs": ("x", "z")}, "two of the variables"),
        ({"selection": "aic"}, "cross_validation, one_step_ahead"),
        ({"orderings": 3}, "'orderings' would be ignored"),
        ({"selection": "one_step_ahead", "orderings": 0}, "`orderings` is wrong"),
        ({"smoother": "spline"}, "nadaraya_watson, gaussian_process"),
        ({"kernel": "rbf"}, "'kernel' would be ignored"),
    ],
)
def test_bad_input(change, cause):
    with pytest.raises(InvalidInputError, match=cause):
        data_driven_candidates(**{"variables": {"x": X}, "y": Y, "test_rows": TEST, **change})
