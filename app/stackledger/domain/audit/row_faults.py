"""Holding a project's rows against those that its chain gives."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Dialect,
    Integer,
    RowMapping,
    Table,
    TypeDecorator,
    select,
    type_coerce,
)

from stackledger.domain.audit.replay import KEYS, Expected, Replay
from stackledger.domain.ledger.hashed_rows import REPEATED
from stackledger.schemas.ledger import Fault
from stackledger.storage.database import stream
from stackledger.storage.schema import fits, matrices, overlaps, projects
from stackledger.storage.search import indexed_under

_REFERENCES = {"fit_id": fits, "matrix_id": matrices, "superseded_by": matrices}
_NAMING_COLUMNS = ("id", "evaluation_id", "record_id", "series_id", "name", "matrix_id")


def fault(seq: object, concerns: object, message: str) -> Fault:
    """`seq` and `concerns` may come from a damaged row, and so be anything."""
    return Fault(seq=seq if isinstance(seq, int) else None, concerns=str(concerns), message=message)


def row_faults(connection: Connection, project: str, replay: Replay) -> Iterator[Fault]:
    for table, key_columns in KEYS.items():
        unseen = dict(replay.rows[table])
        for row in stream(connection, select(*_as_stored(table)).where(_of(table, project))):
            if expected := unseen.pop(tuple(row[column] for column in key_columns), None):
                yield from _differences(table, row, expected)
            else:
                yield _forged(table, row)
        for gone in unseen.values():
            message = f"A row of {gone.concerns} in `{table.name}` is gone."
            yield fault(gone.seq, gone.concerns, message)
        for is_reached in _ways_in(table, project):
            intruders = select(table).where(is_reached, table.c.project != project)
            yield from (_forged(table, row) for row in stream(connection, intruders))


def _differences(table: Table, row: RowMapping, expected: Expected) -> Iterator[Fault]:
    causes = [
        f"has another `{column}` than the ledger says"
        for column, value in expected.columns.items()
        if row[column] != value
    ]
    if any(digest_of(row) != digest for digest_of, digest in expected.digests.items()):
        causes.append("was edited after it was recorded")
    for cause in causes:
        message = f"A row of {expected.concerns} in `{table.name}` {cause}."
        yield fault(expected.seq, expected.concerns, message)


def _forged(table: Table, row: RowMapping) -> Fault:
    named = next(row[column] for column in _NAMING_COLUMNS if column in row)
    return fault(row.get("seq"), named, f"A row of {named} in `{table.name}` has no ledger entry.")


class _StrictBoolean(TypeDecorator[Any]):
    """SQLite stores any value as a truth value, and SQL and Python may then read it differently."""

    impl, cache_ok = Integer, True

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return {0: False, 1: True}.get(value, value)


def _as_stored(table: Table) -> list[ColumnElement[Any]]:
    return [
        type_coerce(column, _StrictBoolean).label(column.name)
        if isinstance(column.type, Boolean)
        else column
        for column in table.c
    ]


def _of(table: Table, project: str) -> ColumnElement[bool]:
    if table is overlaps:
        return overlaps.c.matrix_id.in_(select(matrices.c.id).where(_of(matrices, project)))
    return table.c["name" if table is projects else "project"] == project


def _ways_in(table: Table, project: str) -> Iterator[ColumnElement[bool]]:
    """Views follow indexes from the project's records, whatever project a row claims."""
    for index in table.indexes:
        column = index.columns[0]
        if column.name in _REFERENCES:
            own = _REFERENCES[column.name].alias()
            yield column.in_(select(own.c.id).where(own.c.project == project))
    if table in REPEATED.values():
        yield table.c.id.in_(indexed_under(table, ("project", project)))
