"""Cells that are whole distributions. Weights mix them, and the mixture is no single cell."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats, Forecast, Indices
from stackledger.stacking.cell_types.predictions import Predictions
from stackledger.stacking.parallel import parallel_map, spans

BLOCK_NUMBERS = 2**16


class Distributions(Predictions):
    """`cells` are rows x components x parts, and `shares` rows x components. The cell of a
    component with no share may be missing."""

    has_parts, reduced_scale, is_mixed = True, "prediction", True

    def pool(self, lines: Floats, weights: Floats) -> Floats:
        raise TypeError("Distributions pool into a `Mixture`.")

    @abstractmethod
    def ranks(self, cells: Floats, shares: Floats, x: Floats) -> Floats:
        """Rows x 2: the mixture's probability below each row's `x`, and at or below it."""

    @abstractmethod
    def quantiles(self, cells: Floats, shares: Floats, levels: Floats) -> Floats:
        """Rows x levels."""

    def resolution(self, cells: Floats, shares: Floats) -> Floats:
        """For each row, the probability within which the mixture cannot place an outcome."""
        return np.zeros(len(cells))

    @abstractmethod
    def summary(self, cells: Floats, shares: Floats) -> Floats:
        """Rows x parts: the one cell that is most like the mixture."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """`values` is the whole matrix, not a copy. `shares` is rows x `columns`, and sums to 1."""

    cell_type: Distributions
    values: Floats
    columns: Indices
    shares: Floats

    @classmethod
    def of(cls, cell_type: Distributions, forecast: Forecast) -> "Mixture":
        """One model's cells, rows x parts, are a mixture of one."""
        if isinstance(forecast, Mixture):
            return forecast
        return cls(cell_type, forecast[:, None], np.arange(1), np.ones((len(forecast), 1)))

    def by_blocks(self, work: Callable[[Floats, Floats, slice], Floats]) -> Floats:
        """Join the results of `work(cells, shares, rows)` on a few rows at a time."""

        def on_block(rows: slice) -> Floats:
            cells = np.ascontiguousarray(self.values[rows][:, self.columns])
            return work(cells, self.shares[rows], rows)

        width = len(self.columns) * max(len(self.columns), self.values.shape[2])
        blocks = spans(len(self.values), BLOCK_NUMBERS // width)
        return np.concatenate(parallel_map(on_block, blocks))

    def ranks(self, x: Floats) -> Floats:
        """Rows x 2: the probability below each row's `x`, and at or below it."""
        ranks = self.by_blocks(lambda c, shares, rows: self.cell_type.ranks(c, shares, x[rows]))
        return ranks.clip(0, 1)

    def quantiles(self, levels: Sequence[float] | Floats) -> Floats:
        """Rows x levels."""
        asked = np.asarray(levels, dtype=np.float64)
        return self.by_blocks(lambda c, shares, _: self.cell_type.quantiles(c, shares, asked))

    def summary(self) -> Floats:
        """In the shape of one model's cells: the mean and sd, or evenly spaced draws."""
        return self.by_blocks(lambda cells, shares, _: self.cell_type.summary(cells, shares))
