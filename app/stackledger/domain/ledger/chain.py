"""Appending to a project's chain, under the lock that gives its events one order."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, NoReturn

from sqlalchemy import Connection, bindparam, insert, select, update

from stackledger.domain.ledger.mentions import index_mentions
from stackledger.errors import NotFoundError, StackledgerError
from stackledger.schemas.ledger import Head
from stackledger.storage import Store
from stackledger.storage.encoding import digest, json_text, now
from stackledger.storage.schema import ledger, projects

GENESIS_HASH = "0" * 64
SERVICE_ACTOR = "stackledger"
PROJECT_COLUMNS = ("name", "description", "actor", "created_at")
_HASHED = (
    "project",
    "seq",
    "created_at",
    "actor",
    "action",
    "concerns",
    "details",
    "previous_hash",
)


class Action(StrEnum):
    PROJECT_CREATED = "project.created"
    PROJECT_UPGRADED = "project.upgraded"
    PROJECT_RECHECKED = "project.rechecked"
    MATRIX_UPLOADED = "matrix.uploaded"
    MATRIX_REPEATED = "matrix.repeated"
    MATRIX_DOWNLOADED = "matrix.downloaded"
    MATRIX_WITHDRAWN = "matrix.withdrawn"
    MATRIX_COHORT_CORRECTED = "matrix.cohort_corrected"
    MATRIX_DECLARED_DISTINCT = "matrix.declared_distinct"
    MATRIX_SUPERSEDED = "matrix.superseded"
    MATRIX_BUDGET_GRANTED = "matrix.budget_granted"
    MATRIX_ERASED = "matrix.erased"
    MATRIX_RESTORED = "matrix.restored"
    FIT_RECORDED = "fit.recorded"
    FIT_REPEATED = "fit.repeated"
    FIT_REFUSED = "fit.refused"
    ANALYSIS_STARTED = "analysis.started"
    ANALYSIS_ENDED = "analysis.ended"
    TEST_SET_SPENT = "test_set.spent"
    EVALUATION_RECORDED = "evaluation.recorded"
    FURTHER_LOOK = "evaluation.further_look"
    EVALUATION_REPEATED = "evaluation.repeated"
    EVALUATION_REFUSED = "evaluation.refused"
    CHALLENGE_ANSWERED = "challenge.answered"
    CHALLENGE_REPEATED = "challenge.repeated"
    CHALLENGE_REFUSED = "challenge.refused"
    SERIES_CREATED = "series.created"
    ROUND_RECORDED = "series.round_recorded"
    OUTCOMES_RECORDED = "series.outcomes_recorded"
    SERIES_REFUSED = "series.refused"
    VERSION_REGISTERED = "registry.version_registered"
    ALIAS_MOVED = "registry.alias_moved"
    REGISTRY_ENTRY_CHANGED = "registry.entry_changed"


_HEAD = select(projects.c.head_seq, projects.c.head_hash, projects.c.head_at).where(
    projects.c.name == bindparam("project")
)
_LOCK_HEAD = _HEAD.with_for_update(key_share=True)
_MOVE_HEAD = update(projects).where(projects.c.name == bindparam("project"))
_APPEND = insert(ledger)


def digest_of(row: Mapping[Any, Any], columns: Iterable[str]) -> str:
    return digest({column: row[column] for column in columns})


def entry_hash(entry: Mapping[Any, Any]) -> str:
    return digest_of(entry, _HASHED)


def project_digest(connection: Connection, project: str) -> str:
    row = connection.execute(select(projects).where(projects.c.name == project)).mappings().one()
    return digest_of(row, PROJECT_COLUMNS)


def no_such_project(project: str) -> NotFoundError:
    return NotFoundError(
        f"There is no project {project!r}. A service-wide admin creates one with POST /v1/projects."
    )


def read_head(connection: Connection, project: str) -> Head:
    row = connection.execute(_HEAD, {"project": project}).first()
    if row is None:
        raise no_such_project(project)
    return Head(seq=row.head_seq, hash=row.head_hash)


class LockedChain:
    """A project's ledger, locked. What is read and written through it is one transaction."""

    def __init__(self, connection: Connection, project: str, actor: str) -> None:
        head = connection.execute(_LOCK_HEAD, {"project": project}).first()
        if head is None:
            raise no_such_project(project)
        self.connection = connection
        self.project = project
        self.actor = actor
        self.next_seq: int = head.head_seq + 1
        # Strictly rising even if a clock steps back, so that time order is ledger order.
        self.next_time: int = max(now(), head.head_at + 1)
        self._hash: str = head.head_hash

    def stamp(self) -> dict[str, Any]:
        """The columns that tie a row to the next entry."""
        return {
            "project": self.project,
            "seq": self.next_seq,
            "created_at": self.next_time,
            "actor": self.actor,
        }

    def append(self, action: Action, concerns: str, /, **details: Any) -> None:
        if self.next_seq == 1:  # Whatever its action: no entry creates the default project.
            details["project_sha256"] = project_digest(self.connection, self.project)
        entry = self.stamp() | {
            "action": action.value,
            "concerns": concerns,
            "details": json_text(details),
            "previous_hash": self._hash,
        }
        self._hash = entry_hash(entry)
        self.connection.execute(_APPEND, entry | {"hash": self._hash})
        index_mentions(self.connection, entry, details)
        head = {"head_seq": self.next_seq, "head_hash": self._hash, "head_at": self.next_time}
        self.connection.execute(_MOVE_HEAD, {"project": self.project, **head})
        self.next_seq += 1
        self.next_time += 1

    def refuse(
        self, action: Action, concerns: str, refusal: StackledgerError, /, **details: Any
    ) -> NoReturn:
        """Commit the refusal as an entry, then raise it."""
        self.append(action, concerns, code=refusal.code, detail=refusal.detail, **details)
        self.connection.commit()
        raise refusal


@contextmanager
def lock_chain(store: Store, project: str, actor: str) -> Iterator[LockedChain]:
    with store.database.write() as connection:
        yield LockedChain(connection, project, actor)
