"""A matrix under comparison. Its blobs are read only when a summary is not remembered."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from stackledger.domain.matrices.codec import Layout, decode_numbers
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.labels import Ids, cohort_key, labels_of, spell_ids, subject_labels
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.overlap.agreement import Summaries
from stackledger.domain.overlap.signature import Signature
from stackledger.domain.overlap.trace import decode_trace
from stackledger.schemas.columns import IdColumn
from stackledger.schemas.common import Unit, id_column_of
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.cell_types import CELL_TYPES
from stackledger.stacking.cell_types.predictions import OUTCOME
from stackledger.storage import Store
from stackledger.storage.cache import Cache, Parts

T = TypeVar("T")


@dataclass(frozen=True)
class ComparedMatrix:
    cache: Cache
    layout: Layout
    unit: Unit
    cohort: str | None
    named_ids: list[IdColumn]
    row_numbers: bool
    observation_column: str | None
    trace_blob: str | None
    read_signature: Callable[[], Signature]
    read_ids: Callable[[], Ids]
    is_summed: bool = False

    @classmethod
    def of_upload(
        cls, cache: Cache, layout: Layout, unit: Unit, cohort: str | None, draft: Draft
    ) -> "ComparedMatrix":
        ids = (
            draft.named_ids,
            draft.has_gaps_in_row_numbers,
            draft.reading.get("observation_column"),
        )
        readers = lambda: Signature.of(draft.content), lambda: draft.spelled_ids
        return cls(cache, layout, unit, cohort, *ids, None, *readers)

    @classmethod
    def of_stored(cls, store: Store, matrix: StoredMatrix) -> "ComparedMatrix":
        layout, project, trace = matrix.layout, matrix.project, matrix.trace_blob

        def read_signature() -> Signature:
            if trace is not None:
                return decode_trace(
                    store.blobs.get(project, trace), layout.n_rows, layout.reduced_scale
                )
            return Signature.of(decode_numbers(store.blobs, project, layout))

        return cls(
            store.summaries,
            layout,
            matrix.declared.unit,
            matrix.cohort,
            matrix.named_ids,
            matrix.declared.row_numbers,
            matrix.declared.reading.get("observation_column"),
            trace,
            read_signature,
            lambda: spell_ids(matrix.load_ids(store)),
        )

    @cached_property
    def signature(self) -> Signature:
        return self.read_signature()

    @cached_property
    def ids(self) -> Ids:
        return self.read_ids()

    @property
    def row_number_column(self) -> IdColumn | None:
        return id_column_of(self.unit) if self.row_numbers else None

    @property
    def naming_columns(self) -> list[IdColumn]:
        return [name for name in self.named_ids if name not in ("cohorts", "origins")]

    def numbers(self, column: IdColumn) -> Floats:
        """The ids that are whole numbers, and NaN for the others."""

        def compute() -> tuple[Floats]:
            return (self.ids[column].cast(pl.Int64, strict=False).cast(pl.Float64).to_numpy(),)

        return self.cached(("numbers", column), compute)[0]

    def by_cohort(self, rows: Indices) -> dict[str | None, Indices]:
        """A corrected cohort holds for every row."""
        if self.cohort is not None or "cohorts" not in self.layout.ids:
            return {cohort_key(self.cohort): rows}
        cohorts = labels_of(self.ids["cohorts"][rows]).rows_by_name()
        return {cohort: rows[positions] for cohort, positions in cohorts.items()}

    @property
    def row_summaries(self) -> Summaries:
        return self.cached("row summaries", lambda: (self.signature.summarise_rows(),))[0]

    @property
    def is_prediction(self) -> bool:
        return CELL_TYPES[self.layout.reduced_scale].needs_outcomes

    @property
    def has_levels(self) -> bool:
        return self.trace_blob is None

    @cached_property
    def names(self) -> frozenset[str]:
        """The signature's columns, known without reading it each time."""
        if not self.has_levels:
            return frozenset(self.cached("names", lambda: tuple(self.signature.columns)))
        return frozenset(self.layout.models) | ({OUTCOME} if self.is_prediction else set())

    @property
    def n_rows(self) -> int:
        if not self.is_summed:
            return self.layout.n_rows
        return self.cached("subjects", lambda: (int(self.subject_of_row.max()) + 1,))[0]

    @cached_property
    def subject_of_row(self) -> Indices:
        return np.asarray(subject_labels(self.ids).codes, np.intp)

    @cached_property
    def summed(self) -> "ComparedMatrix":
        """Observation rows added up by subject."""
        return replace(
            self, is_summed=True, read_signature=lambda: self.signature.summed(self.subject_of_row)
        )

    @cached_property
    def _scratch(self) -> dict[Hashable, Any]:
        return {}

    def for_this_search(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For as long as this comparison lasts."""
        if key not in self._scratch:
            self._scratch[key] = compute()
        result: T = self._scratch[key]
        return result

    def cached(self, key: Hashable, compute: Callable[[], Parts]) -> Parts:
        """Across uploads. The key holds digests of content, so an entry is never stale."""
        layout = self.layout
        labels = layout.ids_blob, layout.attributes_blob, *self.named_ids
        identity = (layout.values_blob, labels, layout.models, layout.scale)
        shared_key = (identity, self.trace_blob, self.is_summed, key)
        return self.for_this_search(key, lambda: self.cache.get(shared_key, compute))
