"""Holding one matrix against the others of its project."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, select

from stackledger.errors import DamagedBlobError
from stackledger.matrices.records import StoredMatrix
from stackledger.overlap.by_id import match_ids
from stackledger.overlap.by_value import match_values
from stackledger.overlap.links import Links
from stackledger.overlap.specimen import Specimen
from stackledger.schemas.common import Check
from stackledger.storage import Store
from stackledger.storage.schema import matrices

_MATCHERS = {"ids": match_ids, "values": match_values}


class Found(NamedTuple):
    other_id: str
    by: Check
    links: Links


def counterparts(connection: Connection, project: str, *, of_test: bool) -> list[StoredMatrix]:
    """No rule asks whether two stacking sets overlap."""
    statement = select(matrices).where(matrices.c.project == project, ~matrices.c.withdrawn)
    if not of_test:
        statement = statement.where(matrices.c.role == "test")
    return [StoredMatrix(row) for row in connection.execute(statement)]


class OverlapSearch:
    """Remembers its answers, so that under the lock only late arrivals are left to compare."""

    def __init__(
        self, store: Store, specimen: Specimen, checks: Iterable[Check] = ("ids", "values")
    ) -> None:
        self._store = store
        self._specimen = specimen
        self._checks = tuple(checks)
        self._answers: dict[tuple[str, str | None, bool], list[Found]] = {}

    def run_ahead(self, others: Iterable[StoredMatrix]) -> None:
        for other in others:
            # A blob that was erased meanwhile looks damaged. The run under the lock decides.
            with suppress(DamagedBlobError):
                self.run([other])

    def run(self, others: Iterable[StoredMatrix]) -> list[Found]:
        found = []
        for other in others:
            key = (other.id, other.cohort, other.erased)
            if key not in self._answers:
                self._answers[key] = self._compare(other)
            found += self._answers[key]
        return found

    def _compare(self, other: StoredMatrix) -> list[Found]:
        specimen = Specimen.of_stored(self._store, other)
        try:
            return [
                Found(other.id, check, links)
                for check in self._checks
                if (links := _MATCHERS[check](self._specimen, specimen))
            ]
        except DamagedBlobError as error:
            raise DamagedBlobError(
                f"Matrix {other.label} cannot be read, so overlaps with it cannot be ruled out. "
                f"{error.detail}",
                matrix_id=other.id,
            ) from error
