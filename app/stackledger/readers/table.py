"""What a caller gets back: the matrix, and a report that holds none of its values."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from stackledger.readers.wording import quoted
from stackledger.schemas.columns import FILE_OPTIONS
from stackledger.stacking.arrays import Indices
from stackledger.stacking.dataset import Dataset

MAX_LISTED_LINES = 20


@dataclass
class FileReading:
    """How one file was read. Lines count from 1, and only the first skipped ones are listed."""

    name: str
    format: str
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    table: int | None = None
    method: str | None = None
    header_line: int | None = None
    skipped_lines: list[int] = field(default_factory=list)
    n_skipped_lines: int = 0

    def skip(self, line: int) -> None:
        self.n_skipped_lines += 1
        if len(self.skipped_lines) < MAX_LISTED_LINES:
            self.skipped_lines = sorted([*self.skipped_lines, line])


@dataclass(frozen=True)
class Reading:
    """How an upload was read. A column with no name in the header is given as ""."""

    files: list[FileReading]
    layout: Literal["wide", "long"]
    columns: dict[str, str]
    """The name of the column that has each role, by the option for that role."""
    models: list[str]
    attributes: list[str]
    ignored: list[str]
    notes: list[str] = field(default_factory=list)
    combine: Literal["join", "append", "append_and_join"] | None = None

    def without(self, differing: list[str]) -> "Reading":
        notes = [f"Column {quoted(n)} differs between models and is left out." for n in differing]
        return replace(self, ignored=self.ignored + differing, notes=self.notes + notes)

    def as_json(self) -> dict[str, Any]:
        report = dict.fromkeys(FILE_OPTIONS.values()) | self.columns | asdict(self)
        del report["columns"]
        return report


@dataclass(frozen=True, eq=False)
class Table(Dataset):
    """A matrix as it was read, and where it came from.

    `locate` turns a row index into words such as "line 7 of stacking.csv". `row_numbers` says that
    the ids of the target unit are whole numbers from a column without a name.
    """

    report: Reading
    locate: Callable[[int], str]
    row_numbers: bool = False

    def take_rows(self, rows: Indices) -> Self:
        locate = self.locate
        return replace(super().take_rows(rows), locate=lambda row: locate(int(rows[row])))


def merge_readings(readings: Sequence[Reading]) -> Reading:
    """One report for tables that are put together; the first to have a column gives its name."""

    def every(name: str) -> list[str]:
        return list(dict.fromkeys(item for r in readings for item in getattr(r, name)))

    return Reading(
        files=[file for reading in readings for file in reading.files],
        layout="long" if any(reading.layout == "long" for reading in readings) else "wide",
        columns={k: v for reading in reversed(readings) for k, v in reading.columns.items()},
        models=every("models"),
        attributes=every("attributes"),
        ignored=every("ignored"),
        notes=every("notes"),
    )
