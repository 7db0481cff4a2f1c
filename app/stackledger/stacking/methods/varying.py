"""Weights that vary smoothly with covariates, shrunk toward the pooled ones.

This is the model of hierarchical stacking (Yao, Pirs, Vehtari and Gelman, 2022), fitted by its
mode, with cross-validation in place of a prior on the scale of the effects.
"""

import math
from dataclasses import asdict

import numpy as np
import scipy

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.combiners.varying import VaryingStack
from stackledger.stacking.covariates import Covariate
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.paired import paired_difference
from stackledger.stacking.resampling import deal_folds
from stackledger.stacking.scoring_rules.rule import SMALL_LOSS, ScoringRule, Terms
from stackledger.stacking.solvers.varying_weights import Shapes, VaryingProblem

FOLDS = 5
# Times the mean row weight. At 1, an effect of about one logit is ordinary.
SHRINKAGES = tuple(3.0**power for power in range(4, -4, -1))
ONE_STANDARD_ERROR = 0.6827
ROUGH_AIM, FINAL_AIM = 0.1, 1e-5
# Of a curve's prior: how many terms are kept, and over what share of the rows it bends.
CURVE_TERMS, CURVE_WIDTH = 10, 0.3


def solve(
    data: Dataset,
    rule: ScoringRule,
    terms: Terms,
    names: list[str],
    shrinkage: float | None,
    seed: int,
) -> Solution:
    data = data.only_rows(data.mass > 0)
    if data.present is not None:
        raise InvalidInputError(
            "`covariates` needs every forecast, and some are missing. Use `by`, or leave it out."
        )
    covariates = [Covariate.seen_in(data, name) for name in names]
    optimum = rule.solve(data, terms)
    pooled, row_weight = optimum.weights, float(data.mass.mean())
    lines, fitted = optimum.linear_form(data, Stack(data.by_model(pooled)).combine(data))
    mean_loss = float(np.average(rule.loss(data.outcomes, fitted), weights=data.mass))
    one_nat = rule.small_loss(mean_loss) / SMALL_LOSS

    places = [covariate.places(data) for covariate in covariates]
    shares = [data.mass @ each / data.mass.sum() for each in places]
    central, effects = pooled, [np.zeros((len(each), len(pooled))) for each in shares]
    if one_nat > 0 and len(pooled) > 1 and max(map(len, shares)) > 1:
        mass, everywhere = data.mass / row_weight / one_nat, scipy.sparse.hstack(places, "csr")
        shapes = _shapes(covariates, shares)
        lines = np.moveaxis(lines, (-2, -1), (0, 1))
        problem = VaryingProblem(lines, data.outcomes, mass, everywhere, shapes, rule)
        if shrinkage is None:
            shrinkage = row_weight * _cross_validated_shrinkage(problem, data, terms, seed)
        if (relative := shrinkage / row_weight) < math.inf:
            logits = problem.solve(problem.start_near(pooled), relative, FINAL_AIM)
            parts = np.split(logits, np.cumsum([len(each) for each in shares[:-1]], dtype=int))
            means = [share @ part for share, part in zip(shares, parts, strict=True)]
            effects = [part - mean for part, mean in zip(parts, means, strict=True)]
            central = scipy.special.softmax(np.sum(means, axis=0))
    stack = VaryingStack(
        data.by_model(pooled),
        central_weights=data.by_model(central),
        covariates=[asdict(covariate) for covariate in covariates],
        effects={
            name: dict(zip(data.models, effect.T.tolist(), strict=True))
            for name, effect in zip(names, effects, strict=True)
        },
        shrinkage=math.inf if shrinkage is None else shrinkage,
    )
    return Solution(stack)


def _cross_validated_shrinkage(
    problem: VaryingProblem, data: Dataset, terms: Terms, seed: int
) -> float:
    """The best, if it beats the pooled weights by a standard error. Else infinity."""
    if (folds := min(FOLDS, data.units.most_folds)) < 2:
        return math.inf
    fold_of_row = deal_folds(data, folds, seed)
    losses, pooled_losses = np.empty((len(SHRINKAGES), data.n_rows)), np.empty(data.n_rows)
    for fold in range(folds):
        held = fold_of_row == fold
        pooled = problem.rule.solve(data.reweighted(1.0 * ~held), terms).weights
        training, test = (problem.take_rows(np.flatnonzero(rows)) for rows in (~held, held))
        pooled_losses[held], start = test.losses(pooled), training.start_near(pooled)
        for line, shrinkage in zip(losses, SHRINKAGES, strict=True):
            line[held] = test.losses_at(training.solve(start, shrinkage, ROUGH_AIM))
    # A row that the pooled weights rule out is a reason for a prior, and none for a covariate.
    losses, pooled_losses = (
        np.where(pooled_losses < np.inf, x, 0) for x in (losses, pooled_losses)
    )
    best = int(losses.sum(axis=1).argmin())
    gain = paired_difference(pooled_losses, losses[best], data.units, ONE_STANDARD_ERROR).interval
    return SHRINKAGES[best] if gain and gain[0] > 0 else math.inf


def _shapes(covariates: list[Covariate], shares: list[Floats]) -> Shapes:
    """A level has a term of its own, and so has a missing number. Knots share those of a curve."""
    blocks = []
    for covariate, share in zip(covariates, shares, strict=True):
        count = len(covariate.knots or ())
        own = scipy.sparse.eye_array(len(share) - count)
        curve = scipy.sparse.coo_array(_curve_terms(share[:count]))
        blocks.append(scipy.sparse.block_diag([curve, own]))
    terms = scipy.sparse.block_diag(blocks, "csr")
    # Every row is somewhere on the first covariate, so that can carry the intercept.
    intercept = 1.0 * (np.arange(terms.shape[0]) < len(shares[0]))[:, None]
    at_places = scipy.sparse.csr_array(
        scipy.sparse.hstack([scipy.sparse.csr_array(intercept), terms])
    )
    owners = np.repeat(np.arange(-1, len(blocks)), [1, *(block.shape[1] for block in blocks)])
    members = 1.0 * (owners == np.arange(len(blocks))[:, None])
    return Shapes(at_places, members, np.concatenate(shares) @ at_places**2)


def _curve_terms(shares: Floats) -> Floats:
    """Knots x terms: the main components of a line plus a Matern process, of variance 1 in all.

    Both run over the ranks, so neither skew nor an outlier changes how much a curve can bend.
    """
    if len(shares) < 2:
        return np.empty((len(shares), 0))
    shares = shares / shares.sum()
    ranks, centring = np.cumsum(shares) - shares / 2 - 0.5, np.eye(len(shares)) - shares
    apart = math.sqrt(3) * np.abs(ranks[:, None] - ranks) / CURVE_WIDTH
    covariance = (1 + apart) * np.exp(-apart) + 12 * np.outer(ranks, ranks)
    weighted = centring @ covariance @ centring.T * np.sqrt(shares)
    variances, vectors = np.linalg.eigh(np.sqrt(shares)[:, None] * weighted)
    kept = np.flatnonzero(variances > 1e-12)[-CURVE_TERMS:]
    return np.asarray(weighted @ vectors[:, kept] / np.sqrt(variances[kept] * variances.sum()))
