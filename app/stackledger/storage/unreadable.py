"""Damaged records: each is named, and takes no other down with it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from sqlalchemy.exc import DBAPIError

from stackledger.errors import DamagedBlobError, DamagedRecordError, StackledgerError
from stackledger.schemas.common import Unreadable

Stored = TypeVar("Stored")
View = TypeVar("View")

_NOT_THE_RECORDS_FAULT = (StackledgerError, DBAPIError, MemoryError)


@contextmanager
def reading(noun: str, name: object) -> Iterator[None]:
    """Around the decoding of a stored record, which damage can make fail in any way."""
    try:
        yield
    except _NOT_THE_RECORDS_FAULT:
        raise
    except Exception as error:
        raise DamagedRecordError(
            f"The stored {noun} {name} cannot be read. `stackledger ledger verify` names what is "
            "damaged; restore a backup from before the damage.",
            record=str(name),
        ) from error


def read_each(
    rows: Sequence[Stored],
    views_of: Callable[[Sequence[Stored]], list[View]],
    noun: str,
    name_of: Callable[[Any], object] = lambda row: row.id,
) -> tuple[list[View], list[Unreadable]]:
    """All at once, which takes fewer statements; one by one only if that fails."""
    with suppress(DamagedRecordError, DamagedBlobError), reading(noun, "of this list"):
        return views_of(rows), []
    views, unreadable = [], []
    for row in rows:
        try:
            with reading(noun, name_of(row)):
                views += views_of([row])
        except (DamagedRecordError, DamagedBlobError) as error:
            logging.getLogger(__name__).error(error.code, exc_info=error)
            unreadable.append(Unreadable(id=str(name_of(row)), message=error.detail))
    return views, unreadable
