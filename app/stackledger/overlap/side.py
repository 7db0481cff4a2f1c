"""One matrix's part in a comparison of rows, and how fine its values are."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.matrices.scales import Floats
from stackledger.overlap.links import Indices
from stackledger.overlap.precision import resolution
from stackledger.overlap.sheet import Sheet

_FEW_ROWS = 200
_ROWS_FOR_DIGITS = 64


@dataclass(frozen=True)
class Side:
    SAMPLE: ClassVar[int] = 2000

    sheet: Sheet
    block: Floats
    slack: Floats
    rows: Indices

    @classmethod
    def of(cls, sheet: Sheet, names: list[str]) -> "Side":
        block = sheet.block(names)
        return cls(sheet, block, sheet.slack(block), np.arange(len(block)))

    def only(self, positions: Indices) -> "Side":
        return Side(self.sheet, self.block[positions], self.slack[positions], self.rows[positions])

    def without(self, positions: Indices) -> "Side":
        return self.only(np.delete(np.arange(len(self.rows)), positions))

    @property
    def is_precise(self) -> bool:
        """Whether its rows are mostly given to about six digits or more."""
        steps = resolution(self.block[:_ROWS_FOR_DIGITS], is_log=self.sheet.is_log).min(axis=1)
        return bool(np.median(steps / self.slack[:_ROWS_FOR_DIGITS]) <= 2)

    def is_continuous(self, n_pooled: int) -> bool:
        """Models on a few rating factors give long numbers that recur, in a column at least."""
        if not self.sheet.has_levels:
            return True
        if n_pooled < _FEW_ROWS:
            # Too few rows for whole twins to be expected, so any such number is a warning.
            ordered = np.sort(self.block, axis=0)
            recurring = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
            if (resolution(recurring, is_log=self.sheet.is_log) < 1e-8 * np.abs(recurring)).any():
                return False
        n_continuous = np.count_nonzero(variety(self.block[: self.SAMPLE]) > 0.98)
        return bool(n_continuous >= min(2, self.block.shape[1]))


def variety(block: Floats) -> Floats:
    """Per column, the share of distinct values."""
    ordered = np.sort(block, axis=0)
    shares: Floats = (1 + (ordered[1:] != ordered[:-1]).sum(axis=0)) / len(block)
    return shares
