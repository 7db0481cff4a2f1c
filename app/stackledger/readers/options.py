"""What a caller hands over: files, options and limits."""

from dataclasses import dataclass
from typing import BinaryIO, Literal

from stackledger.errors import LimitExceededError
from stackledger.schemas.common import Unit
from stackledger.stacking.cell_types import CELL_TYPES

MAX_OTHER_COLUMNS = 1000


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
    subject_column: str | None = None
    observation_column: tuple[str, ...] = ()
    cohort_column: str | None = None
    origin_column: str | None = None
    target_column: str | None = None
    y_column: str | None = None
    weight_column: str | None = None
    classes: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    offsets: tuple[str, ...] = ()
    layout: Literal["wide", "long"] | None = None
    model_column: str | None = None
    class_column: str | None = None
    value_column: str | None = None
    combine: Literal["join", "append"] | None = None
    model_names: tuple[str, ...] = ()
    sheet: str | None = None
    table: int | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    header_line: int | None = None
    footer_rows: int | None = None
    record_counts: str | None = None

    @property
    def has_classes(self) -> bool:
        """Then a cell has a number for each, and the outcomes are their names."""
        return CELL_TYPES[self.scale].has_parts


@dataclass(frozen=True)
class ReadLimits:
    max_cells: int
    max_models: int
    max_decompressed_bytes: int

    def check_cells(self, name: str, cells: int) -> None:
        self._check("max_cells", name, cells, "cells", "Send fewer rows or models.")

    def check_models(self, name: str, models: int) -> None:
        advice = "Send fewer; rows are units and columns are models."
        self._check("max_models", name, models, "models", advice)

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
