"""Stored overlaps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, or_, select

from stackledger.overlap.links import Links
from stackledger.overlap.search import Found
from stackledger.schemas.common import Check, Role
from stackledger.storage.encoding import digest
from stackledger.storage.schema import matrices, overlaps

_COLUMNS = ("matrix_id", "other_id", "found_by", "n_units", "links")
_NEIGHBOURS = (
    select(
        overlaps.c.other_id,
        overlaps.c.found_by,
        overlaps.c.n_units,
        matrices.c.name,
        matrices.c.role,
        matrices.c.n_rows,
        matrices.c.download_seq,
    )
    .join_from(overlaps, matrices, matrices.c.id == overlaps.c.other_id)
    .where(overlaps.c.matrix_id == bindparam("id"), ~matrices.c.withdrawn)
    .order_by(matrices.c.seq, overlaps.c.found_by)
)
_LINKS = select(overlaps.c.links).where(
    overlaps.c.matrix_id == bindparam("id"), overlaps.c.other_id == bindparam("other_id")
)


@dataclass
class Neighbour:
    """Another matrix that holds some of the same units."""

    id: str
    name: str | None
    role: Role
    n_rows: int
    download_seq: int | None
    n_units_by: dict[Check, int] = field(default_factory=dict)


def read_neighbours(connection: Connection, matrix_id: str) -> dict[str, Neighbour]:
    neighbours: dict[str, Neighbour] = {}
    for row in connection.execute(_NEIGHBOURS, {"id": matrix_id}):
        neighbour = Neighbour(row.other_id, row.name, row.role, row.n_rows, row.download_seq)
        neighbours.setdefault(neighbour.id, neighbour).n_units_by[row.found_by] = row.n_units
    return neighbours


def read_links(connection: Connection, matrix_id: str, other_id: str) -> Links:
    """By ids and by values together."""
    stored = connection.scalars(_LINKS, {"id": matrix_id, "other_id": other_id})
    return Links.joined([Links.from_bytes(links) for links in stored])


def overlap_rows(matrix_id: str, found: Iterable[Found]) -> list[dict[str, Any]]:
    return [
        dict(zip(_COLUMNS, (one, other, by, side.n_rows, side.to_bytes()), strict=True))
        for other_id, by, links in found
        for one, other, side in (
            (matrix_id, other_id, links),
            (other_id, matrix_id, links.flipped()),
        )
    ]


def overlap_digests(rows: Iterable[Mapping[Any, Any]]) -> dict[str, str]:
    """What the ledger keeps of overlaps, keyed by "matrix other check"."""
    return {
        f"{row['matrix_id']} {row['other_id']} {row['found_by']}": digest(
            {str(column): value for column, value in row.items()}
        )
        for row in rows
    }


def write_overlaps(connection: Connection, rows: list[dict[str, Any]]) -> None:
    if rows:
        connection.execute(insert(overlaps), rows)


def forget_id_overlaps(connection: Connection, matrix_id: str) -> None:
    concerns = or_(overlaps.c.matrix_id == matrix_id, overlaps.c.other_id == matrix_id)
    connection.execute(delete(overlaps).where(concerns, overlaps.c.found_by == "ids"))
