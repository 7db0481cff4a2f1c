"""Stored matrices."""

from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from stackledger.domain.access import Caller
from stackledger.domain.matrices.codec import Layout, decode, decode_ids
from stackledger.domain.matrices.content import Content, Ids
from stackledger.errors import ErasedError, WithdrawnError
from stackledger.schemas.matrices import Matrix
from stackledger.storage import Store
from stackledger.storage.schema import matrices

_BY_ID = select(matrices).where(matrices.c.id == bindparam("id"))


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

    def load(self, store: Store) -> Content:
        self.require_usable()
        return decode(store.blobs, self.project, self.layout)

    def load_ids(self, store: Store) -> Ids:
        """They outlive an erasure."""
        return decode_ids(store.blobs, self.project, self.layout)

    @property
    def n_bytes(self) -> int:
        return self.n_rows * len(self.layout.models) * 8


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
