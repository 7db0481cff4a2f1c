"""The records that an entry names, by which the ledger's filter finds it too."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from stackledger.storage.database import insert_missing
from stackledger.storage.schema import ledger_mentions

# Part of the stored format: a field that old entries have must not join the list.
_NAMING_FIELDS = (
    *("fit_id", "against_fit_id", "against_fits"),
    *("matrix_id", "matrix_ids", "test_sets", "supersedes", "from"),
)


def mentioned_in(concerns: str, details: Mapping[str, Any]) -> set[str]:
    values = filter(None, map(details.get, _NAMING_FIELDS))
    named = {each for value in values for each in ([value] if isinstance(value, str) else value)}
    return named - {concerns}


def index_mentions(
    connection: Connection, entry: Mapping[Any, Any], details: Mapping[str, Any]
) -> None:
    if ids := mentioned_in(entry["concerns"], details):
        place = {"project": entry["project"], "seq": entry["seq"]}
        insert_missing(connection, ledger_mentions, [place | {"record_id": each} for each in ids])
