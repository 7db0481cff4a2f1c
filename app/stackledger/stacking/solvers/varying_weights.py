"""Minimise a penalised loss over weights that are a softmax of additive effects, by L-BFGS.

It is not convex, so the result is a local minimum, and has no certificate.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.parallel import parallel_map, row_blocks
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.stacking.solvers.densities import LOG_FLOOR

MOST_ITERATIONS = 400
# A softmax never revives a weight of zero, so the start lends this much, equally, to the models.
# A wild one would stall the search, so it gets only what costs so many nats a row. Much less, and
# a model that is wild in one region would not be found in another, where it is best.
LENT_WEIGHT, MOST_COST = 0.2, 30.0
# For each row: the pull of the intercepts toward the start, and a guess at a logit's information.
INTERCEPT_PULL, INFORMATION = 1e-5, 0.03


@dataclass(frozen=True, eq=False)
class Shapes:
    """What the effects are made of. `at_places` is sparse, places x terms, and term 0 is the
    intercept. `members` is covariates x terms, and `variances` has each term's over the rows."""

    at_places: Any
    members: Floats
    variances: Floats

    @cached_property
    def sizes(self) -> Floats:
        """Each covariate's effective number of terms, so that many levels earn it no discount."""
        sums, squares = self.members @ self.variances, self.members @ self.variances**2
        return np.asarray(np.maximum(sums**2 / squares.clip(1e-300), 1.0)[:, None])

    def penalty(self, terms: Floats) -> tuple[float, Floats]:
        """With its gradient. For each covariate and model it is quadratic in a small effect and
        linear in a large one, so a covariate that matters does not loosen those that do not."""
        squares = self.members @ terms**2
        roots = np.sqrt(1 + squares / self.sizes)
        return float((squares / (1 + roots)).sum()), self.members.T @ (1 / roots) * terms


@dataclass(frozen=True, eq=False)
class VaryingProblem:
    """`lines` is models x rows, with any further axes of a forecast. `places` is sparse, rows x
    places. `mass` is scaled so that a weighted loss is in nats, for a row of average weight."""

    lines: Floats
    y: Floats
    mass: Floats
    places: Any
    shapes: Shapes
    rule: ScoringRule

    def take_rows(self, rows: Indices) -> Self:
        lines, places = self.lines.take(rows, axis=1), self.places[rows]
        return replace(self, lines=lines, y=self.y[rows], mass=self.mass[rows], places=places)

    def losses(self, weights: Floats) -> Floats:
        """Each row's, under one vector of weights."""
        return self.mass * self.rule.loss(self.y, np.tensordot(weights, self.lines, 1))

    def losses_at(self, logits: Floats) -> Floats:
        """Each row's, under logits that are places x models."""
        return self.mass * self.rule.loss(self.y, _pool(self.places @ logits, self.lines)[1])

    def start_near(self, pooled: Floats) -> Floats:
        """Weights that are all positive."""
        fitted, lent = np.tensordot(pooled, self.lines, 1), np.full(len(pooled), LENT_WEIGHT)
        lent /= len(pooled)
        limit = self.losses(pooled).sum() + MOST_COST * len(self.y)
        for model, line in enumerate(self.lines):
            while lent[model] > 1e-100 and limit < self.mass @ self.rule.loss(
                self.y, fitted + lent[model] * (line - fitted)
            ):
                lent[model] /= 4
        return np.asarray((1 - lent.sum()) * pooled + lent)

    def solve(self, weights: Floats, shrinkage: float, aim: float) -> Floats:
        """Logits, places x models, starting from `weights` in every row. `aim` is the gradient at
        which to stop, in about standard errors."""
        shapes, back, n_rows = self.shapes, self.shapes.at_places.T, len(self.y)
        start, pull = np.zeros((len(shapes.variances), len(weights))), INTERCEPT_PULL * n_rows
        start[0] = np.log(weights)
        # Steps are taken in these units, where the curvature is about the same for every term.
        bend = shrinkage * shapes.members.sum(0) + INFORMATION * n_rows * shapes.variances
        units = 1 / np.sqrt(bend + pull)[:, None]

        def objective(free: Floats) -> tuple[float, Floats]:
            moved = free.reshape(start.shape) * units
            loss, slopes = self._loss_and_gradient(shapes.at_places @ (start + moved))
            penalty, gradient = shapes.penalty(moved)
            gradient = back @ slopes + shrinkage * gradient
            gradient[0] += pull * moved[0]
            total = loss + shrinkage * penalty + pull * float(moved[0] @ moved[0]) / 2
            return total, (gradient * units).ravel()

        free = scipy.optimize.minimize(
            objective,
            np.zeros(start.size),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": MOST_ITERATIONS, "gtol": aim, "ftol": 1e-6 * aim**2},
        ).x
        return np.asarray(shapes.at_places @ (start + free.reshape(start.shape) * units))

    @cached_property
    def _blocks(self) -> list[tuple[slice, Any, Any]]:
        blocks = row_blocks(len(self.y), 4 * self.lines[:, 0].size)
        return [(rows, self.places[rows], self.places[rows].T) for rows in blocks]

    def _loss_and_gradient(self, logits: Floats) -> tuple[float, Floats]:
        def part(block: tuple[slice, Any, Any]) -> tuple[float, Floats]:
            rows, places, back = block
            lines, y, mass = self.lines[:, rows], self.y[rows], self.mass[rows]
            weights, fitted = _pool(places @ logits, lines)
            pulls = (lines - fitted) * self.rule.slope(y, fitted)
            weights *= pulls if pulls.ndim == 2 else pulls.sum(axis=2)
            return float(mass @ self.rule.loss(y, fitted)), back @ (weights * mass).T

        losses, gradients = zip(*parallel_map(part, self._blocks), strict=True)
        return sum(losses), np.sum(gradients, axis=0)


def _pool(logits: Floats, lines: Floats) -> tuple[Floats, Floats]:
    """The weights, models x rows, and the forecast that they give."""
    weights = np.ascontiguousarray(logits.T)
    weights -= weights.max(axis=0)
    np.exp(np.maximum(weights, LOG_FLOOR, out=weights), out=weights)
    weights /= weights.sum(axis=0)
    return weights, np.einsum("mr,mr...->r...", weights, lines)
