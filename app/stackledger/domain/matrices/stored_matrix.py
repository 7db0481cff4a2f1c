"""Stored matrices."""

from functools import cached_property
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Row, bindparam, select, update

from stackledger.domain.access import Caller
from stackledger.domain.matrices.codec import Layout, decode, decode_attributes, decode_ids
from stackledger.domain.matrices.inference import TIME_NAMES, Inferred, inferred_columns
from stackledger.domain.matrices.labels import Ids
from stackledger.errors import ErasedError, WithdrawnError
from stackledger.schemas.columns import ID_COLUMNS, IdColumn
from stackledger.schemas.matrices import Matrix, ModelInfo
from stackledger.stacking import Dataset
from stackledger.storage import Store
from stackledger.storage.schema import matrices

_BY_ID = select(matrices).where(matrices.c.id == bindparam("id"))


class Amendments(BaseModel):
    """What was inferred from a matrix's attributes, or first declared by a repeat."""

    inferred: Inferred = {}
    latest_time: str | None = None
    scheme: str | None = None
    outcome: str | None = None
    history: str | None = None
    model_info: dict[str, ModelInfo] = {}

    def as_text(self) -> str | None:
        return None if self == Amendments() else self.model_dump_json(exclude_defaults=True)


class StoredMatrix:
    def __init__(self, row: Row[Any]) -> None:
        self._row = row
        self.id: str = row.id
        self.project: str = row.project
        self.seq: int = row.seq
        self.n_rows: int = row.n_rows
        self.is_test: bool = row.role == "test"
        self.cohort: str | None = row.cohort
        self.withdrawn: bool = row.withdrawn
        self.trace_blob: str | None = row.trace_blob
        self.download_seq: int | None = row.download_seq
        self.superseded_by: str | None = row.superseded_by
        self.budget: str | None = row.budget
        self.label = label_of(row.id, row.name)

    @cached_property
    def declared(self) -> Matrix:
        """As it was uploaded, without what has happened to it since."""
        return Matrix.model_validate_json(self._row.document)

    @cached_property
    def amendments(self) -> Amendments:
        return Amendments.model_validate_json(self._row.amendments or "{}")

    def stated(self, field: str) -> Any:
        return getattr(self.declared, field) or getattr(self.amendments, field, None)

    @property
    def model_info(self) -> dict[str, ModelInfo]:
        """A repeat may have added to it, or corrected it."""
        return self.declared.model_info | self.amendments.model_info

    @property
    def named_ids(self) -> list[IdColumn]:
        inferred = self.amendments.inferred
        declared = [column for column in self.declared.ids if column not in inferred]
        return sorted([*declared, *(() if self.erased else inferred)], key=ID_COLUMNS.index)

    @cached_property
    def layout(self) -> Layout:
        return Layout.model_validate_json(self._row.layout)

    @property
    def erased(self) -> bool:
        return self.trace_blob is not None

    @property
    def blobs(self) -> list[str]:
        """Those that must be in the blob store now."""
        held = [self.trace_blob] if self.trace_blob else self.layout.erasable_blobs()
        return [*held, self.layout.ids_blob] if self.layout.ids_blob else held

    def require_usable(self) -> None:
        if self.withdrawn:
            raise WithdrawnError(f"Matrix {self.label} was withdrawn. Upload it again to use it.")
        if self.erased:
            raise ErasedError(
                f"The values of matrix {self.label} were erased. The same upload restores them."
            )

    def load(self, store: Store) -> Dataset:
        self.require_usable()
        return decode(store.blobs, self.project, self.layout)

    def load_with_times(self, store: Store) -> Dataset:
        """Those that were inferred from its attributes, too."""
        content, inferred = self.load(store), self.amendments.inferred
        times = {column: name for column, name in inferred.items() if column in TIME_NAMES}
        return content.with_columns(inferred_columns(content.attributes, times, str))

    def load_ids(self, store: Store) -> Ids:
        """Those that were declared outlive an erasure."""
        ids = decode_ids(store.blobs, self.project, self.layout)
        if self.erased or not self.amendments.inferred:
            return ids
        attributes = decode_attributes(store.blobs, self.project, self.layout)
        ids = {**ids, **inferred_columns(attributes, self.amendments.inferred, str)}
        return {column: ids[column] for column in ID_COLUMNS if column in ids}

    @property
    def n_bytes(self) -> int:
        return self.layout.n_cells * 8


def label_of(record_id: str, name: str | None) -> str:
    return record_id if name is None else f"{record_id} ({name!r})"


def find_matrix(connection: Connection, caller: Caller, matrix_id: str) -> StoredMatrix:
    return StoredMatrix(caller.find(connection, matrices, "matrix", matrix_id))


def read_matrix_row(connection: Connection, matrix_id: str) -> StoredMatrix:
    """For an id that the service itself holds."""
    return StoredMatrix(connection.execute(_BY_ID, {"id": matrix_id}).one())


def amend_matrix(connection: Connection, matrix_id: str, **columns: Any) -> StoredMatrix:
    change = update(matrices).where(matrices.c.id == matrix_id).values(**columns)
    return StoredMatrix(connection.execute(change.returning(matrices)).one())
