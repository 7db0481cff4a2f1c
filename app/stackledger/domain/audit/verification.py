"""Recomputing a project's chain, and holding everything stored against it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import Connection, RowMapping, select

from stackledger.domain.guard.budgets import stored_budget
from stackledger.domain.ledger.chain import GENESIS_HASH, Action, entry_hash, read_head
from stackledger.domain.ledger.hashed_rows import HASHED_COLUMNS, row_digest
from stackledger.domain.matrices.stored_matrix import StoredMatrix, read_matrix_row
from stackledger.domain.overlap.stored_overlaps import overlap_digests
from stackledger.errors import DamagedBlobError
from stackledger.schemas.ledger import Fault, Head, Verification
from stackledger.schemas.matrices import Budget
from stackledger.storage import Store
from stackledger.storage.database import stream
from stackledger.storage.schema import ledger, matrices, overlaps, projects

_MAX_FAULTS = 100


@dataclass
class _Replay:
    """What the entries say the tables must hold."""

    n_entries: int = 0
    records: dict[tuple[str, int], tuple[str, str]] = field(default_factory=dict)
    matrices: dict[str, dict[str, Any]] = field(default_factory=dict)
    overlaps: dict[str, str] = field(default_factory=dict)

    def apply(self, entry: RowMapping) -> None:
        action, concerns, details = entry.action, entry.concerns, orjson.loads(entry.details)
        if action in HASHED_COLUMNS:
            self.records[action, entry.seq] = (concerns, details["record_sha256"])
        match action:
            case Action.MATRIX_UPLOADED:
                fresh = {"withdrawn": False, "trace_blob": None, "download_seq": None}
                fresh |= {"superseded_by": None, "budget": None, "amendments": None}
                self.matrices[concerns] = fresh | {"cohort": details["cohort"]}
            case Action.MATRIX_COHORT_CORRECTED:
                self.matrices[concerns]["cohort"] = details["cohort"]
                # The first release dropped them all, and did not list them.
                by_id = [key for key in self.overlaps if concerns in key and key.endswith(" ids")]
                details.setdefault("dropped_overlaps", by_id)
            case Action.MATRIX_SUPERSEDED:
                for matrix_id, columns in self.matrices.items():
                    if details["supersedes"] in (matrix_id, columns["superseded_by"]):
                        columns["superseded_by"] = concerns
                self.matrices[concerns]["superseded_by"] = None
            case Action.MATRIX_BUDGET_GRANTED:
                self.matrices[concerns]["budget"] = stored_budget(Budget(**details), entry.seq)
            case Action.MATRIX_WITHDRAWN:
                self.matrices[concerns]["withdrawn"] = True
            case Action.MATRIX_ERASED | Action.MATRIX_RESTORED:
                self.matrices[concerns]["trace_blob"] = details.get("trace_sha256")
            case Action.MATRIX_DOWNLOADED if self.matrices[concerns]["download_seq"] is None:
                self.matrices[concerns]["download_seq"] = entry.seq
        for matrix_id, text in details.get("amendments", {}).items():
            self.matrices[matrix_id]["amendments"] = text
        if action == Action.MATRIX_UPLOADED or "dropped_overlaps" in details:
            for key in details.get("dropped_overlaps", ()):
                del self.overlaps[key]
            self.overlaps |= details["overlaps"]


def verify_project(store: Store, project: str) -> Verification:
    replay = _Replay()
    with store.database.snapshot() as connection:
        head = read_head(connection, project)
        faults = list(islice(_faults(store, connection, project, head, replay), _MAX_FAULTS))
    return Verification(
        project=project, valid=not faults, n_entries=replay.n_entries, head=head, faults=faults
    )


def verify_all(store: Store) -> list[Verification]:
    with store.database.read() as connection:
        names = connection.scalars(select(projects.c.name).order_by(projects.c.name)).all()
    return [verify_project(store, name) for name in names]


def _faults(
    store: Store, connection: Connection, project: str, head: Head, replay: _Replay
) -> Iterator[Fault]:
    yield from _chain_faults(connection, project, head, replay)
    yield from _record_faults(connection, project, replay)
    yield from _overlap_faults(connection, project, replay)
    for row in connection.execute(select(matrices).where(matrices.c.project == project)).all():
        for column, expected in replay.matrices.get(row.id, {}).items():
            if getattr(row, column) != expected:
                yield _fault(row.seq, row.id, f"Its `{column}` is not what the ledger says.")
        yield from _blob_faults(store, StoredMatrix(row))


def _fault(seq: int | None, concerns: str | None, message: str) -> Fault:
    return Fault(seq=seq, concerns=concerns, message=message)


def _chain_faults(
    connection: Connection, project: str, head: Head, replay: _Replay
) -> Iterator[Fault]:
    seq, previous_hash = 0, GENESIS_HASH
    entries = select(ledger).where(ledger.c.project == project).order_by(ledger.c.seq)
    for entry in stream(connection, entries):
        if entry.seq != seq + 1 or entry.previous_hash != previous_hash:
            yield _fault(entry.seq, entry.concerns, "It does not follow from the entry before.")
        if entry_hash(entry) != entry.hash:
            yield _fault(
                entry.seq, entry.concerns, "The entry was edited: its hash does not match."
            )
        try:
            replay.apply(entry)
        except (KeyError, TypeError, ValueError, AttributeError):
            yield _fault(entry.seq, entry.concerns, "The entry cannot be replayed.")
        seq, previous_hash = entry.seq, entry.hash
        replay.n_entries += 1
    if (seq, previous_hash) != (head.seq, head.hash):
        yield _fault(head.seq, None, f"The chain ends at entry {seq}, not at the recorded head.")


def _record_faults(connection: Connection, project: str, replay: _Replay) -> Iterator[Fault]:
    unseen = dict(replay.records)
    for action, (table, _) in HASHED_COLUMNS.items():
        for row in stream(connection, select(table).where(table.c.project == project)):
            named = row.get("id") or row.get("evaluation_id") or row["name"]
            concerns, digest = unseen.pop((action, row.seq), (named, None))
            if digest != row_digest(action, row):
                cause = "has no entry" if digest is None else "was edited after it was recorded"
                yield _fault(row.seq, concerns, f"Its row in `{table.name}` {cause}.")
    for (_, seq), (concerns, _) in unseen.items():
        yield _fault(seq, concerns, "The row that this entry records is gone.")


def _overlap_faults(connection: Connection, project: str, replay: _Replay) -> Iterator[Fault]:
    of_project = select(matrices.c.id).where(matrices.c.project == project)
    rows = stream(connection, select(overlaps).where(overlaps.c.matrix_id.in_(of_project)))
    differing = overlap_digests(rows).items() ^ replay.overlaps.items()
    for key in sorted({key for key, _ in differing}):
        matrix_id, other_id, found_by = key.split(" ", 2)
        yield _fault(None, matrix_id, f"Its overlap by {found_by} with {other_id} was changed.")


def _blob_faults(store: Store, matrix: StoredMatrix) -> Iterator[Fault]:
    try:
        blobs = matrix.blobs
    except ValueError:
        return  # An edited layout, which the row's digest has shown already.
    for blob in blobs:
        try:
            store.blobs.get(matrix.project, blob)
        except DamagedBlobError as error:
            with store.database.read() as connection:
                erased_meanwhile = blob not in read_matrix_row(connection, matrix.id).blobs
            if not erased_meanwhile:
                yield _fault(matrix.seq, matrix.id, error.detail)
