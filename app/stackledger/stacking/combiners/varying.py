"""The linear pool, with weights that vary smoothly from row to row."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats, Forecast
from stackledger.stacking.combiners.pooling import pool_rows, row_shares
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.covariates import Covariate
from stackledger.stacking.dataset import Dataset


@dataclass(frozen=True)
class WeightCurves:
    """Each model's weight `at` a covariate's knots or levels. None there is a missing number."""

    numeric: bool
    at: list[float | str | None]
    weights: dict[str, list[float]]


@dataclass(frozen=True, kw_only=True)
class VaryingStack(RecordedCombiner):
    """A row's weights are in proportion to `central_weights` times exp(sum of its effects).

    `covariates` holds the fields of each `Covariate`. `effects` is by covariate and then by model,
    with a number for each place; it averages zero over the stacking set. `weights` are the pooled
    ones, which a row gets if the fit knows nothing of any of its covariates.
    """

    tag: ClassVar[str] = "varying"
    central_weights: dict[str, float]
    covariates: list[dict[str, Any]]
    effects: dict[str, dict[str, list[float]]]
    shrinkage: float

    @property
    def needed_models(self) -> tuple[str, ...]:
        return tuple(m for m, weight in self.weights.items() if weight or self.central_weights[m])

    @property
    def needed_attributes(self) -> tuple[str, ...]:
        return tuple(each.name for each in self._covariates)

    @property
    def known_levels(self) -> dict[str, list[str]]:
        """Of each attribute that is not numeric."""
        return {each.name: each.levels for each in self._covariates if each.levels}

    def weights_at(self, data: Dataset) -> Floats:
        """Rows x models, in the order of `weights`. It reads only the data's `attributes`."""
        effects, is_known = np.zeros((data.n_rows, len(self.weights))), np.zeros(data.n_rows, bool)
        for covariate in self._covariates:
            places = covariate.places(data)
            effects += places @ self._effects(covariate)
            is_known |= places.sum(axis=1) > 0
        return np.where(is_known[:, None], self._tilted(effects), list(self.weights.values()))

    def rows_outside(self, data: Dataset) -> dict[str, int]:
        """By attribute, the rows with weight that lie outside the range or levels that it saw."""
        counted = data.mass > 0
        return {each.name: int(each.is_outside(data)[counted].sum()) for each in self._covariates}

    def curves(self) -> dict[str, WeightCurves]:
        """The weights against each covariate, with the others at their average effect."""
        return {
            each.name: WeightCurves(
                each.knots is not None,
                [*(each.knots or each.levels or ()), *[None] * each.has_missing],
                dict(zip(self.weights, self._tilted(self._effects(each)).T.tolist(), strict=True)),
            )
            for each in self._covariates
        }

    def combine(self, data: Dataset) -> Forecast:
        self.require_parts(data)
        return pool_rows(data, row_shares(data, [*self.weights], self.weights_at(data)))

    @property
    def takes_missing(self) -> bool:
        return True

    @property
    def _covariates(self) -> list[Covariate]:
        return [Covariate(**fields) for fields in self.covariates]

    def _effects(self, covariate: Covariate) -> Floats:
        return np.array([self.effects[covariate.name][model] for model in self.weights]).T

    def _tilted(self, effects: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            centre = np.log([self.central_weights[model] for model in self.weights])
        return np.asarray(scipy.special.softmax(centre + effects, axis=1))
