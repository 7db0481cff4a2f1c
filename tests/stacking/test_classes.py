"""Cells of class probabilities, and the measures of a forecast."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from stackledger.errors import InvalidInputError
from stackledger.stacking import Dataset, compare_measures, measures, reliability
from tests.stacking.cases import classes, fitted, labels, random_classes

VALUES, Y = random_classes(0)


def check(values):
    data = classes(values, Y)
    data.cell_type.check(data.values, data.models, lambda row: f"line {row}", data.parts)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([0.6, -0.1, 0.5], "line 7, column 'm2', class 'b' is negative"),
        ([0, 0, 1.2], "line 7, column 'm2', class 'c' is too large"),
        ([0.5, 0.3, 0.19], "line 7, column 'm2' sums to 0.99"),
    ],
)
def test_a_bad_cell_is_named(cell, message):
    values = VALUES.copy()
    values[7, 2] = cell
    with pytest.raises(InvalidInputError, match=message):
        check(values)


@pytest.mark.parametrize("printed", [VALUES.round(3), VALUES.astype(np.float32)])
def test_printed_numbers_pass_and_are_renormalised_but_not_for_the_guard(printed):
    check(printed)
    data = classes(printed, Y)
    assert data.on_working_scale().values.sum(axis=2) == pytest.approx(1, abs=1e-15)
    alone = Dataset(data.models, data.values[np.arange(120), :, Y.astype(int)], scale="density")
    reduced = data.reduced()
    assert (reduced.scale, reduced.columns, reduced.parts) == ("density", {}, ())
    assert (reduced.values == alone.values).all()
    signature = data.cell_type.signature(dict(zip(data.models, data.forecasts, strict=True)), Y)
    assert (np.transpose([*signature.values()]) == alone.values).all()


def test_rows_and_models_are_taken_in_column_major_order():
    taken = classes(VALUES, Y).take_rows(np.array([5, 2])).take_models(["m3", "m0"])
    assert (taken.values == VALUES[[5, 2]][:, [3, 0]]).all()
    assert taken.values.flags.f_contiguous


@pytest.mark.parametrize("y", [3, -1, 0.5, np.nan])
def test_an_outcome_that_is_no_class(y):
    with pytest.raises(InvalidInputError, match="position of a class"):
        fitted(classes(VALUES, np.append(Y[1:], y)))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_measures_agree_with_scikit_learn(n_classes):
    values, y = random_classes(1, 300, 1, n_classes)
    tied = values[:, 0].round(1) + 0.01
    forecast = tied / tied.sum(axis=1, keepdims=True)
    mass = np.random.default_rng(0).integers(0, 4, 300) / 3
    stated, weights = forecast[:, 1] if n_classes == 2 else forecast, {"sample_weight": mass}
    assert measures(classes(values, y, row_weights=mass), forecast) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, forecast.argmax(axis=1), **weights),
            "auc": metrics.roc_auc_score(y, stated, multi_class="ovr", **weights),
            "brier": metrics.brier_score_loss(y, stated, **weights),
            "log_loss": metrics.log_loss(y, forecast, **weights),
        }
    )
    held, stated = (y, stated) if n_classes == 2 else (stated.argmax(1) == y, stated.max(1))
    curve = [(each.observed, each.forecast) for each in reliability(classes(values, y), forecast)]
    assert np.transpose(curve) == pytest.approx(
        np.array(calibration_curve(held, stated, n_bins=10))
    )


def test_one_class_has_no_auc_and_a_zero_no_standard_error():
    data, sure = classes(VALUES, 0 * Y), np.eye(3)[Y.astype(int)]
    assert "auc" not in measures(data, VALUES[:, 0])
    assert compare_measures(data, sure, VALUES[:, 0])["log_loss"] == (np.inf, None, None)


def test_standard_errors_agree_with_a_jackknife_over_subjects():
    values, y = random_classes(2, 160, 2)
    rows = np.repeat(np.arange(160), 2)
    mass = np.random.default_rng(0).uniform(0.5, 1.5, 320)
    data = classes(values[rows], y[rows], clusters=labels(rows // 2), row_weights=mass)

    def gaps(part):
        first, second = (measures(part, forecast) for forecast in part.forecasts)
        return [first[name] - second[name] for name in first]

    left_out = np.array([gaps(data.only_rows(rows // 2 != subject)) for subject in range(80)])
    found = compare_measures(data, *data.forecasts).values()
    assert [each.difference for each in found] == pytest.approx(gaps(data))
    errors = np.sqrt(79) * left_out.std(axis=0)
    assert [each.standard_error for each in found] == pytest.approx(errors, rel=0.03)
    for difference, error, interval in found:
        assert interval == pytest.approx(difference + np.array([-1.99045, 1.99045]) * error, 1e-4)


@pytest.mark.parametrize(
    "requested",
    [
        {"method": "stacking"},
        {"method": "log_pool", "floor": 0.01, "linear_terms": True},
        {"method": "meta", "penalty": 1},
        {"method": "meta", "learner": "boosting"},
        {},
    ],
    ids=str,
)
def test_classes_are_matched_by_name(requested):
    data = classes(VALUES, Y)
    combiner, order = fitted(data, **requested).stack, [2, 0, 1]
    rotated = replace(data, values=VALUES[..., order], parts=("c", "a", "b"))
    assert combiner.combine(rotated) == pytest.approx(combiner.combine(data)[:, order])
    with pytest.raises(InvalidInputError, match="differ in 'c', 'x'"):
        combiner.combine(replace(data, parts=("a", "b", "x")))
