"""Holding one matrix against the others of its project."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, select

from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.overlap.by_id import match_ids
from stackledger.domain.overlap.by_row_number import match_row_numbers
from stackledger.domain.overlap.by_value import match_values
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.stored_overlaps import Found
from stackledger.domain.overlap.undecided import match_precise_rows
from stackledger.errors import DamagedBlobError
from stackledger.storage import Store
from stackledger.storage.schema import matrices


def counterparts(connection: Connection, project: str, *, of_test: bool) -> list[StoredMatrix]:
    """No rule asks whether two stacking sets overlap."""
    statement = select(matrices).where(matrices.c.project == project, ~matrices.c.withdrawn)
    if not of_test:
        statement = statement.where(matrices.c.role == "test")
    return [StoredMatrix(row) for row in connection.execute(statement)]


def compare(one: ComparedMatrix, other: ComparedMatrix, n_others: int = 1) -> Found:
    values = match_values(one, other)
    found = compare_labels(one, other, n_others, is_settled=values is not None)
    return found | {"values": values} if values else found


def compare_labels(
    one: ComparedMatrix, other: ComparedMatrix, n_others: int, *, is_settled: bool
) -> Found:
    """All that ids and cohorts bear on. Weaker evidence is sought only where there are no ids to
    compare, and the values have not settled which rows are shared."""
    ids = match_ids(one, other)
    if ids.links or is_settled or (ids.were_compared and not ids.are_row_numbers):
        return {"ids": ids.links} if ids.links else {}
    if links := match_row_numbers(one, other, n_others):
        return {"row_numbers": links}
    links = None if ids.were_compared else match_precise_rows(one, other)
    return {"undecided": links} if links else {}


@contextmanager
def failing_closed(*compared: StoredMatrix) -> Iterator[None]:
    try:
        yield
    except DamagedBlobError as error:
        matrix = next((m for m in compared if error.facts["blob"] in m.blobs), compared[0])
        raise DamagedBlobError(
            f"Matrix {matrix.label} cannot be read, so overlaps with it cannot be ruled out. "
            f"{error.detail}",
            matrix_id=matrix.id,
        ) from error


class OverlapSearch:
    """Remembers its answers, so that under the lock only late arrivals are left to compare."""

    def __init__(self, store: Store, matrix: ComparedMatrix, n_others: int) -> None:
        self._store = store
        self._matrix = matrix
        self._n_others = n_others
        self._answers: dict[tuple[str, str | None, bool], Found] = {}

    def run_ahead(self, others: Iterable[StoredMatrix]) -> None:
        for other in others:
            # A blob that was erased meanwhile looks damaged. The run under the lock decides.
            with suppress(DamagedBlobError):
                self.run([other])

    def run(self, others: Iterable[StoredMatrix]) -> dict[str, Found]:
        """By the other matrix's id."""
        found = {}
        for other in others:
            key = (other.id, other.cohort, other.erased)
            if key not in self._answers:
                with failing_closed(other):
                    stored = ComparedMatrix.of_stored(self._store, other)
                    self._answers[key] = compare(self._matrix, stored, self._n_others)
            if self._answers[key]:
                found[other.id] = self._answers[key]
        return found
