"""What a caller hands over: files, options and limits."""

from dataclasses import dataclass
from typing import BinaryIO, Literal

from stackledger.errors import LimitExceededError
from stackledger.schemas.common import Unit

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
    models: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    offsets: tuple[str, ...] = ()
    layout: Literal["wide", "long"] | None = None
    model_column: str | None = None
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


@dataclass(frozen=True)
class ReadLimits:
    max_cells: int
    max_models: int
    max_decompressed_bytes: int

    def check_cells(self, name: str, cells: int) -> None:
        if cells > self.max_cells:
            raise LimitExceededError(
                f"{name} takes the matrix past the limit of {self.max_cells:,} cells. "
                "Send fewer rows or models.",
                limit="max_cells",
            )

    def check_models(self, name: str, models: int) -> None:
        if models > self.max_models:
            raise LimitExceededError(
                f"{name} takes the matrix past the limit of {self.max_models:,} models. "
                "Send fewer; rows are units and columns are models.",
                limit="max_models",
            )

    def check_width(self, name: str, columns: int) -> None:
        """Stops a very wide file before any work is done for each column."""
        self.check_models(name, columns - MAX_OTHER_COLUMNS)

    def check_decompressed(self, name: str, size: int) -> None:
        if size > self.max_decompressed_bytes:
            raise LimitExceededError(
                f"{name} unpacks to more than the limit of {self.max_decompressed_bytes:,} "
                "bytes. Leave out the rows and columns that the matrix does not need.",
                limit="max_decompressed_bytes",
            )
