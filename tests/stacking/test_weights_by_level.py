"""`by` for predictions."""

import json
import math

import numpy as np
import pytest

from stackledger.stacking import fit_and_diagnose
from tests.stacking.cases import dataset, fitted, labels, options_for, random_predictions

SITE = np.arange(90) % 3
VALUES, Y = random_predictions(1, 90, 3)
MASS = np.random.default_rng(0).integers(0, 4, 90)
DATA = dataset(VALUES, y=Y, groups=labels(SITE), row_weights=MASS)
OPTIONS = [
    {},
    {"intercept": True, "constraint": "none"},
    {"loss": "absolute", "constraint": "sum_to", "total": 1.3},
    {"loss": "pinball", "quantile": 0.8, "constraint": "nonnegative"},
    {"loss": "huber", "delta": 0.7},
    {"loss": "poisson", "constraint": "nonnegative"},
    {"loss": "gamma"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_shrinkage_runs_from_separate_fits_to_the_pooled_one(options):
    alone = [fitted(DATA.only_rows(site == SITE), **options) for site in range(3)]
    fits = [fitted(DATA, by="site", shrinkage=each, **options) for each in (0, 5, 1e9, math.inf)]
    for site, own in enumerate(alone):
        assert fits[0].group_weights[str(site)] == pytest.approx(own.weights, abs=1e-7)
        assert fits[2].group_weights[str(site)] == pytest.approx(fits[2].weights, abs=1e-5)
    assert fits[0].objective == pytest.approx(sum(own.objective for own in alone))
    assert fits[0].objective < fits[1].objective <= fits[3].objective * (1 + 1e-9)
    assert fits[3].objective == pytest.approx(fitted(DATA, **options).objective)
    assert {each.certificate.kind for each in fits} == {alone[0].certificate.kind}


def test_shrinkage_counts_as_rows_like_the_whole_sets():
    """Free least squares has a closed form. A level that is new gets the pooled fit."""
    design = np.c_[VALUES, np.ones(90)]
    stack = fitted(DATA, by="site", shrinkage=12, constraint="none", intercept=True).stack
    forecasts = stack.combine(dataset(VALUES, y=Y, groups=labels(np.where(SITE, SITE, 9))))
    for site, own in enumerate([0, SITE == 1, SITE == 2]):
        root = np.sqrt(MASS * (own + 12 / MASS.sum()))
        wanted = design @ np.linalg.lstsq(design * root[:, None], Y * root)[0]
        assert forecasts[site == SITE] == pytest.approx(wanted[site == SITE])


def test_a_ridge_does_not_set_levels_apart_that_are_alike():
    twice = dataset(np.tile(VALUES, (2, 1)), y=np.tile(Y, 2), groups=labels(np.arange(180) // 90))
    result = fitted(twice, by="site", shrinkage=0, ridge=30, constraint="none")
    assert result.group_weights["0"] == pytest.approx(result.weights)


def test_neither_row_order_nor_copies_for_weights_change_the_rows_that_stand_for_all():
    values, y = random_predictions(0, 400, 3)
    data, counts = dataset(values, y=y, groups=labels(np.arange(400) % 2)), np.arange(400) % 3
    copies = np.random.default_rng(0).permutation(np.repeat(np.arange(400), counts))
    first, second = (
        fitted(each, by="site", shrinkage=100)
        for each in (data.reweighted(counts), data.take_rows(copies))
    )
    assert first.group_weights["1"] == pytest.approx(second.group_weights["1"], abs=1e-9)


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_cross_validation_pools_only_levels_that_are_alike(unit):
    generator, site = np.random.default_rng(0), np.arange(400) % 2
    values = generator.normal(size=(400, 2)) * unit
    y = generator.normal(values[np.arange(400), site], unit / 2)
    data = dataset(values, y=y, groups=labels(site))
    apart, diagnostics = fit_and_diagnose(data, options_for(data, by="site"))
    assert apart.group_weights["0"]["m0"] > 0.9 < apart.group_weights["1"]["m1"]
    assert diagnostics.unique
    json.dumps(apart.stack.stored(), allow_nan=False)
    noise = labels(generator.integers(12, size=400))
    assert fitted(data.with_columns({"groups": noise}), by="site").stack.shrinkage >= 64


def test_cross_validation_holds_out_whole_subjects():
    """A level is one subject, so it has nothing to learn from once that subject is held out."""
    site = np.arange(90) // 15
    data = dataset(VALUES, y=VALUES[np.arange(90), site % 3], groups=labels(site))
    assert fitted(data, by="site").stack.shrinkage == 0
    assert (
        fitted(data.with_columns({"clusters": labels(site)}), by="site").stack.shrinkage == np.inf
    )
