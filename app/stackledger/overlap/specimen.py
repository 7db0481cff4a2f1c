"""A matrix under comparison. Its blobs are read only when a summary is not remembered."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from stackledger.matrices.codec import IdColumn, Layout, decode, decode_ids
from stackledger.matrices.content import Content, labels_of
from stackledger.matrices.records import StoredMatrix
from stackledger.overlap.links import Indices
from stackledger.overlap.sheet import OUTCOME, Sheet
from stackledger.overlap.trace import decode_trace
from stackledger.schemas.common import Unit
from stackledger.storage import Store
from stackledger.storage.cache import Cache, Parts
from stackledger.tables import canonical_ids

T = TypeVar("T")


@dataclass(frozen=True)
class Specimen:
    cache: Cache
    layout: Layout
    unit: Unit
    cohort: str | None
    trace_blob: str | None
    read_sheet: Callable[[], Sheet]
    read_ids: Callable[[], dict[IdColumn, pl.Series]]
    is_summed: bool = False

    @classmethod
    def of_upload(
        cls, cache: Cache, layout: Layout, unit: Unit, cohort: str | None, content: Content
    ) -> "Specimen":
        ids = {name: getattr(content, name) for name in layout.ids}
        return cls(cache, layout, unit, cohort, None, lambda: Sheet.of(content), lambda: ids)

    @classmethod
    def of_stored(cls, store: Store, matrix: StoredMatrix) -> "Specimen":
        layout, project, trace = matrix.layout, matrix.project, matrix.trace_blob

        def read_sheet() -> Sheet:
            if trace is not None:
                return decode_trace(
                    store.blobs.get(project, trace), layout.n_rows, layout.scale == "prediction"
                )
            unlabelled = {"ids": (), "ids_blob": None, "attributes": (), "attributes_blob": None}
            return Sheet.of(decode(store.blobs, project, layout.model_copy(update=unlabelled)))

        return cls(
            store.summaries,
            layout,
            matrix.declared.unit,
            matrix.cohort,
            trace,
            read_sheet,
            lambda: decode_ids(store.blobs, project, layout),
        )

    @cached_property
    def sheet(self) -> Sheet:
        return self.read_sheet()

    @cached_property
    def ids(self) -> dict[IdColumn, pl.Series]:
        return {name: canonical_ids(column) for name, column in self.read_ids().items()}

    @property
    def is_prediction(self) -> bool:
        return self.layout.scale == "prediction"

    @property
    def has_levels(self) -> bool:
        return self.trace_blob is None

    @cached_property
    def names(self) -> frozenset[str]:
        """The sheet's columns, known without reading it each time."""
        if not self.has_levels:
            return frozenset(self.remember("names", lambda: tuple(self.sheet.columns)))
        return frozenset(self.layout.models) | ({OUTCOME} if self.is_prediction else set())

    @property
    def n_rows(self) -> int:
        if not self.is_summed:
            return self.layout.n_rows
        return self.remember("subjects", lambda: (self.ids["subjects"].n_unique(),))[0]

    @cached_property
    def subject_of_row(self) -> Indices:
        return np.asarray(labels_of(self.ids["subjects"]).codes, np.intp)

    @cached_property
    def summed(self) -> "Specimen":
        """Observation rows added up by subject."""
        return replace(
            self, is_summed=True, read_sheet=lambda: self.sheet.summed(self.subject_of_row)
        )

    @cached_property
    def _scratch(self) -> dict[Hashable, Any]:
        return {}

    def keep(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For as long as this comparison lasts."""
        if key not in self._scratch:
            self._scratch[key] = compute()
        result: T = self._scratch[key]
        return result

    def remember(self, key: Hashable, compute: Callable[[], Parts]) -> Parts:
        """Across uploads. The key holds digests of content, so an entry is never stale."""
        layout = self.layout
        identity = (layout.values_blob, layout.ids_blob, layout.models, layout.scale)
        shared_key = (identity, self.trace_blob, self.is_summed, key)
        return self.keep(key, lambda: self.cache.get(shared_key, compute))
