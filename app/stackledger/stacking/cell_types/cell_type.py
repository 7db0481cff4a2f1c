"""What a kind of cell has to provide."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices, Mask

# Squares of this, summed over any admitted number of rows, stay finite.
MAX_MAGNITUDE = 1e100


def _unchanged(values: Floats) -> Floats:
    return values


@dataclass(frozen=True)
class CellType(ABC):
    """A class is a `kind` of forecast, and each instance a `scale` on which it can be written."""

    kind: ClassVar[str]
    working_scale: ClassVar[str]
    """The one that the mathematics works on."""
    is_log: ClassVar[bool]
    """Whether working values are logs: they add up over records, and a shift changes nothing."""
    needs_outcomes: ClassVar[bool]
    reduced_scale: ClassVar[str]
    """For cells of several numbers: the scale of what `reduce` gives."""
    has_parts: ClassVar[bool] = False
    part_noun: ClassVar[str] = "part"
    reduces_by_outcome: ClassVar[bool] = False
    is_mixed: ClassVar[bool] = False
    """Whether a pool of these cells is a `Mixture`, and no cell itself."""

    scale: str
    label: str
    validity: str
    """What `bounds` and `impossible` allow, in words."""
    bounds: tuple[float, float] = (-MAX_MAGNITUDE, MAX_MAGNITUDE)
    impossible: float = math.nan
    """The cell of a model that rules the outcome out."""
    to_working: Callable[[Floats], Floats] = _unchanged
    from_working: Callable[[Floats], Floats] = _unchanged

    @abstractmethod
    def pool(self, lines: Floats, weights: Floats) -> Floats:
        """The linear pool of working values, (parts x) models x rows. It may overwrite `lines`."""

    @abstractmethod
    def reference(self, values: Floats, y: Floats) -> Floats:
        """For each row, what its working values are measured from."""

    def reduce(self, forecasts: Floats, y: Floats, parts: Sequence[str] = ()) -> Floats:
        """One number for each cell. The last axes are the rows, and then any parts."""
        return forecasts

    def signature(self, columns: dict[str, Floats], y: Floats) -> dict[str, Floats]:
        """The columns by which the guard recognises a row, from those of the models."""
        return {model: self.reduce(column, y) for model, column in columns.items()}

    def check(
        self,
        values: Floats,
        models: Sequence[str],
        locate: Callable[[int], str],
        parts: Sequence[str] = (),
    ) -> None:
        """NaN, a missing cell, passes here: where it is not allowed, reading has refused it."""
        if parts and np.isnan(values.sum()):
            self._require_whole_cells(values, models, locate, parts)
        low, high = self.bounds
        if np.fmin.reduce(values, axis=None) >= low and np.fmax.reduce(values, axis=None) <= high:
            return
        outside = ((values < low) | (values > high)) & (values != self.impossible)
        if outside.any():
            row, column, *part = map(int, np.unravel_index(outside.argmax(), values.shape))
            cell = values[row, column, *part]
            within = f", {self.part_noun} {parts[part[0]]!r}" if parts else ""
            found = "negative" if cell < 0 <= low else "too large"
            raise InvalidInputError(
                f"{locate(row)}, column {models[column]!r}{within} is "
                f"{f'{cell:+}' if math.isinf(cell) else found}. {self.validity}",
                row=row + 1,
                column=models[column],
            )

    def impossible_rows(self, values: Floats) -> Indices:
        """Those that every model rules out."""
        if math.isnan(self.impossible):
            return np.arange(0)

        def allow_nothing(cells: Floats) -> Mask:
            return np.asarray((cells == self.impossible) | np.isnan(cells))

        suspects = np.flatnonzero(allow_nothing(values[:, 0]))
        for column in values.T[1:]:
            suspects = suspects[allow_nothing(column[suspects])]
        return np.asarray(suspects[~np.isnan(values[suspects]).all(axis=1)])

    def require_shape(self, values: Floats, parts: Sequence[str]) -> None:
        """Refuse cells that do not have the parts of this kind."""
        return

    def gaps(self, absent: Mask) -> Mask:
        """Of the numbers that are `absent`, those that their cells cannot do without."""
        return absent & ~absent.all(axis=-1, keepdims=True)

    def refusal(
        self, at: Mask, models: Sequence[str], locate: Callable[[int], str], part: str, fault: str
    ) -> InvalidInputError:
        """For the first cell that is marked in `at`, rows x models."""
        row, column = divmod(int(at.argmax()), len(models))
        return InvalidInputError(
            f"{locate(row)}, column {models[column]!r}, {self.part_noun} {part!r} {fault}",
            row=row + 1,
            column=models[column],
        )

    def _require_whole_cells(
        self,
        values: Floats,
        models: Sequence[str],
        locate: Callable[[int], str],
        parts: Sequence[str],
    ) -> None:
        gaps = self.gaps(np.isnan(values))
        if (cells := np.asarray(gaps.any(axis=2))).any():
            part = parts[int(gaps[np.unravel_index(cells.argmax(), cells.shape)].argmax())]
            fault = "is missing, though the cell has other numbers. Give it, or none of them."
            raise self.refusal(cells, models, locate, part, fault)
