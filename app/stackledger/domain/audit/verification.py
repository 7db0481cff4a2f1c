"""Recomputing a project's chain, and holding everything stored against it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, func, select

from stackledger.domain.audit.replay import Replay
from stackledger.domain.audit.row_faults import fault, row_faults
from stackledger.domain.audit.search_faults import search_faults
from stackledger.domain.ledger.chain import GENESIS_HASH, entry_hash, read_head
from stackledger.domain.matrices.codec import decode_numbers
from stackledger.domain.matrices.sameness import NOISE, checksum_of
from stackledger.domain.matrices.stored_matrix import StoredMatrix, read_matrix_row
from stackledger.domain.rounds.records import blobs_of, rows_with_blobs
from stackledger.errors import DamagedBlobError
from stackledger.schemas.ledger import Fault, Verification
from stackledger.storage import Store
from stackledger.storage.database import stream
from stackledger.storage.schema import ledger, matrices, projects

_MAX_FAULTS = 100


def verify_project(store: Store, project: str) -> Verification:
    with store.database.snapshot() as connection:
        head = read_head(connection, project)
        count = select(func.count()).where(ledger.c.project == project)
        n_entries = connection.execute(count).scalar_one()
        replay = Replay(project)
        faults = _first(_chain_faults(connection, project, replay))
        faults += _first(row_faults(connection, project, replay))
        damaged = {each.concerns for each in faults}
        faults += _first(search_faults(connection, project, replay, damaged))
        if len(faults) < _MAX_FAULTS:
            faults += _first(_value_faults(store, connection, project, damaged))
            faults += _first(_series_faults(store, connection, project, damaged))
    return Verification(
        project=project,
        valid=not faults,
        n_entries=n_entries,
        head=head,
        faults=faults[:_MAX_FAULTS],
    )


def verify_all(store: Store) -> list[Verification]:
    with store.database.read() as connection:
        names = connection.scalars(select(projects.c.name).order_by(projects.c.name)).all()
    return [verify_project(store, name) for name in names]


def _first(faults: Iterator[Fault]) -> list[Fault]:
    return list(islice(faults, _MAX_FAULTS))


def _chain_faults(connection: Connection, project: str, replay: Replay) -> Iterator[Fault]:
    seq, previous_hash = 0, GENESIS_HASH
    entries = select(ledger).where(ledger.c.project == project).order_by(ledger.c.seq)
    for entry in stream(connection, entries):
        causes = []
        if (entry.seq, entry.previous_hash) != (seq + 1, previous_hash):
            causes.append("does not follow from the entry before")
        if entry_hash(entry) != entry.hash:
            causes.append("was edited: its hash does not match")
        try:
            replay.apply(entry)
        except (LookupError, TypeError, ValueError, AttributeError):
            causes.append("cannot be replayed")
        for cause in causes:
            yield fault(entry.seq, entry.concerns, f"The entry on {entry.concerns} {cause}.")
        seq, previous_hash = entry.seq if isinstance(entry.seq, int) else seq, entry.hash


def _value_faults(
    store: Store, connection: Connection, project: str, damaged: set[str | None]
) -> Iterator[Fault]:
    is_waiting = connection.scalar(
        select(projects.c.needs_recheck).where(projects.c.name == project)
    )
    for row in connection.execute(select(matrices).where(matrices.c.project == project)).all():
        try:
            if not _holds_its_checksum(store, row) and not is_waiting:
                yield fault(
                    row.seq, row.id, f"The `checksum` of {row.id} is not that of its values."
                )
        except DamagedBlobError as error:
            with store.database.read() as later:
                is_needed = error.facts["blob"] in read_matrix_row(later, row.id).blobs
            if is_needed:  # Or else it was erased meanwhile.
                yield fault(row.seq, row.id, f"Matrix {row.id} is damaged. {error.detail}")
        except (TypeError, ValueError):
            if not damaged:  # An edited row has been named, and may not be readable.
                raise


def _series_faults(
    store: Store, connection: Connection, project: str, damaged: set[str | None]
) -> Iterator[Fault]:
    for row in rows_with_blobs(connection, project):
        try:
            for blob in () if row.series_id in damaged else blobs_of(row):
                store.blobs.get(project, blob)
        except DamagedBlobError as error:
            message = f"Series {row.series_id} lacks an intact blob {error.facts['blob']}."
            yield fault(row.seq, row.series_id, message)
        except (LookupError, TypeError, ValueError):
            if not damaged:
                raise


def _holds_its_checksum(store: Store, row: Row[Any]) -> bool:
    """Reading a blob checks its digest. No entry holds a checksum, which tells of values."""
    matrix = StoredMatrix(row)
    is_compared = not (matrix.erased or matrix.withdrawn)
    for blob in matrix.blobs:
        if not (is_compared and blob == matrix.layout.values_blob):
            store.blobs.get(matrix.project, blob)
    if not is_compared:
        return matrix.withdrawn or row.checksum is None
    checksum = checksum_of(decode_numbers(store.blobs, matrix.project, matrix.layout))
    return isinstance(row.checksum, float) and abs(row.checksum - checksum) < NOISE
