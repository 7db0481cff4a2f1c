"""Where rows lie on a covariate: between two of its knots, or at one of its levels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices, Mask, as_floats
from stackledger.stacking.cell_types.cell_type import MAX_MAGNITUDE
from stackledger.stacking.dataset import Dataset, Labels

MOST_LEVELS = 1000
# Closer together in the tails, where a skewed covariate covers most of its range.
KNOT_SHARES = (1 - np.cos(np.linspace(0, np.pi, 33))) / 2


@dataclass(frozen=True)
class Covariate:
    """Its places are the `knots` of a number, or the `levels` of a label.

    Where the fit saw a missing number, that has one more place, after the knots.
    """

    name: str
    knots: list[float] | None = None
    levels: list[str] | None = None
    has_missing: bool = False

    @classmethod
    def seen_in(cls, data: Dataset, name: str) -> Self:
        """Every row of `data` must have weight."""
        column = _column(data, name)
        if isinstance(column, Labels):
            if (count := len(np.unique(column.codes))) > MOST_LEVELS:
                raise InvalidInputError(
                    f"Column {name!r} has {count:,} levels, and a covariate may have "
                    f"{MOST_LEVELS:,}. Merge levels, or make every cell of it a number."
                )
            return cls(name, levels=sorted(column.rows_by_name()))
        known = ~np.isnan(column)
        knots = np.unique(column[known])
        if len(knots) > len(KNOT_SHARES):
            mass = data.mass[known]
            inner = np.quantile(column[known], KNOT_SHARES, weights=mass, method="inverted_cdf")
            knots = np.unique([knots[0], *inner, knots[-1]])
        return cls(name, knots=knots.tolist(), has_missing=not known.all())

    @property
    def n_places(self) -> int:
        return len(self.knots or self.levels or ()) + self.has_missing

    def places(self, data: Dataset) -> Any:
        """Sparse, rows x places. A row sums to 1, or to 0 where the fit knows nothing of it."""
        first, share = self._positions(data)
        rows = np.flatnonzero(first >= 0)
        between = rows[share[rows] > 0]
        cells = np.append(rows, between), np.append(first[rows], first[between] + 1)
        shares = np.append(1 - share[rows], share[between])
        return scipy.sparse.csr_array((shares, cells), shape=(data.n_rows, self.n_places))

    def is_outside(self, data: Dataset) -> Mask:
        """Beyond the knots, or at a level or a missing number that the fit never saw."""
        outside: Mask = self._positions(data)[0] < 0
        if self.knots:
            column = _column(data, self.name)
            outside |= (column < self.knots[0]) | (column > self.knots[-1])
        return outside

    def _positions(self, data: Dataset) -> tuple[Indices, Floats]:
        """Each row's place, -1 for none, and how far it is toward the next."""
        column = _column(data, self.name)
        if isinstance(column, Labels) != (self.knots is None):
            wanted = "labels" if self.knots is None else "numbers"
            raise InvalidInputError(f"The fit knows {self.name!r} as {wanted}. Give it {wanted}.")
        if self.knots is None:
            place = {level: index for index, level in enumerate(self.levels or ())}
            codes, code_of_row = np.unique(column.codes, return_inverse=True)
            found = [place.get(str(column.names[int(code)]), -1) for code in codes]
            return np.array(found, dtype=np.intp)[code_of_row], np.zeros(data.n_rows)
        count, known = len(self.knots), ~np.isnan(column)
        position = np.where(known | (not self.has_missing), -1.0, count)
        if count:
            position[known] = np.interp(column[known], self.knots, np.arange(count))
        return position.astype(np.intp), position % 1


def _column(data: Dataset, name: str) -> Any:
    if (column := data.attributes.get(name)) is None:
        raise InvalidInputError(f"The weights vary with {name!r}. Give the rows that attribute.")
    if isinstance(column, Labels):
        return column
    numbers = as_floats(column, f"The covariate {name!r}")
    if (np.abs(numbers) > MAX_MAGNITUDE).any():
        raise InvalidInputError(
            f"The covariate {name!r} must be finite and within 1e100. Rescale it, or leave such "
            "cells missing."
        )
    return numbers
