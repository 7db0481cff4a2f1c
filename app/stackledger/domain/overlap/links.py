"""Which rows of one matrix are the same units as which rows of another."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Indices, Mask


@dataclass(frozen=True)
class Links:
    """Rows that carry the same unit number are the same unit. A row may be listed twice."""

    rows: Indices
    units: Indices
    other_rows: Indices
    other_units: Indices

    @classmethod
    def row_for_row(cls, n_rows: int) -> "Links":
        rows = np.arange(n_rows)
        return cls(rows, rows, rows, rows)

    @classmethod
    def all_to_all(cls, n_rows: int, n_other_rows: int) -> "Links":
        rows, other_rows = np.arange(n_rows), np.arange(n_other_rows)
        return cls(rows, np.zeros_like(rows), other_rows, np.zeros_like(other_rows))

    @classmethod
    def of_equal(
        cls, keys: np.ndarray, rows: Indices, other_keys: np.ndarray, other_rows: Indices
    ) -> "Links | None":
        """Among these rows. Units go by first appearance, which deflates well in one order."""
        distinct, first, kinds = np.unique(keys[rows], return_index=True, return_inverse=True)
        other_kinds = np.searchsorted(distinct, other_keys[other_rows]).clip(max=len(distinct) - 1)
        there = distinct[other_kinds] == other_keys[other_rows]
        if not there.any():
            return None
        here = np.bincount(other_kinds[there], minlength=len(distinct))[kinds] > 0
        return cls(rows[here], first[kinds[here]], other_rows[there], first[other_kinds[there]])

    @classmethod
    def joined(cls, parts: Sequence["Links"]) -> "Links":
        starts = np.cumsum([0, *(part._n_numbers for part in parts[:-1])])
        numbered = list(zip(parts, starts, strict=True))
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.units + start for part, start in numbered]),
            np.concatenate([part.other_rows for part in parts]),
            np.concatenate([part.other_units + start for part, start in numbered]),
        )

    @property
    def _n_numbers(self) -> int:
        return int(max(self.units.max(), self.other_units.max())) + 1

    @property
    def n_rows(self) -> int:
        return int(np.count_nonzero(np.bincount(self.rows)))

    @property
    def other_side(self) -> tuple[Indices, Indices]:
        return self.other_rows, self.other_units

    def flipped(self) -> "Links":
        return Links(*self.other_side, self.rows, self.units)

    def spread(self, subject_of_row: Indices) -> "Links":
        """From links of subjects to links of their observation rows."""
        unit_of_subject = np.full(subject_of_row.max() + 1, -1)
        unit_of_subject[self.rows] = self.units
        units = unit_of_subject[subject_of_row]
        rows = np.flatnonzero(units >= 0)
        return Links(rows, units[rows], *self.other_side)

    def carry(self, other_marked: Mask, n_rows: int) -> Mask:
        """The rows here that are the same units as the marked rows there."""
        marked_units = np.zeros(self._n_numbers, dtype=bool)
        marked_units[self.other_units[other_marked[self.other_rows]]] = True
        marked = np.zeros(n_rows, dtype=bool)
        marked[self.rows[marked_units[self.units]]] = True
        return marked

    def to_bytes(self) -> bytes:
        """Little-endian int32 differences, deflated: runs of rows take almost no room."""
        numbers = np.r_[len(self.rows), self.rows, self.units, self.other_rows, self.other_units]
        return zlib.compress(np.diff(numbers, prepend=0).astype("<i4").data, 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Links":
        numbers = np.frombuffer(zlib.decompress(data), "<i4").cumsum(dtype=np.intp)
        here, there = np.split(numbers[1:], [2 * numbers[0]])
        return cls(*np.split(here, 2), *np.split(there, 2))
