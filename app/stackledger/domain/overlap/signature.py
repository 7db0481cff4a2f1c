"""Values as the comparison sees them, with how far rounding may have moved each row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stackledger.domain.matrices.gaps import imputed, marked
from stackledger.domain.matrices.preparation import sum_by_code
from stackledger.domain.overlap.agreement import Summaries, summarise_rows
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.cell_types import CELL_TYPES
from stackledger.stacking.cell_types.cell_type import CellType
from stackledger.stacking.cell_types.predictions import OUTCOME

N_ANCHORS = 6
# Six significant digits move a value by up to 5e-6 of itself, and float32 adds a little.
ROUNDING = 5.2e-6
# Stands for -inf, and for all that is as good as that, so that distances stay defined.
FLOOR = -1e30
_SLACK_SAMPLE = 1000
_CELLS_PER_BLOCK = 2**17


@dataclass(frozen=True)
class Signature:
    columns: dict[str, Floats]
    cell_type: CellType
    has_levels: bool = True
    """False for the trace of an erased matrix, which keeps only differences within a row."""
    known_slack: Floats | None = None
    y: Floats | None = None
    with_gaps: Dataset | None = None
    """Where `columns` only mark the cells that are missing."""

    @classmethod
    def of(cls, content: Dataset) -> "Signature":
        reduced = content.reduced()
        whole = marked(reduced)
        cells, columns = whole.cell_type, dict(zip(whole.models, whole.values.T, strict=True))
        with_gaps = None if whole is reduced else reduced
        return cls(cells.signature(columns, whole.outcomes), cells, y=whole.y, with_gaps=with_gaps)

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def is_log(self) -> bool:
        return self.cell_type.is_log

    def block(self, names: Sequence[str], rows: slice | Indices = slice(None)) -> Floats:
        """Rows x names, column-major, on the working scale."""
        return self.cell_type.to_working(np.array([self.columns[name][rows] for name in names]).T)

    def slack(self, block: Floats) -> Floats:
        """Per row, the most that rounding can have moved a difference of two of its cells."""
        if self.known_slack is not None:
            return self.known_slack
        size = np.abs(block)
        size[size >= -FLOOR] = 0.0
        # A relative error in a density is an absolute error in its log.
        slack: Floats = 2 * ROUNDING * size.max(axis=1, initial=1.0 if self.is_log else 1e-30)
        return slack

    def summarise_rows(self) -> Summaries:
        """In blocks, so that no copy of a large matrix is made."""
        if self.with_gaps is not None:
            return Signature.of(imputed(self.with_gaps)).summarise_rows()
        models = [name for name in self.columns if name != OUTCOME]
        step = _CELLS_PER_BLOCK // len(models) + 1
        blocks = (slice(start, start + step) for start in range(0, self.n_rows, step))
        return np.concatenate(
            [
                summarise_rows(
                    self.block(models, rows),
                    None if self.y is None else self.y[rows],
                    is_prediction=not self.is_log,
                    has_levels=self.has_levels,
                )
                for rows in blocks
            ]
        )

    def summed(self, subject_of_row: Indices) -> "Signature":
        values = self.block(list(self.columns))
        return Signature(
            dict(zip(self.columns, sum_by_code(values, subject_of_row).T, strict=True)),
            CELL_TYPES[self.cell_type.working_scale],
            self.has_levels,
            np.bincount(subject_of_row, weights=self.slack(values)).astype(np.float64),
        )


def usual_slack(slack: NDArray[np.floating]) -> float:
    """Enough for nine rows in ten."""
    sample = np.sort(slack[:: len(slack) // _SLACK_SAMPLE + 1])
    return float(sample[len(sample) * 9 // 10])


def anchors_of(names: Sequence[str]) -> list[str]:
    """A few columns that two matrices pick alike, whatever their order."""
    return sorted(names)[:N_ANCHORS]


def points_of(block: Floats, *, centred: bool) -> Floats:
    """Centred rows have their largest cell taken off, which undoes any constant added to them."""
    if centred:
        block = block - np.maximum(block.max(axis=1, keepdims=True), FLOOR)
    return np.clip(block, FLOOR, -FLOOR)
