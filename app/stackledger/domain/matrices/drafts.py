"""An upload as it was read, from JSON or from files, before it is checked."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from stackledger.domain.matrices.content import Content
from stackledger.domain.matrices.inference import Inferred
from stackledger.domain.matrices.json_arrays import read_column, read_labels, read_rows
from stackledger.domain.matrices.scales import Floats
from stackledger.errors import InvalidInputError, LimitExceededError
from stackledger.readers import ReadLimits, ReadOptions, Source, counts_rows, read_matrix
from stackledger.schemas.common import IdColumn, id_column_of
from stackledger.schemas.matrices import MatrixUpload
from stackledger.settings import Settings


@dataclass(frozen=True)
class Draft:
    content: Content
    offsets: dict[str, Floats]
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

    @property
    def has_gaps_in_row_numbers(self) -> bool:
        return self.row_numbers in self.named_ids and self.row_numbers not in self.inferred

    def with_ids(self, ids: dict[Any, Any], *notes: str) -> "Draft":
        reading = self.reading | {"notes": [*self.reading["notes"], *notes]}
        return replace(self, content=replace(self.content, **ids), reading=reading)


def draft_from_json(upload: MatrixUpload, settings: Settings) -> Draft:
    n_rows = len(upload.values)
    if not upload.models:
        raise InvalidInputError("models is empty. Name at least one model.")
    require_size(n_rows, len(upload.models), settings)

    def numbers(field: str) -> Floats | None:
        cells = getattr(upload, field)
        return None if cells is None else read_column(field, cells, n_rows)

    def ids(field: str) -> pl.Series | None:
        cells = getattr(upload, field)
        return None if cells is None else read_labels(field, cells, n_rows)

    content = Content(
        models=tuple(upload.models),
        scale=upload.scale,
        values=read_rows("values", upload.values, upload.models),
        y=numbers("y"),
        row_weights=numbers("row_weights"),
        subjects=ids("subjects"),
        observations=ids("observations"),
        cohorts=ids("cohorts"),
        origins=ids("origins"),
        targets=ids("targets"),
        attributes={
            name: read_labels(f"attributes.{name}", cells, n_rows)
            for name, cells in upload.attributes.items()
        },
    )
    offsets = {
        model: read_column(f"offsets.{model}", cells, n_rows)
        for model, cells in upload.offsets.items()
    }
    reading = {"files": [], "models": upload.models, "attributes": list(upload.attributes)}
    trained_on = _listed_ids(upload.trained_on)
    return Draft(
        content, offsets, reading | {"notes": []}, lambda row: f"row {row + 1}", trained_on
    )


def draft_from_files(
    sources: Sequence[Source],
    options: ReadOptions,
    trained_on: list[str] | None,
    settings: Settings,
) -> Draft:
    limits = ReadLimits(settings.max_cells, settings.max_models, settings.max_decompressed_bytes)
    table = read_matrix(sources, options, limits)
    content = Content(
        models=table.models,
        scale=options.scale,
        values=table.values,
        y=table.y,
        row_weights=table.row_weights,
        record_counts=table.record_counts,
        subjects=table.subjects,
        observations=table.observations,
        cohorts=table.cohorts,
        origins=table.origins,
        targets=table.targets,
        attributes=table.attributes,
    )
    declared = {name.casefold() for name in options.attributes}
    return Draft(
        content,
        table.offsets,
        asdict(table.report),
        table.locate,
        _listed_ids(trained_on),
        id_column_of(options.unit) if table.row_numbers else None,
        tuple(name for name in table.attributes if name.casefold() not in declared),
    )


def _listed_ids(ids: list[Any] | None) -> pl.Series | None:
    return None if ids is None else read_labels("trained_on", ids, len(ids))


def require_size(n_rows: int, n_models: int, settings: Settings) -> None:
    if n_models > settings.max_models:
        raise LimitExceededError(
            f"{n_models:,} models are past the limit of {settings.max_models:,} "
            "(STACKLEDGER_MAX_MODELS)."
        )
    if n_rows * n_models > settings.max_cells:
        raise LimitExceededError(
            f"{n_rows:,} rows x {n_models:,} columns are past the limit of "
            f"{settings.max_cells:,} cells (STACKLEDGER_MAX_CELLS)."
        )
