import math

import pytest

from stackledger.errors import InvalidInputError
from stackledger.stacking import resolve_options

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
        ("predictions", {"method": "pseudo_bma"}, "Choose from: stacking, equal, best, fixed\\."),
        ("scores", {"loss": "squared"}, "'loss' would be ignored.*prior, by"),
        ("scores", {"shrinkage": 1}, "'shrinkage' would be ignored"),
        ("scores", {"replicates": 10}, "'replicates' would be ignored"),
        ("scores", {"method": "equal", "prior": 2}, "'prior' would be ignored"),
        ("scores", {"colour": "red"}, "'colour' would be ignored"),
        ("scores", {"by": "site", "shrinkage": -1}, "0 or more"),
        ("scores", {"prior": math.nan}, "prior"),
        ("scores", {"seed": -1}, "whole number"),
        ("scores", {"seed": True}, "whole number"),
        ("scores", {"method": "fixed"}, "needs `weights`"),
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
        ("predictions", {"by": "site"}, "'by' would be ignored"),
        ("predictions", {"intercept": 1}, "true or false"),
        ("predictions", {"method": "fixed", "weights": {"A": math.inf}}, "finite"),
    ],
)
def test_refusals_say_what_would_work(kind, requested, message):
    with pytest.raises(InvalidInputError, match=message):
        resolve_options(kind, MODELS, **requested)
