"""What has happened to each unit of a matrix, directly or through a matrix that shares it.

Nothing is inherited through a third matrix, but for one that it supersedes. Nothing is stored: a
history is read afresh from overlaps, fits and evaluations.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from stackledger.domain.guard import queries
from stackledger.domain.ledger.identity import Look
from stackledger.domain.matrices.labels import Ids
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.stored_overlaps import SHARED, Ground, read_packed_overlap
from stackledger.schemas.common import Role
from stackledger.schemas.matrices import State
from stackledger.stacking.arrays import Mask
from stackledger.storage import Store
from stackledger.storage.encoding import digest

_Event = tuple[int | None, str, bytes | None]
"""Its ledger entry if it has happened, its matrix, and the packed rows of that."""


@dataclass
class Holder:
    """A matrix that holds some of the units, or may: another one, or the matrix itself."""

    id: str
    seq: int
    name: str | None
    role: Role
    n_rows: int
    download_seq: int | None
    first_fit_seq: int | None
    superseded_by: str | None
    budget: str | None
    scorings: list[Row[Any]] = field(default_factory=list)
    n_units_by: dict[Ground, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Use:
    """A fit, download, evaluation or challenge that reached some of the units."""

    seq: int
    matrix_id: str
    rows: Mask


@dataclass(frozen=True)
class Scoring(Use):
    """One fit's look at one test matrix, as a part of an evaluation."""

    evaluation_id: str
    fit_id: str
    fit_seq: int
    fitted_matrix_id: str | None
    look: Look


def pack_rows(rows: Mask) -> bytes | None:
    return None if rows.all() else np.packbits(rows).tobytes()


def _unpack(packed_rows: bytes | None, n_rows: int) -> Mask:
    if packed_rows is None:
        return np.ones(n_rows, dtype=bool)
    return np.unpackbits(np.frombuffer(packed_rows, np.uint8), count=n_rows).view(bool)


class Histories:
    """The histories of one moment. After a write, make a new one."""

    def __init__(self, store: Store, connection: Connection) -> None:
        self.store, self.connection = store, connection
        self._loaded: dict[str, History] = {}

    def __getitem__(self, matrix_id: str) -> "History":
        self.load([matrix_id])
        return self._loaded[matrix_id]

    def load(self, matrix_ids: Iterable[str]) -> None:
        """Any number of them, in three statements."""
        if not (ids := list(set(matrix_ids) - self._loaded.keys())):
            return
        scorings = queries.scorings_around(self.connection, ids)

        def holder(row: Row[Any]) -> Holder:
            columns = (getattr(row, column) for column in queries.HOLDER_COLUMNS)
            return Holder(*columns, scorings=scorings[row.id])  # type: ignore[misc]

        others: dict[str, dict[str, Holder]] = {matrix_id: {} for matrix_id in ids}
        for row in queries.neighbours(self.connection, ids):
            other = others[row.matrix_id].setdefault(row.id, holder(row))
            other.n_units_by[row.found_by] = row.n_units
        for row in queries.matrices_with_uses(self.connection, ids):
            since = min(row.seq, row.superseded_seq or row.seq)
            self._loaded[row.id] = History(
                self, StoredMatrix(row), since, holder(row), others[row.id]
            )


@dataclass(frozen=True)
class History:
    histories: Histories
    matrix: StoredMatrix
    since: int
    """When its values were fixed. A correction stands in the place of what it corrects."""
    own: Holder | None
    others: dict[str, Holder]
    """Every matrix with which it has an overlap on record, lifted or not."""
    grounds: frozenset[Ground] = SHARED
    _reached: dict[tuple[str, bytes | None], Mask] = field(default_factory=dict)

    @cached_property
    def doubts(self) -> "History":
        """What may have happened to the units: the history through undecided overlaps."""
        undecided: frozenset[Ground] = frozenset({"undecided"})
        return History(self.histories, self.matrix, self.since, None, self.others, undecided)

    @cached_property
    def holders(self) -> dict[str, Holder]:
        own = {self.own.id: self.own} if self.own else {}
        return own | {i: h for i, h in self.others.items() if self.grounds & h.n_units_by.keys()}

    @cached_property
    def fits(self) -> list[Use]:
        """The first fit on each matrix; later ones spend nothing more."""
        direct = [(h.first_fit_seq, h.id, None) for h in self.holders.values()]
        return self._uses([*direct, *self._inherited(lambda corrected: corrected.fits)])

    @cached_property
    def scorings(self) -> list[Scoring]:
        found = (
            Scoring(
                row.seq,
                row.matrix_id,
                self.rows_in(row.matrix_id, row.evaluated_rows),
                row.evaluation_id,
                row.fit_id,
                row.fit_seq,
                row.fitted_matrix_id,
                (row.fit_id, row.matrix_id, row.evaluated_rows),
            )
            for holder in self.holders.values()
            for row in holder.scorings
        )
        return sorted((use for use in found if use.rows.any()), key=lambda use: use.seq)

    @cached_property
    def looks(self) -> list[Use]:
        """Evaluations, and downloads of values."""
        downloads = [(h.download_seq, h.id, None) for h in self.holders.values()]
        others = self._uses([*downloads, *self._inherited(lambda corrected: corrected.looks)])
        return sorted([*self.scorings, *others], key=lambda use: use.seq)

    @cached_property
    def challenges(self) -> dict[bool, list[Use]]:
        """Those that were won, and those that were not."""
        rows = queries.challenges_on(self.histories.connection, list(self.holders))
        return {
            won: self._uses((r.seq, r.matrix_id, r.evaluated_rows) for r in rows if r.won == won)
            for won in (True, False)
        }

    @cached_property
    def spent(self) -> Mask:
        return self.rows_of(self.fits)

    @cached_property
    def evaluated(self) -> Mask:
        return self.rows_of(self.scorings)

    @property
    def sealed(self) -> Mask:
        return ~(self.spent | self.evaluated)

    @property
    def state(self) -> State:
        return "spent" if self.fits else "opened" if self.looks else "sealed"

    def looks_before(self, fit_seq: int) -> list[Use]:
        """Those that may have shaped a fit that was recorded then, or this matrix."""
        return [look for look in self.looks if look.seq < max(fit_seq, self.since)]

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

    def found_by(self, matrix_id: str) -> list[Ground]:
        """Empty for the matrix itself."""
        return [ground for ground in self.holders[matrix_id].n_units_by if ground in self.grounds]

    @cached_property
    def ids(self) -> Ids:
        return self.matrix.load_ids(self.histories.store)

    def _find_rows(self, matrix_id: str, packed_rows: bytes | None) -> Mask:
        n_rows, holder = self.matrix.n_rows, self.holders.get(matrix_id)
        if holder is None:
            return np.zeros(n_rows, dtype=bool)
        if holder is self.own:
            return _unpack(packed_rows, n_rows)
        if packed_rows is None and n_rows in map(holder.n_units_by.get, self.grounds):
            return np.ones(n_rows, dtype=bool)
        stored = read_packed_overlap(self.histories.connection, self.matrix.id, matrix_id)
        parts = [links for ground, links in stored.items() if ground in self.grounds]

        def carry() -> tuple[bytes | None]:
            rows, marked = np.zeros(n_rows, dtype=bool), _unpack(packed_rows, holder.n_rows)
            for links in parts:
                rows |= Links.from_bytes(links).carry(marked, n_rows)
            return (pack_rows(rows),)

        key = ("rows", n_rows, digest([parts, packed_rows]))
        return _unpack(*self.histories.store.summaries.get(key, carry), n_rows)

    def _inherited(self, uses_of: Callable[["History"], Iterable[Use]]) -> Iterator[_Event]:
        """A correction is the same units as the test set that it supersedes, by declaration."""
        newest = self.matrix.superseded_by or self.matrix.id
        for holder in self.holders.values():
            if self.own and holder.superseded_by == newest and holder.seq < self.matrix.seq:
                for use in uses_of(self.histories[holder.id]):
                    rows = pack_rows(use.rows)
                    if (self.rows_in(holder.id, rows) & ~self.rows_in(use.matrix_id)).any():
                        yield use.seq, holder.id, rows

    def _uses(self, events: Iterable[_Event]) -> list[Use]:
        uses = (Use(seq, at, self.rows_in(at, rows)) for seq, at, rows in events if seq is not None)
        return sorted((use for use in uses if use.rows.any()), key=lambda use: use.seq)
