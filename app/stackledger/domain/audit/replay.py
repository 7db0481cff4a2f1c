"""Replaying a chain into the rows that it says the tables hold."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import orjson
from sqlalchemy import RowMapping, Table

from stackledger.domain.guard.budgets import stored_budget
from stackledger.domain.ledger.chain import GENESIS_HASH, PROJECT_COLUMNS, Action, digest_of
from stackledger.domain.ledger.hashed_rows import (
    HASHED_COLUMNS,
    REPEATED,
    outcome_digest,
    request_digest,
)
from stackledger.domain.ledger.mentions import mentioned_in
from stackledger.domain.overlap.stored_overlaps import overlap_digest
from stackledger.schemas.matrices import Budget
from stackledger.storage import schema

Key = tuple[Any, ...]
Digester = Callable[[Mapping[Any, Any]], str | None]

# Every table that the chain accounts for row by row, and what tells a project's rows apart.
KEYS: dict[Table, tuple[str, ...]] = {
    schema.projects: ("name",),
    **{table: ("seq",) for table, _ in HASHED_COLUMNS.values()},
    schema.overlaps: ("matrix_id", "other_id", "found_by"),
    schema.analyses: ("id",),
    schema.registry_entries: ("name",),
    schema.ledger_mentions: ("record_id", "seq"),
}
_UNTOUCHED_MATRIX = {"withdrawn": False} | dict.fromkeys(
    ("trace_blob", "download_seq", "superseded_by", "budget", "amendments")
)


@dataclass(slots=True)
class Expected:
    """A row: what some of its columns are, and what the others hash to."""

    seq: int | None
    concerns: str
    columns: dict[str, Any] = field(default_factory=dict)
    digests: dict[Digester, str | None] = field(default_factory=dict)


class Replay:
    def __init__(self, project: str) -> None:
        self.rows: dict[Table, dict[Key, Expected]] = {table: {} for table in KEYS}
        self.repeats: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        """By record: the name and tags of each."""
        self._matrices: dict[str, dict[str, Any]] = {}
        self._corrected_by: defaultdict[str, set[str]] = defaultdict(set)
        self._overlaps_by_id: defaultdict[str, list[Key]] = defaultdict(list)
        # Only the default project has no entry, and only until it is first used.
        unused = {"name": "default", "description": None, "actor": "local", "needs_recheck": False}
        empty_chain = {"head_seq": 0, "head_hash": GENESIS_HASH, "head_at": 0}
        self._project = Expected(None, project, unused | empty_chain)
        self.rows[schema.projects][project,] = self._project

    def apply(self, entry: RowMapping) -> None:
        head = {"head_seq": entry.seq, "head_hash": entry.hash, "head_at": entry.created_at}
        needs_recheck = self._project.columns["needs_recheck"]
        self._project.columns = head | {"needs_recheck": needs_recheck}
        details = orjson.loads(entry.details)
        if entry.action in HASHED_COLUMNS:
            table, columns = HASHED_COLUMNS[entry.action]
            digests = {_hashing(columns): details["record_sha256"]}
            self.rows[table][entry.seq,] = Expected(entry.seq, entry.concerns, {}, digests)
        if entry.action in REPEATED and (details["name"] or details["tags"]):
            self.repeats[entry.concerns].append({key: details[key] for key in ("name", "tags")})
        for record_id in mentioned_in(entry.concerns, details):
            self.rows[schema.ledger_mentions][record_id, entry.seq] = Expected(entry.seq, record_id)
        self._to_project(entry, details)
        self._to_analyses(entry, details)
        self._to_registry(entry, details)
        self._to_matrices(entry, details)
        self._to_overlaps(entry, details)

    def _to_project(self, entry: RowMapping, details: dict[str, Any]) -> None:
        if "project_sha256" in details:
            self._project.digests.setdefault(_hashing(PROJECT_COLUMNS), details["project_sha256"])
        if entry.action in (Action.PROJECT_UPGRADED, Action.PROJECT_RECHECKED):
            self._project.columns["needs_recheck"] = details.get("needs_recheck", False)

    def _to_analyses(self, entry: RowMapping, details: dict[str, Any]) -> None:
        rows = self.rows[schema.analyses]
        if entry.action == Action.ANALYSIS_ENDED:
            # An analysis ends once. A second end follows an edit that set it going again.
            digests = rows[entry.concerns,].digests
            digests[outcome_digest] = digests[outcome_digest] or details["outcome_sha256"]
        is_start = entry.action == Action.ANALYSIS_STARTED
        started = {entry.concerns: details} if is_start else details.get("analyses", {})
        for analysis_id, held in started.items():
            digests = {
                request_digest: held["request_sha256"],
                outcome_digest: held.get("outcome_sha256"),
            }
            rows.setdefault((analysis_id,), Expected(entry.seq, analysis_id, {}, digests))

    def _to_registry(self, entry: RowMapping, details: dict[str, Any]) -> None:
        rows = self.rows[schema.registry_entries]
        if entry.action == Action.VERSION_REGISTERED:
            new = {"description": None, "archived": False, "created_at": entry.created_at}
            rows.setdefault((entry.concerns,), Expected(entry.seq, entry.concerns, new))
        elif entry.action == Action.REGISTRY_ENTRY_CHANGED:
            columns = rows[entry.concerns,].columns
            columns |= {column: details[column] for column in columns.keys() & details.keys()}

    def _to_matrices(self, entry: RowMapping, details: dict[str, Any]) -> None:
        matrices, concerns = self._matrices, entry.concerns
        match entry.action:
            case Action.MATRIX_UPLOADED:
                matrices[concerns] = self.rows[schema.matrices][entry.seq,].columns
                matrices[concerns] |= _UNTOUCHED_MATRIX | {"cohort": details["cohort"]}
            case Action.MATRIX_COHORT_CORRECTED:
                matrices[concerns]["cohort"] = details["cohort"]
            case Action.MATRIX_SUPERSEDED:
                wrong = details["supersedes"]
                earlier = {wrong, *self._corrected_by.pop(wrong, ())} - {concerns}
                self._corrected_by[matrices[concerns]["superseded_by"]].discard(concerns)
                self._corrected_by[concerns] |= earlier
                for matrix_id in earlier:
                    matrices[matrix_id]["superseded_by"] = concerns
                matrices[concerns]["superseded_by"] = None
            case Action.MATRIX_BUDGET_GRANTED:
                matrices[concerns]["budget"] = stored_budget(Budget(**details), entry.seq)
            case Action.MATRIX_WITHDRAWN:
                matrices[concerns]["withdrawn"] = True
            case Action.MATRIX_ERASED | Action.MATRIX_RESTORED:
                matrices[concerns]["trace_blob"] = details.get("trace_sha256")
            case Action.MATRIX_DOWNLOADED if matrices[concerns]["download_seq"] is None:
                matrices[concerns]["download_seq"] = entry.seq
        for matrix_id, text in details.get("amendments", {}).items():
            matrices[matrix_id]["amendments"] = text

    def _to_overlaps(self, entry: RowMapping, details: dict[str, Any]) -> None:
        rows = self.rows[schema.overlaps]
        if "dropped_overlaps" in details:
            for text in details["dropped_overlaps"]:
                del rows[tuple(text.split(" "))]
        elif entry.action == Action.MATRIX_COHORT_CORRECTED:
            # The first release dropped all those by id, and did not list them.
            for key in self._overlaps_by_id.pop(entry.concerns, ()):
                rows.pop(key, None)
        elif entry.action != Action.MATRIX_UPLOADED:
            return
        for text, digest in details["overlaps"].items():
            one, other, ground = key = tuple(text.split(" "))
            rows[key] = Expected(entry.seq, one, {}, {overlap_digest: digest})
            if ground == "ids":
                self._overlaps_by_id[one].append(key)
                self._overlaps_by_id[other].append(key)


@cache
def _hashing(columns: tuple[str, ...]) -> Digester:
    return partial(digest_of, columns=columns)
