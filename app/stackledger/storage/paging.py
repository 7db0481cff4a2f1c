"""Keyset paging, newest first: each item shows once, whatever is written between pages."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Connection, Integer, Row, Select, literal, tuple_

from stackledger.errors import InvalidInputError
from stackledger.schemas.queries import PageQuery

Keys = Sequence[ColumnElement[Any]]


def fetch_page(
    connection: Connection, statement: Select[Any], keys: Keys, query: PageQuery
) -> tuple[Sequence[Row[Any]], str | None]:
    """`keys` order the rows, and are unique together. Only the last may be text."""
    statement = statement.add_columns(*(key.label(f"key_{i}") for i, key in enumerate(keys)))
    rows = connection.execute(
        statement.where(*after_cursor(keys, query.cursor))
        .order_by(*(key.desc() for key in keys))
        .limit(query.limit + 1)
    ).all()
    if len(rows) <= query.limit:
        return rows, None
    return rows[:-1], ".".join(map(str, rows[-2][-len(keys) :]))


def after_cursor(keys: Keys, cursor: str | None) -> list[ColumnElement[bool]]:
    if not cursor:
        return []
    try:
        bounds = [
            literal(_integer(part), BigInteger) if isinstance(key.type, Integer) else literal(part)
            for key, part in zip(keys, cursor.split(".", len(keys) - 1), strict=True)
        ]
    except ValueError:
        raise InvalidInputError(
            "cursor: pass the `next_cursor` of this same list, unchanged."
        ) from None
    return [tuple_(*keys) < tuple_(*bounds)]


def _integer(text: str) -> int:
    if not 0 <= (value := int(text)) < 2**63:
        raise ValueError(text)
    return value
