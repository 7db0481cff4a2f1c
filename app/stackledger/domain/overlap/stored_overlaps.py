"""Stored overlaps. Each change to them goes into the ledger entry that causes it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, insert, select

from stackledger.domain.overlap.links import Links
from stackledger.schemas.matrices import Evidence
from stackledger.storage.encoding import digest
from stackledger.storage.schema import overlaps

Ground = Evidence | Literal["distinct"]
"""`distinct` keeps the rows that someone has stated to be other units after all."""
Found = dict[Ground, Links]

SHARED: frozenset[Ground] = frozenset({"ids", "row_numbers", "values", "declared"})
LIFTABLE: frozenset[Ground] = frozenset({"ids", "row_numbers", "undecided"})
SETTLED = SHARED - LIFTABLE

_COLUMNS = ("matrix_id", "other_id", "found_by", "n_units", "links")
_LINKS = select(overlaps.c.found_by, overlaps.c.links).where(
    overlaps.c.matrix_id == bindparam("id"), overlaps.c.other_id == bindparam("other_id")
)


def read_overlap(connection: Connection, matrix_id: str, other_id: str) -> Found:
    stored = read_packed_overlap(connection, matrix_id, other_id)
    return {ground: Links.from_bytes(links) for ground, links in stored.items()}


def read_packed_overlap(
    connection: Connection, matrix_id: str, other_id: str
) -> dict[Ground, bytes]:
    rows = connection.execute(_LINKS, {"id": matrix_id, "other_id": other_id})
    return {row.found_by: row.links for row in rows}


def links_on(found: Found, grounds: Collection[Ground]) -> Links | None:
    parts = [links for ground, links in found.items() if ground in grounds]
    return Links.joined(parts) if parts else None


def _digests_by_key(rows: Iterable[Mapping[Any, Any]]) -> dict[str, str]:
    """What the ledger keeps of overlaps, keyed by "matrix other ground"."""
    return {
        f"{row['matrix_id']} {row['other_id']} {row['found_by']}": overlap_digest(row)
        for row in rows
    }


def overlap_digest(row: Mapping[Any, Any]) -> str:
    return digest({column: row[column] for column in _COLUMNS})


@dataclass
class OverlapChange:
    """Put `details` into a ledger entry, and `write` in the same transaction."""

    _added: list[dict[str, Any]] = field(default_factory=list)
    _dropped: list[tuple[str, str, Ground]] = field(default_factory=list)

    def add(self, matrix_id: str, other_id: str, found: Found) -> None:
        self._added += [
            dict(zip(_COLUMNS, (one, other, ground, side.n_rows, side.to_bytes()), strict=True))
            for ground, links in found.items()
            for one, other, side in (
                (matrix_id, other_id, links),
                (other_id, matrix_id, links.flipped()),
            )
        ]

    def drop(self, matrix_id: str, other_id: str, grounds: Iterable[Ground]) -> None:
        for ground in sorted(grounds):
            self._dropped += [(matrix_id, other_id, ground), (other_id, matrix_id, ground)]

    def __bool__(self) -> bool:
        return bool(self._added or self._dropped)

    @property
    def details(self) -> dict[str, Any]:
        dropped = [" ".join(key) for key in self._dropped]
        return {"overlaps": _digests_by_key(self._added), "dropped_overlaps": dropped}

    def write(self, connection: Connection) -> None:
        for key in self._dropped:
            is_it = (overlaps.c[name] == part for name, part in zip(_COLUMNS, key, strict=False))
            connection.execute(delete(overlaps).where(*is_it))
        if self._added:
            connection.execute(insert(overlaps), self._added)
