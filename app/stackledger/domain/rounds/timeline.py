"""One series, as it stood before some ledger entry."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Result,
    Row,
    Select,
    Table,
    bindparam,
    exists,
    func,
    select,
)

from stackledger.domain.rounds.records import StoredRelease, StoredRound
from stackledger.domain.rounds.units import Keys, Span, Units, span_of
from stackledger.errors import NotFoundError
from stackledger.schemas.series import SeriesSettings
from stackledger.stacking.arrays import Floats
from stackledger.storage import Store
from stackledger.storage.schema import series, series_releases, series_rounds
from stackledger.storage.unreadable import reading

_NEVER = 2**63 - 1
_BEFORE = bindparam("before", type_=BigInteger)


def _own_rows(table: Table) -> Select[Any]:
    # The sums keep a planner from walking the whole project, or series, by these columns.
    return select(table).where(
        table.c.series_id == bindparam("id"),
        table.c.project + "" == bindparam("project"),
        table.c.seq + 0 < _BEFORE,
    )


_ROUNDS, _RELEASES = _own_rows(series_rounds), _own_rows(series_releases)
_LATER = series_rounds.alias("later").c
_STANDING = _ROUNDS.where(
    ~exists().where(
        _LATER.series_id == series_rounds.c.series_id,
        _LATER.origin == series_rounds.c.origin,
        _LATER.seq > series_rounds.c.seq,
        _LATER.seq < _BEFORE,
    )
)
_LASTS = [
    rows.with_only_columns(table.c.seq).order_by(table.c.seq.desc()).limit(1)
    for rows, table in ((_ROUNDS, series_rounds), (_RELEASES, series_releases))
]


class Timeline:
    def __init__(
        self, store: Store, connection: Connection, settings: SeriesSettings, before: int = _NEVER
    ) -> None:
        self.store, self.connection, self.settings = store, connection, settings
        self._before = before
        self._releases: dict[int, StoredRelease] = {}

    def before(self, seq: int) -> "Timeline":
        earlier = Timeline(self.store, self.connection, self.settings, seq)
        earlier._releases = self._releases
        return earlier

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.settings.classes or map(repr, self.settings.levels or ()))

    def head(self) -> int:
        """Its last ledger entry that changed anything."""
        lasts = (self._run(last).scalar() for last in _LASTS)
        return max(filter(None, lasts), default=self.settings.seq)

    def rounds(self, *conditions: ColumnElement[bool]) -> list[StoredRound]:
        """By origin, without those that were replaced."""
        found = self._rounds(_STANDING.where(*conditions))
        return sorted(found, key=lambda each: each.row.origin)

    def rounds_for(self, span: Span) -> list[StoredRound]:
        return self.rounds(*_meeting(series_rounds, span))

    def round_at(self, origin: int) -> StoredRound | None:
        return next(iter(self.rounds(series_rounds.c.origin == origin)), None)

    def last_round(self, before: int = _NEVER) -> StoredRound | None:
        origin = series_rounds.c.origin
        statement = _STANDING.where(origin < before).order_by(origin.desc()).limit(1)
        return next(iter(self._rounds(statement)), None)

    def recorded_round(self, fit_id: str) -> StoredRound:
        """Whether or not it was replaced."""
        return self._rounds(_ROUNDS.where(series_rounds.c.fit_id == fit_id))[0]

    def releases(self, *conditions: ColumnElement[bool]) -> list[StoredRelease]:
        """The latest first."""
        rows = self._run(_RELEASES.where(*conditions))
        blobs = self.store.blobs
        found = [self._releases.setdefault(row.seq, StoredRelease(blobs, row)) for row in rows]
        return sorted(found, key=lambda each: (each.row.as_of, each.seq), reverse=True)

    def any_time(self) -> str | None:
        """All of a series' times are of its kind: dates, or numbers."""
        if newest := self.last_round():
            return newest.facts.origin
        row = self._run(_RELEASES.limit(1)).first()
        return StoredRelease(self.store.blobs, row).facts.as_of if row else None

    def outcomes(self, units: Iterable[Units], before: int = _NEVER) -> list[Floats]:
        """For each row, the latest whose `as_of` is before that time, or else NaN."""
        if not (units := list(units)):
            return []
        keys, times = (np.concatenate([u.arrays[n] for u in units]) for n in ("keys", "times"))
        releases = self.releases(*_meeting(series_releases, span_of(times)))
        y = latest_of((each for each in releases if each.row.as_of < before), keys, times)
        return np.split(y, np.cumsum([len(each.keys) for each in units[:-1]]))

    def _run(self, statement: Select[Any]) -> Result[Any]:
        own = {"id": self.settings.id, "project": self.settings.project, "before": self._before}
        return self.connection.execute(statement, own)

    def _rounds(self, statement: Select[Any]) -> list[StoredRound]:
        return [StoredRound(self.store.blobs, row) for row in self._run(statement)]


def latest_of(releases: Iterable[StoredRelease], keys: Keys, times: Keys) -> Floats:
    """`releases` come latest first. Only those that can still add something are read."""
    y, waiting = np.full(len(keys), np.nan), np.arange(len(keys))
    for release in releases:
        due = times[waiting]
        rows = waiting[(due >= release.row.first_target) & (due <= release.row.last_target)]
        if len(rows):
            found, places = release.units.find(keys[rows])
            y[rows[found]] = release.y[places]
            waiting = waiting[np.isnan(y[waiting])]
    return y


def _meeting(table: Table, span: Span) -> tuple[ColumnElement[bool], ...]:
    return table.c.last_target >= span[0], table.c.first_target <= span[1]


def settings_of(row: Row[Any]) -> SeriesSettings:
    with reading("series", row.name):
        return SeriesSettings.model_validate_json(row.document)


def settings_named(connection: Connection, project: str, name: str) -> SeriesSettings | None:
    """In any letter case."""
    named = series.c.project == project, func.lower(series.c.name) == name.lower()
    row = connection.execute(select(series).where(*named)).first()
    return settings_of(row) if row else None


def find_timeline(store: Store, connection: Connection, project: str, name: str) -> Timeline:
    if (settings := settings_named(connection, project, name)) is None:
        raise NotFoundError(
            f"There is no series {name!r} in project {project!r}. POST /v1/series creates one."
        )
    return Timeline(store, connection, settings)


def timelines_of(store: Store, connection: Connection, project: str) -> Iterator[Timeline]:
    for row in connection.execute(select(series).where(series.c.project == project)).all():
        yield Timeline(store, connection, settings_of(row))
