"""The methods for scores other than plain stacking, against their definitions."""

import math

import numpy as np
import pytest
from scipy.special import softmax

from stackledger.errors import InvalidInputError
from stackledger.stacking import fit, resolve_options
from tests.stacking.cases import dataset, fitted, labels, probabilities, random_scores, weights_of


def test_pseudo_bma_is_proportional_to_the_likelihood():
    data = probabilities(A=[0.5, 0.6], B=[0.5, 0.2], C=[0.9, 0])
    assert weights_of(data, method="pseudo_bma") == pytest.approx([0.75, 0.25, 0])


def test_pseudo_bma_plus_matches_its_definition():
    values = random_scores(3, 30)
    shares = np.random.default_rng(0).dirichlet(np.ones(30), 20_000)
    wanted = softmax(30 * shares @ values, axis=1).mean(axis=0)
    asked = {"method": "pseudo_bma_plus", "replicates": 20_000}
    assert weights_of(dataset(values), **asked) == pytest.approx(wanted, abs=0.015)
    assert fitted(dataset(values), **asked, seed=1) != fitted(dataset(values), **asked, seed=2)


def test_pseudo_bma_plus_takes_subjects_whole():
    values = random_scores(4, 60)
    by_record = dataset(values, clusters=labels(np.arange(60) // 6))
    by_subject = dataset(values.reshape(10, 6, -1).sum(axis=1))
    asked = {"method": "pseudo_bma_plus", "replicates": 20_000}
    assert weights_of(by_record, **asked) == pytest.approx(
        weights_of(by_subject, **asked), abs=0.015
    )


def test_best_breaks_ties_by_name():
    assert fitted(probabilities(B=[0.8, 0.2], A=[0.2, 0.8]), method="best").weights["A"] == 1


def test_declared_weights_need_no_data():
    evidence = {"A": -1000.0, "B": -1000 + math.log(3), "C": -math.inf}
    priors = {"A": 6, "B": 1, "C": 1}
    options = resolve_options(
        "scores",
        ("A", "B", "C"),
        method="bma",
        log_marginal_likelihoods=evidence,
        model_priors=priors,
    )
    assert fit(None, options).weights == pytest.approx({"A": 2 / 3, "B": 1 / 3, "C": 0})
    options = resolve_options("predictions", ("A", "B"), method="fixed", weights={"B": -2})
    assert fit(None, options).weights == {"A": 0, "B": -2}
    with pytest.raises(InvalidInputError, match="need a matrix"):
        fit(None, resolve_options("scores", ("A",)))


def test_shrinkage_counts_as_rows_that_favour_the_pooled_weights():
    first, second = [0, -np.inf], [-np.inf, 0]
    data = dataset([first] * 3 + [second], groups=labels(["x", "x", "y", "y"]))
    result = fitted(data, by="site", shrinkage=2)
    assert result.weights["m0"] == pytest.approx(0.75)
    assert result.group_weights["x"]["m0"] == pytest.approx((2 + 1.5) / 4)
    assert result.group_weights["y"]["m0"] == pytest.approx((1 + 1.5) / 4)
    assert fitted(data, by="site", shrinkage=math.inf).group_weights["x"] == result.weights


def test_cross_validation_pools_only_groups_that_are_alike():
    generator = np.random.default_rng(0)
    site = np.arange(600) % 2
    y = generator.normal(2.0 * site - 1)
    values = -((y[:, None] - [-1, 1]) ** 2) / 2
    apart = fitted(dataset(values, groups=labels(site)), by="site")
    assert apart.stack.shrinkage <= 4
    assert apart.group_weights["0"]["m0"] > 0.95 < apart.group_weights["1"]["m1"]
    noise = labels(generator.integers(30, size=600))
    assert fitted(dataset(values, groups=noise), by="site").stack.shrinkage >= 64


def test_groups_must_exist_and_be_few():
    values = random_scores(0, 1001)
    with pytest.raises(InvalidInputError, match="no column 'site'"):
        fitted(dataset(values), by="site")
    with pytest.raises(InvalidInputError, match="1,001 levels"):
        fitted(dataset(values, groups=labels(range(1001))), by="site")
