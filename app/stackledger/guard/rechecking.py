"""Holding what an earlier release stored to today's rules, which find more overlaps."""

import logging

from sqlalchemy import select, update

from stackledger.errors import DamagedBlobError
from stackledger.ledger.chain import Action, Book, open_book
from stackledger.ledger.entries import find_entries
from stackledger.ledger.records import REPEATED, index_repeat
from stackledger.matrices.codec import decode_numbers
from stackledger.matrices.records import amend_matrix
from stackledger.matrices.sameness import checksum_of
from stackledger.overlap.records import OverlapChange
from stackledger.overlap.refinding import refind_overlaps
from stackledger.overlap.search import counterparts, failing_closed
from stackledger.settings import Settings
from stackledger.storage import Store
from stackledger.storage.schema import projects

_ACTOR = "stackledger"
_WAITING = select(projects.c.name).where(projects.c.needs_recheck)


def open_store(settings: Settings) -> Store:
    """With the schema and the overlaps brought up to date."""
    store = Store.open(settings)
    recheck_projects(store)
    return store


def recheck_projects(store: Store) -> None:
    with store.database.read() as connection:
        store.projects_to_recheck.update(connection.scalars(_WAITING))
    for project in sorted(store.projects_to_recheck):
        try:
            require_rechecked(store, project)
        except DamagedBlobError as error:
            # The service must start, since an upload is what mends a blob.
            logging.getLogger(__name__).warning("Project %s waits. %s", project, error.detail)


def require_rechecked(store: Store, project: str) -> None:
    """Call it before the guard is asked to let anything through."""
    if project not in store.projects_to_recheck:
        return
    with open_book(store, project, _ACTOR) as book:
        if book.connection.scalar(_WAITING.where(projects.c.name == project)):
            _recheck(store, book)
    store.projects_to_recheck.discard(project)


def _recheck(store: Store, book: Book) -> None:
    connection, change = book.connection, OverlapChange()
    stored = counterparts(connection, book.project, of_test=True)
    for matrix in stored:
        if matrix.is_test:
            others = [other for other in stored if not other.is_test or other.seq < matrix.seq]
            refind_overlaps(store, connection, matrix, others, change)
        if not matrix.erased:
            with failing_closed(matrix):
                content = decode_numbers(store.blobs, book.project, matrix.layout)
            amend_matrix(connection, matrix.id, checksum=checksum_of(content))
    if change:
        change.write(connection)
        book.append(Action.PROJECT_RECHECKED, book.project, **change.details)
    for entry in find_entries(connection, book.project, actions=REPEATED):
        index_repeat(connection, REPEATED[Action(entry.action)], entry.concerns, entry.details)
    done = update(projects).where(projects.c.name == book.project).values(needs_recheck=False)
    connection.execute(done)
