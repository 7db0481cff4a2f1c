"""What a caller hands over: files, options and limits."""

from dataclasses import dataclass
from typing import BinaryIO, Literal

from stackledger.errors import LimitExceededError
from stackledger.schemas.common import Unit
from stackledger.stacking.cell_types import CELL_TYPES

MAX_OTHER_COLUMNS = 1000
MAX_COLUMNS_OF_PARTS = 200_000


@dataclass(frozen=True)
class Source:
    """An uploaded file. It must be seekable; its format is told from its content."""

    name: str
    file: BinaryIO


@dataclass(frozen=True)
class ReadOptions:
    """What the files cannot say for themselves. docs/file-formats.md describes each field."""

    unit: Unit
    scale: str
    scheme: str | None = None
    reduce: str | None = None
    missing: str | None = None
    subject_column: str | None = None
    observation_column: tuple[str, ...] = ()
    cohort_column: str | None = None
    origin_column: str | None = None
    target_column: str | None = None
    y_column: str | None = None
    weight_column: str | None = None
    classes: tuple[str, ...] = ()
    levels: tuple[float, ...] = ()
    models: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    offsets: tuple[str, ...] = ()
    layout: Literal["wide", "long"] | None = None
    model_column: str | None = None
    part_column: str | None = None
    value_column: str | None = None
    combine: Literal["join", "append"] | None = None
    model_names: tuple[str, ...] = ()
    sheet: str | None = None
    table: tuple[int, ...] = ()
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    header_line: int | None = None
    footer_rows: int | None = None
    record_counts: str | None = None

    @property
    def has_parts(self) -> bool:
        return CELL_TYPES[self.scale].has_parts

    @property
    def has_classes(self) -> bool:
        """Then the outcomes are their names."""
        return self.scale == "probabilities"

    @property
    def may_lack_cells(self) -> bool:
        return self.missing is not None or self.scale == "draws"


@dataclass(frozen=True)
class ReadLimits:
    max_cells: int
    max_models: int
    max_decompressed_bytes: int
    counts_parts: bool = False
    """Whether a column is still only a part of a model's cell."""

    def check_cells(self, name: str, cells: int) -> None:
        self._check("max_cells", name, cells, "cells", "Send fewer rows or models.")

    def check_models(self, name: str, models: int) -> None:
        if not self.counts_parts:
            advice = "Send fewer; rows are units and columns are models."
            self._check("max_models", name, models, "models", advice)
        elif models > MAX_COLUMNS_OF_PARTS:
            raise LimitExceededError(
                f"{name} is past the limit of {MAX_COLUMNS_OF_PARTS:,} numbers for one row, over "
                "all models. Send fewer models, or thin the draws."
            )

    def check_width(self, name: str, columns: int) -> None:
        """Stops a very wide file before any work is done for each column."""
        self.check_models(name, columns - MAX_OTHER_COLUMNS)

    def check_decompressed(self, name: str, size: int) -> None:
        advice = "Leave out the rows and columns that the matrix does not need."
        self._check("max_decompressed_bytes", name, size, "bytes when unpacked", advice)

    def _check(self, limit: str, name: str, count: int, noun: str, advice: str) -> None:
        if count > (most := getattr(self, limit)):
            cause = f"{name} is past the limit of {most:,} {noun} (STACKLEDGER_{limit.upper()})."
            raise LimitExceededError(f"{cause} {advice}", limit=limit)
