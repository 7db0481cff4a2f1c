"""Rows that the chain covers: each is written with an entry that holds its digest."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, Row, Table, insert, select, update

from stackledger.domain.ledger.chain import Action, LockedChain, digest_of
from stackledger.domain.ledger.searchable import Searchable
from stackledger.schemas.analyses import UNFINISHED
from stackledger.schemas.common import Described, Recorded
from stackledger.storage import schema
from stackledger.storage.encoding import digest, new_id, to_datetime
from stackledger.storage.search import Facet, index_record

_STAMP = ("project", "seq", "created_at", "actor")
_RECORD = (*_STAMP, "id", "name", "fingerprint", "document")
_SCORED = ("fit_id", "matrix_id", "evaluated_rows")
_OF_SERIES = (*_STAMP, "series_id", "document")
_TARGETS = ("first_target", "last_target")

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
    Action.SERIES_CREATED: (schema.series, (*_OF_SERIES, "name")),
    Action.ROUND_RECORDED: (schema.series_rounds, (*_OF_SERIES, *_TARGETS, "origin", "fit_id")),
    Action.OUTCOMES_RECORDED: (schema.series_releases, (*_OF_SERIES, *_TARGETS, "as_of")),
    Action.VERSION_REGISTERED: (
        schema.registry_versions,
        (*_STAMP, "name", "version", "fit_id", "description"),
    ),
    Action.ALIAS_MOVED: (
        schema.alias_moves,
        (*_STAMP, "name", "alias", "version", "previous_version", "reason"),
    ),
}
# An analysis is held in two parts, so that its end cannot vouch for a request edited meanwhile.
ANALYSIS_REQUEST = ("id", "project", "fit_id", "kind", "options", "actor", "created_at")
ANALYSIS_OUTCOME = ("status", "progress", "finished_at", "error", "result")
REPEATED = {
    Action.MATRIX_REPEATED: schema.matrices,
    Action.MATRIX_RESTORED: schema.matrices,
    Action.FIT_REPEATED: schema.fits,
    Action.EVALUATION_REPEATED: schema.evaluations,
    Action.CHALLENGE_REPEATED: schema.challenges,
}
_INSERTS = {action: insert(table) for action, (table, _) in HASHED_COLUMNS.items()}


def request_digest(analysis: Mapping[Any, Any]) -> str:
    return digest_of(analysis, ANALYSIS_REQUEST)


def outcome_digest(analysis: Mapping[Any, Any]) -> str | None:
    """None while it is under way, when its status and progress are the job's own business."""
    outcome = {column: analysis[column] for column in ANALYSIS_OUTCOME}
    status, progress, *rest = outcome.values()
    if status in UNFINISHED and all(value is None for value in rest):
        return None
    return digest(outcome | {"progress": repr(progress)})


def write_hashed_row(
    chain: LockedChain, action: Action, concerns: str, columns: dict[str, Any], /, **details: Any
) -> dict[str, Any]:
    row = chain.stamp() | columns
    chain.connection.execute(_INSERTS[action], row)
    chain.append(
        action, concerns, record_sha256=digest_of(row, HASHED_COLUMNS[action][1]), **details
    )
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
    searchable = Searchable.of_record(vars(record), list(models), request.provenance)
    columns = columns | {
        "id": record.id,
        "name": record.name,
        "search_text": searchable.text,
        "document": record.model_dump_json(),
    }
    row = write_hashed_row(chain, action, record.id, columns, **details)
    index_record(chain.connection, HASHED_COLUMNS[action][0], row, [*facets, *searchable.facets])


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
    if not (described["tags"] or described["name"]):
        return
    stored = select(table.c.id, table.c.created_at, table.c.search_text)
    row = connection.execute(stored.where(table.c.id == record_id)).one()
    found = Searchable(row.search_text).with_repeats([described])
    if found.text != row.search_text:
        change = update(table).where(table.c.id == record_id).values(search_text=found.text)
        connection.execute(change)
    new_words = {"search_text": found.text.removeprefix(row.search_text)}
    index_record(connection, table, row._asdict() | new_words, found.facets)
