"""One matrix's part in a comparison of rows, and how fine its values are."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from stackledger.domain.overlap.precision import resolution
from stackledger.domain.overlap.signature import Signature
from stackledger.stacking.arrays import Floats, Indices, Mask

_FEW_ROWS = 200
_ROWS_FOR_DIGITS = 64
_FINEST_ROUNDING = 1e-6
FLOAT32 = 0.01
"""The share of its slack by which single precision can move a row."""


@dataclass(frozen=True)
class Side:
    SAMPLE: ClassVar[int] = 2000

    signature: Signature
    block: Floats
    slack: Floats
    rows: Indices

    @classmethod
    def of(cls, signature: Signature, names: list[str]) -> "Side":
        block = signature.block(names)
        return cls(signature, block, signature.slack(block), np.arange(len(block)))

    def only(self, positions: Indices) -> "Side":
        return Side(
            self.signature, self.block[positions], self.slack[positions], self.rows[positions]
        )

    def without(self, positions: Indices) -> "Side":
        return self.only(np.delete(np.arange(len(self.rows)), positions))

    @cached_property
    def _steps(self) -> Floats:
        """How finely each cell of the first rows is given, as a share of its row's slack."""
        steps = resolution(self.block[:_ROWS_FOR_DIGITS], is_log=self.signature.is_log)
        return steps / self.slack[:_ROWS_FOR_DIGITS, None]

    @property
    def are_precise(self) -> Mask:
        """Whether each of the first rows is given to about six digits or more."""
        precise: Mask = self._steps.min(axis=1) <= 2
        return precise

    @property
    def is_precise(self) -> bool:
        return bool(self.are_precise.mean() > 0.5)

    @property
    def rounding(self) -> float:
        """The share of its slack by which a row has been moved, at most, in being written down."""
        with np.errstate(over="ignore"):
            head = self.block[:_ROWS_FOR_DIGITS]
            is_float32 = np.array_equal(head, head.astype(np.float32))
        is_rounded = np.median(self._steps.min(axis=1)) > _FINEST_ROUNDING
        return 1.0 if is_rounded else FLOAT32 if is_float32 else 0.0

    def is_continuous(self, n_pooled: int) -> bool:
        """Models on a few rating factors give long numbers that recur, in a column at least."""
        if not self.signature.has_levels:
            return True
        if n_pooled < _FEW_ROWS:
            # Too few rows for whole twins to be expected, so any such number is a warning.
            ordered = np.sort(self.block, axis=0)
            recurring = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
            if (
                resolution(recurring, is_log=self.signature.is_log) < 1e-8 * np.abs(recurring)
            ).any():
                return False
        n_continuous = np.count_nonzero(variety(self.block[: self.SAMPLE]) > 0.98)
        return bool(n_continuous >= min(2, self.block.shape[1]))


def variety(block: Floats) -> Floats:
    """Per column, the share of distinct values."""
    ordered = np.sort(block, axis=0)
    shares: Floats = (1 + (ordered[1:] != ordered[:-1]).sum(axis=0)) / len(block)
    return shares
