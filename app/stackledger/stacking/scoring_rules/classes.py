"""The log loss and the Brier score of class probabilities. The classes are the last axis."""

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.probabilities import indicators
from stackledger.stacking.classification import (
    brier_factor,
    brier_scores,
    log_losses,
    measures,
)
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.scoring_rules.log_score import LogScore
from stackledger.stacking.scoring_rules.rule import SMALL_LOSS, Optimum, ScoringRule, Terms
from stackledger.stacking.scoring_rules.squared import Squared


class ClassRule(ScoringRule):
    kind, constraints = "probabilities", ("simplex",)

    def metrics(self, test: Dataset, combined: Floats) -> dict[str, float]:
        return measures(test, combined)

    def require_kind(self, data: Dataset) -> None:
        super().require_kind(data)
        if data.values.shape[2:] != (len({*data.parts}),) or len(data.parts) < 2:
            raise InvalidInputError(
                "Probabilities are rows x models x classes. Name two or more classes, once each."
            )
        y = data.outcomes
        if not ((y >= 0) & (y < len(data.parts)) & (y == np.floor(y))).all():
            raise InvalidInputError("Each `y` must be the position of a class, counted from 0.")


class LogLoss(ClassRule):
    name, label, seconds = "log", "log loss", (5e-4, 6e-9)

    def linearised(self, data: Dataset) -> tuple[Dataset, ScoringRule]:
        return data.reduced().on_working_scale(), LogScore()

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        found = LogScore().solve(self.linearised(data)[0], terms)
        return Optimum(found.weights, found.certificate, found.gradient, None)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        return log_losses(y, fitted)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return np.asarray(-indicators(y, fitted) / fitted.clip(1e-150))

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return np.square(self.slope(y, fitted))

    def small_loss(self, mean_score: float) -> float:
        return SMALL_LOSS

    def merits(self, data: Dataset, totals: Floats) -> Floats:
        return LogScore().merits(self.linearised(data)[0], -totals)


class Brier(ClassRule):
    name, label, seconds = "brier", "Brier score", (4e-4, 1.2e-8)

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        """Least squares, with a row for each row and class."""
        n_classes = len(data.parts)
        lines = data.values.T.swapaxes(0, 1).reshape(len(data.models), -1)
        y = indicators(data.outcomes, data.values).T.ravel()
        long = Dataset(data.models, lines.T, y, row_weights=np.tile(data.mass, n_classes))
        found = Squared().solve(long, terms)
        gradient = found.gradient * brier_factor(n_classes)
        return Optimum(found.weights, found.certificate, gradient, None)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        return brier_scores(y, fitted)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * brier_factor(fitted.shape[-1]) * (fitted - indicators(y, fitted))

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return np.full(fitted.shape, 2 * brier_factor(fitted.shape[-1]))
