"""A problem that stands for CRPS stacking: make a weighted sum of short vectors short.

Its cells pool as numbers do, so whatever fits a linear pool can fit a mixture. No caller names it.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import CellType
from stackledger.stacking.cell_types.predictions import Predictions
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.scoring_rules.rule import Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.crps import least_on_simplex


class VectorCells(Predictions):
    kind, has_parts, reduced_scale = "vectors", True, "prediction"

    def reduce(self, forecasts: Floats, y: Floats, parts: Sequence[str] = ()) -> Floats:
        return np.asarray(np.square(forecasts).sum(axis=-1))


class Vectors(Dataset):
    @classmethod
    def standing_for(cls, data: Dataset, vectors: Floats) -> Self:
        axes = [str(axis) for axis in range(vectors.shape[2])]
        kept = {name: getattr(data, name) for name in ("columns", "row_noun", "has_missing")}
        return cls(data.models, vectors, scale="prediction", parts=axes, **kept)

    @property
    def cell_type(self) -> CellType:
        return VectorCells(self.scale, "vector", "") if self.parts else super().cell_type


class SquaredLength(ScoringRule):
    name, label, kind = "crps", "CRPS", "vectors"
    constraints, seconds = ("simplex",), (3e-4, 1e-8)

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        gram = np.sum([(lines * data.mass) @ lines.T for lines in data.values.T], axis=0)
        weights, gradient, certificate = least_on_simplex(gram)
        # Copies of a model differ here by rounding, but are no distance apart.
        apart = gram.diagonal() + gram.diagonal()[:, None] - 2 * gram
        copies = apart <= 1e-13 * gram.diagonal()
        return Optimum((weights / copies.sum(axis=1)) @ copies, certificate, gradient, None)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        return np.asarray(np.square(fitted).sum(axis=-1))

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * fitted

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return np.full(fitted.shape, 2.0)
