"""Class probabilities whose logs are linear in the cells, or in their logs or square roots."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.parallel import parallel_map, row_blocks
from stackledger.stacking.solvers.softmax import softmax


@dataclass(frozen=True, kw_only=True)
class LogLinear(RecordedCombiner):
    intercepts: dict[str, float]

    @abstractmethod
    def scores(self, lines: Floats) -> Floats:
        """Classes x rows, from the `lines` of the needed models."""

    def combine(self, data: Dataset) -> Floats:
        in_data_order, models = np.argsort(self.part_positions(data)), self.needed_models
        intercepts = np.array([[self.intercepts[part]] for part in self.parts])

        def forecast(rows: slice) -> Floats:
            return softmax(intercepts + self.scores(self.lines(data, models, rows)))[in_data_order]

        blocks = row_blocks(data.n_rows, len(models) * len(self.parts))
        return np.concatenate(parallel_map(forecast, blocks), axis=1).T


@dataclass(frozen=True, kw_only=True)
class LogPool(LogLinear):
    """A class's score sums exponent * log(max(p, floor)) + slope * p over the models."""

    tag: ClassVar[str] = "log_pool"
    exponents: dict[str, float]
    slopes: dict[str, float]
    floor: float
    why_no_weights: str = "A log pool multiplies powers of the probabilities: see its `exponents`."

    @property
    def needed_models(self) -> tuple[str, ...]:
        return tuple(m for m, power in self.exponents.items() if power or self.slopes.get(m))

    def scores(self, lines: Floats) -> Floats:
        exponents, slopes = (
            np.array([each.get(model, 0.0) for model in self.needed_models])
            for each in (self.exponents, self.slopes)
        )
        logs = np.log(np.maximum(lines, self.floor))
        return np.asarray(np.tensordot(exponents, logs, 1) + np.tensordot(slopes, lines, 1))


@dataclass(frozen=True, kw_only=True)
class Logistic(LogLinear):
    """`coefficients[model][j][k]` carries the model's probability of class j to the score of k.

    With `square_roots`, it carries that probability's square root.
    """

    tag: ClassVar[str] = "logistic"
    coefficients: dict[str, list[list[float]]]
    square_roots: bool = False
    why_no_weights: str = "A logistic meta-model has `coefficients` for each model and class."

    @property
    def needed_models(self) -> tuple[str, ...]:
        return tuple(self.coefficients)

    def scores(self, lines: Floats) -> Floats:
        matrix = np.array([*self.coefficients.values()]).transpose(2, 0, 1)
        return np.tensordot(matrix, np.sqrt(lines) if self.square_roots else lines, 2)
