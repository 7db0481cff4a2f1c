"""What has happened to each unit of a matrix, directly or through a matrix that shares it.

Nothing is inherited through a third matrix, and nothing is stored: a history is read afresh from
overlaps, fits and evaluations.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import Connection, bindparam, select, union

from stackledger.matrices.records import StoredMatrix
from stackledger.overlap.links import Mask
from stackledger.overlap.records import Neighbour, read_links, read_neighbours
from stackledger.schemas.common import Check
from stackledger.schemas.matrices import State
from stackledger.storage.schema import evaluations, fits, matrices, overlaps

_RELATED = union(
    select(overlaps.c.other_id.label("id")).where(overlaps.c.matrix_id == bindparam("id")),
    select(matrices.c.id).where(matrices.c.id == bindparam("id")),
).subquery()
_FIRST_FIT = select(fits.c.seq).where(fits.c.matrix_id == _RELATED.c.id).order_by(fits.c.seq)
_FIRST_FITS = select(_RELATED.c.id, _FIRST_FIT.limit(1).scalar_subquery())
_EVALUATIONS = select(
    evaluations.c.id, evaluations.c.seq, evaluations.c.matrix_id, evaluations.c.evaluated_rows
).where(evaluations.c.matrix_id.in_(select(_RELATED.c.id)))


@dataclass(frozen=True)
class Use:
    """A fit, evaluation or download that reached some of the units."""

    seq: int
    matrix_id: str
    rows: Mask
    evaluation_id: str | None = None


def pack_rows(rows: Mask) -> bytes | None:
    return None if rows.all() else np.packbits(rows).tobytes()


class History:
    def __init__(self, connection: Connection, matrix: StoredMatrix) -> None:
        self.connection = connection
        self.matrix = matrix
        self._reached: dict[tuple[str, bytes | None], Mask] = {}
        self._everything = np.ones(matrix.n_rows, dtype=bool)

    @cached_property
    def neighbours(self) -> dict[str, Neighbour]:
        return read_neighbours(self.connection, self.matrix.id)

    @cached_property
    def fits(self) -> list[Use]:
        """The first fit on each matrix; later ones spend nothing more."""
        firsts = self.connection.execute(_FIRST_FITS, {"id": self.matrix.id}).all()
        return self._in_order(
            Use(seq, matrix_id, self.rows_in(matrix_id))
            for matrix_id, seq in firsts
            if seq is not None
        )

    @cached_property
    def evaluations(self) -> list[Use]:
        return self._in_order(
            Use(row.seq, row.matrix_id, self.rows_in(row.matrix_id, row.evaluated_rows), row.id)
            for row in self.connection.execute(_EVALUATIONS, {"id": self.matrix.id}).all()
        )

    @cached_property
    def looks(self) -> list[Use]:
        """Evaluations, and downloads of values."""
        holders: list[StoredMatrix | Neighbour] = [self.matrix, *self.neighbours.values()]
        downloads = [
            Use(holder.download_seq, holder.id, self.rows_in(holder.id))
            for holder in holders
            if holder.download_seq is not None
        ]
        return self._in_order([*self.evaluations, *downloads])

    @cached_property
    def spent(self) -> Mask:
        return self.rows_of(self.fits)

    @cached_property
    def evaluated(self) -> Mask:
        return self.rows_of(self.evaluations)

    @property
    def sealed(self) -> Mask:
        return ~(self.spent | self.evaluated)

    @property
    def state(self) -> State:
        return "spent" if self.fits else "opened" if self.looks else "sealed"

    def rows_of(self, uses: Iterable[Use]) -> Mask:
        rows = np.zeros(self.matrix.n_rows, dtype=bool)
        for mask in {id(use.rows): use.rows for use in uses}.values():
            rows |= mask
        return rows

    def rows_in(self, matrix_id: str, packed_rows: bytes | None = None) -> Mask:
        """The rows here that are units of that matrix, or of the packed rows of it."""
        key = (matrix_id, packed_rows)
        if key not in self._reached:
            self._reached[key] = self._find_rows(matrix_id, packed_rows)
        return self._reached[key]

    def found_by(self, matrix_id: str) -> list[Check]:
        """Empty for the matrix itself."""
        return [] if matrix_id == self.matrix.id else list(self.neighbours[matrix_id].n_units_by)

    def _find_rows(self, matrix_id: str, packed_rows: bytes | None) -> Mask:
        n_rows = self.matrix.n_rows
        if matrix_id == self.matrix.id:
            return self._everything if packed_rows is None else _unpack(packed_rows, n_rows)
        neighbour = self.neighbours[matrix_id]
        if packed_rows is not None:
            marked = _unpack(packed_rows, neighbour.n_rows)
        elif n_rows in neighbour.n_units_by.values():
            return self._everything
        else:
            marked = np.ones(neighbour.n_rows, dtype=bool)
        return read_links(self.connection, self.matrix.id, matrix_id).carry(marked, n_rows)

    @staticmethod
    def _in_order(uses: Iterable[Use]) -> list[Use]:
        return sorted((use for use in uses if use.rows.any()), key=lambda use: use.seq)


def _unpack(packed_rows: bytes, n_rows: int) -> Mask:
    return np.unpackbits(np.frombuffer(packed_rows, np.uint8), count=n_rows).view(bool)
