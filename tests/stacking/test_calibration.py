"""Coverage, the PIT histogram, and the finding that all models miss alike."""

import numpy as np
import pytest
from scipy import stats

from stackledger.stacking import Stack, calibration_of
from stackledger.stacking.calibration import share_with_interval
from tests.stacking.cases import (
    LEVELS,
    codes,
    dataset,
    diagnosed,
    distributions,
    evaluated,
    labels,
    with_missing,
)

KINDS = ["quantiles", "normal", "draws"]


def alike(kind, shift=0.0, sd=1.0, n_rows=300, **columns):
    """Three models of a standard normal outcome."""
    generator = np.random.default_rng(7)
    means = shift + generator.normal(0, 0.1, (n_rows, 3))
    normals = np.stack([means, np.full(means.shape, sd)], axis=2)
    return distributions(kind, normals, generator.normal(size=n_rows), n_draws=40, **columns)


def misses(report):
    return [code for code in codes(report) if code.startswith("all-too")]


@pytest.mark.parametrize("kind", ["quantiles", "normal"])
def test_coverage_and_width_are_those_of_the_normal_distribution(kind):
    data = alike(kind, sd=0.8)
    found, errors = calibration_of(data, data.values[:, 0]), data.y - data.reduced().values[:, 0]
    assert [each.level for each in found.coverage][:3] == [0.5, 0.8, 0.9]
    for each in found.coverage:
        reach = 0.8 * stats.norm.ppf((1 + each.level) / 2)
        assert each.width == pytest.approx(2 * reach)
        assert each.coverage == pytest.approx(np.mean(np.abs(errors) <= reach))
        wilson = stats.binomtest(round(300 * each.coverage), 300).proportion_ci(method="wilson")
        assert each.interval == pytest.approx(wilson, abs=1e-3)
    counts, _ = np.histogram(stats.norm.cdf(errors / 0.8), [0, *(each.high for each in found.pit)])
    assert [each.share for each in found.pit] == pytest.approx(counts / 300)


def test_copies_of_a_subjects_row_do_not_narrow_the_interval():
    hits = 1.0 * (np.arange(20) < 15)
    once = share_with_interval(dataset(np.zeros((20, 1))), hits)
    copied = dataset(np.zeros((200, 1)), clusters=labels(np.repeat(np.arange(20), 10)))
    assert share_with_interval(copied, np.repeat(hits, 10))[1] == pytest.approx(once[1])


@pytest.mark.parametrize("kind", ["quantiles", "draws"])
def test_calibrated_forecasts_of_small_counts_look_calibrated(kind):
    generator = np.random.default_rng(0)
    rates = generator.uniform(0.05, 3, (3000, 1, 1))
    values, parts = generator.poisson(rates, (3000, 1, 9)), "123456789"
    if kind == "quantiles":
        values, parts = stats.poisson.ppf(LEVELS, rates), [*map(str, LEVELS)]
    data = dataset(values, y=generator.poisson(rates.ravel()), scale=kind, parts=parts)
    result = evaluated(data, data, method="equal")
    for each in result.calibration.pit:
        assert each.share == pytest.approx(each.high - each.low, abs=0.025)
    assert not result.findings


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("fault", "found"),
    [
        ({}, []),
        ({"sd": 0.6}, ["all-too-narrow"]),
        ({"sd": 1.7}, ["all-too-wide"]),
        ({"shift": 0.9}, ["all-too-high"]),
        ({"shift": -0.9}, ["all-too-low"]),
    ],
    ids=str,
)
def test_a_shared_miss_is_found_on_the_fit_and_in_the_evaluation(kind, fault, found):
    data = alike(kind, **fault)
    assert misses(diagnosed(data)) == found
    assert misses(evaluated(data, with_missing(data), method="equal")) == found


def test_narrow_models_that_a_mixture_mends_are_no_finding():
    centres = stats.norm.ppf((np.arange(8) + 0.5) / 8)
    normals = np.tile(np.c_[centres, np.full(8, 0.3)], (300, 1, 1))
    data = distributions("normal", normals, np.random.default_rng(0).normal(size=300))
    alone = calibration_of(data, Stack({"m3": 1.0}).combine(data))
    assert alone.coverage[-1].interval[1] < 0.6
    assert misses(diagnosed(data, method="best")) == []


def test_one_calibrated_model_is_enough():
    data = alike("normal", sd=0.5)
    values = data.values.copy()
    values[:, 0, 1] = 1.0
    assert misses(diagnosed(distributions("normal", values, data.y), method="equal")) == []
