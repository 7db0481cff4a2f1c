"""An upload as it was read, from JSON or from files, before it is checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from stackledger.domain.matrices.declaration import MatrixUpload
from stackledger.domain.matrices.inference import Inferred
from stackledger.domain.matrices.json_arrays import read_cells, read_column, read_labels
from stackledger.domain.matrices.labels import Ids, spell_ids
from stackledger.errors import InvalidInputError
from stackledger.readers import ReadLimits, ReadOptions, Source, counts_rows, read_matrix
from stackledger.schemas.columns import FILE_OPTIONS, ID_COLUMNS, IdColumn
from stackledger.schemas.common import id_column_of
from stackledger.settings import Settings
from stackledger.stacking import CELL_TYPES
from stackledger.stacking.dataset import Dataset, as_columns


@dataclass(frozen=True)
class Draft:
    content: Dataset
    reading: dict[str, Any]
    locate: Callable[[int], str]
    """A row's place in what the caller sent."""
    trained_on: pl.Series | None = None
    row_numbers: IdColumn | None = None
    """The column that holds R's or pandas's numbers for the rows."""
    undeclared_attributes: tuple[str, ...] = ()
    inferred: Inferred = field(default_factory=dict)

    @cached_property
    def named_ids(self) -> list[IdColumn]:
        """Without row numbers that have no gap. Any table has those, so they name nothing."""
        ids = self.content.ids
        return [
            name
            for name, column in ids.items()
            if name != self.row_numbers or name in self.inferred or not counts_rows(column)
        ]

    @cached_property
    def spelled_ids(self) -> Ids:
        return spell_ids(self.content.ids)

    @property
    def has_gaps_in_row_numbers(self) -> bool:
        return self.row_numbers in self.named_ids and self.row_numbers not in self.inferred

    def with_ids(self, ids: dict[Any, Any], *notes: str) -> "Draft":
        reading = self.reading | {"notes": [*self.reading["notes"], *notes]}
        return replace(self, content=self.content.with_columns(ids), reading=reading)


def draft_from_json(upload: MatrixUpload, settings: Settings) -> Draft:
    n_rows = len(upload.values)
    if not upload.models:
        raise InvalidInputError("models is empty. Name at least one model.")
    require_size(n_rows, len(upload.models), settings)
    cell_type, has_missing = CELL_TYPES[upload.sent_scale], upload.missing is not None
    has_classes = upload.scale == "probabilities"
    values = read_cells("values", upload.values, upload.models, cell_type, nullable=has_missing)
    _limits(settings).check_cells("The request", values.size)
    columns: dict[str, Any] = {}
    sent = {role: getattr(upload, role) for role in FILE_OPTIONS}
    sent |= as_columns("attributes", upload.attributes) | as_columns("offsets", upload.offsets)
    for role, cells in sent.items():
        if cells is None:
            continue
        if role in ID_COLUMNS or role.startswith("attributes.") or (role == "y" and has_classes):
            columns[role] = read_labels(role, cells, n_rows, are_ids=role in ID_COLUMNS)
        else:
            columns[role] = read_column(role, cells, n_rows)
    content = Dataset(
        upload.models, values, scale=upload.sent_scale, columns=columns, has_missing=has_missing
    )
    reading = {"files": [], "models": upload.models, "attributes": list(upload.attributes)}
    trained_on = _listed_ids(upload.trained_on)
    return Draft(content, reading | {"notes": []}, lambda row: f"row {row + 1}", trained_on)


def draft_from_files(
    sources: Sequence[Source],
    options: ReadOptions,
    trained_on: list[str] | None,
    settings: Settings,
) -> Draft:
    table = read_matrix(sources, options, _limits(settings))
    declared = {name.casefold() for name in options.attributes}
    return Draft(
        table,
        table.report.as_json(),
        table.locate,
        _listed_ids(trained_on),
        id_column_of(options.unit) if table.row_numbers else None,
        tuple(name for name in table.attributes if name.casefold() not in declared),
    )


def _listed_ids(ids: list[Any] | None) -> pl.Series | None:
    return None if ids is None else read_labels("trained_on", ids, len(ids), are_ids=True)


def require_size(n_rows: int, n_models: int, settings: Settings) -> None:
    _limits(settings).check_models("The request", n_models)
    _limits(settings).check_cells("The request", n_rows * n_models)


def _limits(settings: Settings) -> ReadLimits:
    return ReadLimits(settings.max_cells, settings.max_models, settings.max_decompressed_bytes)
