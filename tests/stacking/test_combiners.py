"""The log pool, meta-models and `auto`."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression, Ridge

from stackledger.errors import InvalidInputError
from stackledger.stacking import measures, tuning, watching
from stackledger.stacking.combiners import load_combiner
from stackledger.stacking.tuning import balanced_folds
from tests.stacking.cases import (
    classes,
    dataset,
    fitted,
    labels,
    random_classes,
    random_predictions,
)

VALUES, Y = random_classes(0, 150, 3)
MASS = np.random.default_rng(0).integers(1, 4, 150)


def table(result):
    return {line["combiner"]: line for line in result.stack.selection["combiners"]}


@pytest.mark.parametrize("options", [{}, {"penalty": 0.2, "intercept_penalty": 5}])
def test_the_log_pool_is_within_its_certificate_of_a_general_optimiser(options):
    values = VALUES.copy()
    values[:, 2] = softmax(-np.log(values[:, 2]), axis=1)
    values[::7, 0] = [1, 0, 0]
    result = fitted(classes(values, Y, row_weights=MASS), method="log_pool", floor=1e-4, **options)
    penalties = np.repeat([options.get("penalty", 1), options.get("intercept_penalty", 1)], 3)
    logs, centre = np.log(values.clip(1e-4)), np.repeat([1 / 3, 0], 3)

    def loss(x):
        chances = log_softmax(x[:3] @ logs + x[3:], axis=1)
        return -MASS @ chances[np.arange(150), Y.astype(int)]

    def objective(x):
        return loss(x) + penalties @ (x - centre) ** 2 / 2

    bounds = [(0, None)] * 3 + [(None, None)] * 3
    search = minimize(objective, centre, bounds=bounds, tol=1e-13)
    ours = np.array([*result.stack.exponents.values(), *result.stack.intercepts.values()])
    assert ours == pytest.approx(search.x, abs=1e-4)
    assert objective(ours) - result.certificate.gap <= search.fun + 1e-10
    assert result.objective == pytest.approx(loss(ours))
    assert result.stack.exponents["m2"] == 0 < result.stack.exponents["m1"]


def test_the_log_pool_raises_its_floor_for_false_zeros():
    values = VALUES[:, :1].copy()
    values[::10, 0] = np.eye(3)[(Y[::10].astype(int) + 1) % 3]
    assert fitted(classes(values, Y), method="log_pool").stack.floor == 0.01


def test_linear_meta_models_agree_with_scikit_learn():
    data, cells = classes(VALUES, Y, row_weights=MASS), VALUES.reshape(150, -1)
    peer = LogisticRegression(C=0.5, tol=1e-8).fit(cells, Y, MASS).predict_proba(cells)
    # Ours also holds the intercepts, lightly, to the classes' frequencies.
    assert fitted(data, method="meta", penalty=2).stack.combine(data) == pytest.approx(
        peer, abs=0.01
    )
    values, y = random_predictions(0)
    ours = fitted(dataset(values, y=y), method="meta", penalty=2)
    ridge = Ridge(2 * y.var()).fit(values, y)
    assert [*ours.weights.values(), ours.intercept] == pytest.approx(
        [*ridge.coef_, ridge.intercept_]
    )


def test_a_stored_meta_model_on_square_roots_agrees_with_scikit_learn():
    data, roots = classes(VALUES, Y, row_weights=MASS), np.sqrt(VALUES.reshape(150, -1))
    peer = LogisticRegression(C=0.5, tol=1e-8).fit(roots, Y, MASS).predict_proba(roots)
    stored = fitted(data, method="meta", penalty=2, square_roots=True).stack.stored()
    ours = load_combiner(json.loads(json.dumps(stored)))
    assert ours.combine(data) == pytest.approx(peer, abs=0.01)


def test_square_roots_are_refused_where_they_would_be_ignored():
    values, y = random_predictions(0)
    for data, learner in ((dataset(values, y=y), "linear"), (classes(VALUES, Y), "boosting")):
        with pytest.raises(InvalidInputError, match=r"square_roots.* would be ignored"):
            fitted(data, method="meta", learner=learner, square_roots=True)


@pytest.mark.parametrize("kind", ["probabilities", "predictions"])
def test_auto_takes_trees_where_the_models_interact(kind):
    def sample(seed):
        cells = np.random.default_rng(seed).random((400, 2))
        y = 1.0 * (cells[:, 0] > 0.4) * (cells[:, 1] > 0.6)
        y += 1.0 * (cells[:, 0] < 0.4) * (cells[:, 1] < 0.6)
        if kind == "predictions":
            return dataset(1e9 + cells, y=1e9 + y)
        return classes(np.stack([1 - cells, cells], axis=2), y)

    result, test = fitted(sample(0), method="auto"), sample(1)
    assert table(result)["meta(learner=boosting)"]["share"] > 0.9
    assert (result.weights, bool(result.why_no_weights)) == ({}, True)
    forecast = result.stack.combine(test)
    assert np.abs((forecast[:, 1] if test.parts else forecast) - test.y).mean() < 0.15


@pytest.mark.parametrize("loss", [{}, {"loss": "pinball", "quantile": 0.8}])
def test_auto_finds_an_intercept_and_its_weights_give_its_forecast(loss):
    values, y = random_predictions(0, 60, 2)
    data = dataset(values, y=y + 100)
    result = fitted(data, method="auto", **loss)
    assert result.intercept == pytest.approx(100, abs=3)
    by_hand = values @ [*result.weights.values()] + result.intercept
    assert result.stack.combine(data) == pytest.approx(by_hand)


def test_the_table_holds_scores_by_subject_under_the_chosen_loss():
    data = classes(VALUES, Y, clusters=labels(np.arange(150) // 5), row_weights=MASS)
    result, fold_of_row = fitted(data, loss="brier"), balanced_folds(data, 5, 0)
    assert (fold_of_row.reshape(30, 5) == fold_of_row[::5, None]).all()
    forecast = np.empty((150, 3))
    for held in fold_of_row == np.arange(5)[:, None]:
        pool = fitted(data.only_rows(~held), method="stacking", loss="brier").stack
        forecast[held] = pool.combine(data.only_rows(held))
    line, selection = table(result)["stacking"], result.stack.selection
    assert line["mean_score"] == pytest.approx(measures(data, forecast)["brier"], rel=2e-3)
    assert line["mean_score"] - line["difference"] == pytest.approx(selection["mean_score"])
    assert selection["n_units"] == 30
    assert sum(line["share"] for line in table(result).values()) == pytest.approx(1)


def test_a_large_set_is_cross_validated_on_a_sample_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_ROWS", 50)
    data = classes(VALUES, Y)
    combiner = fitted(data).stack
    assert combiner.selection["n_units"] == 50
    whole = fitted(data, method="meta", penalty=1, square_roots=True).stack.coefficients
    assert [each["coefficients"] for each in combiner.members if "coefficients" in each] == [whole]


AWKWARD = {
    "one row": classes(VALUES[:1], Y[:1]),
    "two subjects": classes(VALUES[:20], Y[:20], clusters=labels(np.arange(20) % 2)),
    "an absent class": classes(VALUES[Y < 2][:20], Y[Y < 2][:20]),
    "one class": classes(VALUES[:20], np.zeros(20)),
    "identical models": classes(VALUES[:20, [0, 0]], Y[:20]),
    "always right": classes(np.eye(3)[Y[:20].astype(int), None], Y[:20]),
    "all wrong at times": classes(np.eye(3)[VALUES[:20].argmax(axis=2)], Y[:20]),
    "always wrong": classes(np.eye(3)[Y[:20].astype(int) - 1, None], Y[:20]),
}


@pytest.mark.parametrize("method", [None, "log_pool", "meta"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_input_rules_no_class_out(case, method):
    data = AWKWARD[case]
    combiner = fitted(data, method=method).stack
    json.dumps(combiner.stored(), allow_nan=False)
    certain = classes(np.eye(3)[:, None].repeat(len(data.models), axis=1), np.zeros(3))
    forecast = combiner.combine(certain)
    assert forecast.min() > (1e-3 if method is None else 0)
    assert forecast.sum(axis=1) == pytest.approx(1)


def test_a_fit_reports_its_progress_and_can_be_cancelled():
    data, fractions = classes(VALUES, Y), []
    with watching(fractions.append):
        fitted(data)
    assert fractions == sorted(fractions)
    assert np.diff([0, *fractions]).max() <= 0.4 + 1e-9
    assert fractions[-1] == 1

    def cancel(fraction):
        if fraction > 0.3:
            raise TimeoutError

    with watching(cancel), pytest.raises(TimeoutError):
        fitted(data)
