"""The stored rounds and releases of outcomes. No row or blob of them ever changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import Connection, Row, select

from stackledger.domain.rounds.packing import Arrays, unpack
from stackledger.domain.rounds.units import Span, Units
from stackledger.schemas.series import RoundStatus
from stackledger.stacking.arrays import Floats
from stackledger.storage.blobs import Blobs
from stackledger.storage.schema import series_releases, series_rounds
from stackledger.storage.unreadable import reading


class RoundDocument(BaseModel):
    origin: str
    number: int
    """One more than that of the round that it followed."""
    status: RoundStatus
    models: tuple[str, ...]
    n_rows: int
    replaces: str | None
    blobs: dict[str, str]
    """`units`; `forecasts`, with the weights that were issued; and the learner's `state`."""


class ReleaseDocument(BaseModel):
    as_of: str
    news: Span | None
    """The targets of the outcomes that no release had given by this time."""
    blobs: dict[str, str]


@dataclass(frozen=True, eq=False)
class _Stored:
    blobs: Blobs
    row: Row[Any]

    @property
    def seq(self) -> int:
        return int(self.row.seq)

    def _unpack(self, digest: str) -> Arrays:
        return unpack(self.blobs, self.row.project, digest)


class StoredRound(_Stored):
    @cached_property
    def facts(self) -> RoundDocument:
        with reading("round", self.row.fit_id):
            return RoundDocument.model_validate_json(self.row.document)

    @cached_property
    def units(self) -> Units:
        return Units(self.load("units"))

    def load(self, part: str) -> Arrays:
        return self._unpack(self.facts.blobs[part])


class StoredRelease(_Stored):
    @cached_property
    def facts(self) -> ReleaseDocument:
        with reading("release of outcomes", self.seq):
            return ReleaseDocument.model_validate_json(self.row.document)

    @cached_property
    def units(self) -> Units:
        return Units(self._unpack(self.facts.blobs["outcomes"]))

    @property
    def y(self) -> Floats:
        return self.units.arrays["y"]


def rows_with_blobs(connection: Connection, project: str | None = None) -> Iterator[Row[Any]]:
    for table in (series_rounds, series_releases):
        rows = select(table) if project is None else select(table).where(table.c.project == project)
        yield from connection.execute(rows).all()


def blobs_of(row: Row[Any]) -> list[str]:
    return list(orjson.loads(row.document)["blobs"].values())
