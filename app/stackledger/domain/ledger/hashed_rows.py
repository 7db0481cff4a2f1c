"""Rows that the chain covers: each is written with an entry that holds its digest."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import Connection, Row, Table, insert, select, update

from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.schemas.common import Described, Recorded
from stackledger.storage import schema
from stackledger.storage.encoding import digest, new_id, to_datetime
from stackledger.storage.search import Facet, index_record, words_of

_STAMP = ("project", "seq", "created_at", "actor")
_RECORD = (*_STAMP, "id", "name", "fingerprint", "document")
_SCORED = ("fit_id", "matrix_id", "evaluated_rows")

# Part of the stored format: a column added later must not join a list that old entries hashed.
HASHED_COLUMNS: dict[Action, tuple[Table, tuple[str, ...]]] = {
    Action.MATRIX_UPLOADED: (
        schema.matrices,
        (*_RECORD, "role", "n_rows", "layout"),
    ),
    Action.FIT_RECORDED: (schema.fits, (*_RECORD, "matrix_id", "diagnostics")),
    Action.EVALUATION_RECORDED: (schema.evaluations, (*_RECORD, *_SCORED)),
    Action.FURTHER_LOOK: (schema.further_looks, (*_STAMP, "evaluation_id", *_SCORED)),
    Action.CHALLENGE_ANSWERED: (schema.challenges, (*_RECORD, *_SCORED, "won")),
    Action.VERSION_REGISTERED: (
        schema.registry_versions,
        (*_STAMP, "name", "version", "fit_id", "description"),
    ),
    Action.ALIAS_MOVED: (
        schema.alias_moves,
        (*_STAMP, "name", "alias", "version", "previous_version", "reason"),
    ),
}
REPEATED = {
    Action.MATRIX_REPEATED: schema.matrices,
    Action.MATRIX_RESTORED: schema.matrices,
    Action.FIT_REPEATED: schema.fits,
    Action.EVALUATION_REPEATED: schema.evaluations,
    Action.CHALLENGE_REPEATED: schema.challenges,
}
_INSERTS = {action: insert(table) for action, (table, _) in HASHED_COLUMNS.items()}


def row_digest(action: Action, row: Mapping[Any, Any]) -> str:
    return digest({column: row[column] for column in HASHED_COLUMNS[action][1]})


def write_hashed_row(
    chain: LockedChain, action: Action, concerns: str, columns: dict[str, Any], /, **details: Any
) -> dict[str, Any]:
    row = chain.stamp() | columns
    chain.connection.execute(_INSERTS[action], row)
    chain.append(action, concerns, record_sha256=row_digest(action, row), **details)
    return row


def new_record(chain: LockedChain, prefix: str, request: Described) -> dict[str, Any]:
    """The fields of `Recorded`, for the record that the chain's next entry will hold."""
    return chain.stamp() | {
        "id": new_id(prefix),
        "created_at": to_datetime(chain.next_time),
        "name": request.name,
        "tags": request.tags,
    }


def write_record(
    chain: LockedChain,
    action: Action,
    record: Recorded,
    request: Described,
    *,
    models: Iterable[str],
    facets: Iterable[Facet],
    columns: dict[str, Any],
    details: dict[str, Any],
) -> None:
    """Store a matrix, fit, evaluation or challenge, with its entry and its search terms."""
    tags = _tag_terms(record.tags)
    words = words_of(record.id, record.name or "", *tags, *models, *_texts(request.provenance))
    columns = columns | {
        "id": record.id,
        "name": record.name,
        "search_text": _search_text(words),
        "document": record.model_dump_json(),
    }
    row = write_hashed_row(chain, action, record.id, columns, **details)
    facets = [
        *facets,
        ("project", chain.project),
        ("actor", chain.actor),
        *(("model", model) for model in models),
        *(("tag", tag) for tag in tags),
    ]
    index_record(chain.connection, HASHED_COLUMNS[action][0], row, facets)


def find_repeat(
    connection: Connection, table: Table, project: str, fingerprint: str
) -> list[Row[Any]]:
    """Stored records of the same request, oldest first."""
    same = select(table).where(table.c.project == project, table.c.fingerprint == fingerprint)
    return sorted(connection.execute(same), key=lambda row: row.seq)


def note_repeat(
    chain: LockedChain, action: Action, record_id: str, request: Described, /, **details: Any
) -> None:
    described = request.model_dump(include=set(Described.model_fields))
    chain.append(action, record_id, **described, **details)
    index_repeat(chain.connection, REPEATED[action], record_id, described)


def index_repeat(
    connection: Connection, table: Table, record_id: str, described: Mapping[str, Any]
) -> None:
    """Lets a search find a record by the name and tags of a repeat."""
    tags = _tag_terms(described["tags"])
    if not (tags or described["name"]):
        return
    stored = select(table.c.id, table.c.created_at, table.c.search_text)
    row = connection.execute(stored.where(table.c.id == record_id)).one()
    text = _search_text(words_of(row.search_text, described["name"] or "", *tags))
    if text != row.search_text:
        connection.execute(update(table).where(table.c.id == record_id).values(search_text=text))
    new_words = {"search_text": text.removeprefix(row.search_text)}
    index_record(connection, table, row._asdict() | new_words, (("tag", tag) for tag in tags))


def _tag_terms(tags: list[str] | dict[str, str]) -> list[str]:
    pairs = tags.items() if isinstance(tags, dict) else ()
    return [*tags, *(f"{key}={value}" for key, value in pairs)]


def _search_text(words: list[str]) -> str:
    return "".join(f" {word}" for word in words)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str | int):
        yield str(value)
