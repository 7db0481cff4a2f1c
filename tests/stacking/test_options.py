import math

import numpy as np
import pytest

from stackledger.errors import InvalidInputError
from stackledger.stacking import Dataset, Options, fit, resolve_options
from stackledger.stacking.scoring_rules.rule import ScoringRule
from tests.stacking.cases import labels

MODELS = ("A", "B")
EVIDENCE = {"method": "bma", "log_marginal_likelihoods": {"A": 0, "B": 1}}


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("scores", {}, {"method": "stacking", "prior": 1, "seed": 0, "by": None}),
        ("predictions", {}, {"constraint": "simplex", "ridge": 0, "intercept": False}),
        ("predictions", {"constraint": "sum_to"}, {"constraint": "sum_to", "total": 1}),
        ("scores", EVIDENCE, {**EVIDENCE, "model_priors": {"B": 0.3, "A": 0.3}}),
        (
            "scores",
            {"method": "fixed", "weights": {"B": 1}},
            {"method": "fixed", "weights": {"B": 1.0, "A": -0.0}},
        ),
    ],
)
def test_requests_that_mean_the_same(kind, first, second):
    resolved = [resolve_options(kind, MODELS, **requested) for requested in (first, second)]
    assert repr(resolved[0]) == repr(resolved[1])


@pytest.mark.parametrize(
    ("kind", "requested", "message"),
    [
        ("scores", {"method": "vote"}, "stacking, equal, best, fixed, pseudo_bma"),
        (
            "predictions",
            {"method": "pseudo_bma"},
            "from: stacking, equal, best, median, fixed, meta, auto",
        ),
        ("scores", {"loss": "squared"}, "not available for scores. Choose from: log"),
        ("scores", {"shrinkage": 1}, "'shrinkage' would be ignored"),
        ("scores", {"replicates": 10}, "'replicates' would be ignored"),
        ("scores", {"method": "equal", "prior": 2}, "'prior' would be ignored"),
        ("probabilities", {"by": "site"}, "Set method=stacking"),
        ("scores", {"colour": "red"}, "'colour' would be ignored"),
        ("scores", {"by": "site", "shrinkage": -1}, "greater than or equal to 0"),
        ("scores", {"prior": math.nan}, "prior"),
        ("scores", {"seed": -1}, "`seed` is wrong"),
        ("scores", {"seed": True}, "valid integer"),
        ("scores", {"method": "fixed"}, "`weights` must be given"),
        ("scores", {"method": "fixed", "weights": {"A": 0.5}}, "sum to 0.5"),
        ("scores", {"method": "fixed", "weights": {"A": 2, "B": -1}}, "from 0 to 1"),
        ("scores", {"method": "fixed", "weights": {"C": 1}}, "names 'C'"),
        ("scores", {"method": "bma", "log_marginal_likelihoods": {"A": 0}}, "of 'B'"),
        ("scores", {**EVIDENCE, "model_priors": {"A": 0, "B": 0}}, "positive prior"),
        ("predictions", {"total": 2}, "'total' would be ignored.*constraint=simplex"),
        ("predictions", {"loss": "poisson", "constraint": "none"}, "from: simplex, nonnegative\\."),
        ("predictions", {"loss": "absolute", "ridge": 1}, "'ridge' would be ignored"),
        ("predictions", {"loss": "pinball"}, "`quantile` must be given"),
        ("predictions", {"loss": "pinball", "quantile": 1}, "between 0 and 1"),
        ("predictions", {"quantile": 0.5}, "'quantile' would be ignored"),
        ("predictions", {"method": "meta", "loss": "absolute"}, "loss=squared, or method=auto"),
        ("probabilities", {"method": "meta", "learner": "boosting", "penalty": 1}, "'penalty'"),
        ("probabilities", {"method": "stacking", "loss": "brier", "prior": 2}, "'prior' would"),
        ("probabilities", {"method": "log_pool", "floor": 0}, "`floor` is wrong"),
        ("predictions", {"intercept": 1}, "valid boolean"),
        ("predictions", {"method": "fixed", "weights": {"A": math.inf}}, "finite"),
    ],
)
def test_refusals_say_what_would_work(kind, requested, message):
    with pytest.raises(InvalidInputError, match=message):
        resolve_options(kind, MODELS, **requested)


def test_default_options_take_predictions_for_predictions():
    y = np.arange(10.0)
    data = Dataset(["exact", "far too high"], np.c_[y, y + 100], y)
    assert fit(data, Options()).weights == {"exact": 1, "far too high": 0}


def test_options_for_scores_are_refused_on_predictions():
    data = Dataset(MODELS, np.eye(2), np.ones(2))
    with pytest.raises(InvalidInputError, match="holds predictions, and the log score is for"):
        fit(data, resolve_options("scores", MODELS))


def test_a_loss_that_has_no_solver_cannot_be_named():
    with pytest.raises(ValueError, match="'squared'"):
        Options(loss="hinge")


def test_a_rule_without_a_solver_cannot_be_made():
    class Crps(ScoringRule):
        loss, slope, curvature = (lambda self, y, fitted: y for _ in range(3))

    with pytest.raises(TypeError, match="solve"):
        Crps()


@pytest.mark.parametrize("column", [{"row_weight": np.ones(2)}, {"subjects": labels([1, 1])}])
def test_a_column_that_would_be_passed_over_is_refused(column):
    with pytest.raises(TypeError, match="no such column"):
        Dataset(MODELS, np.eye(2), **column)
