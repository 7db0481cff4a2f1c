"""Holding what an earlier release stored to today's rules, which find more overlaps."""

import logging

from sqlalchemy import select, update

from stackledger.domain.ledger.chain import SERVICE_ACTOR, Action, LockedChain, lock_chain
from stackledger.domain.ledger.upgrading import upgrade_chains
from stackledger.domain.matrices.inference import infer_ids, inferred_columns
from stackledger.domain.matrices.sameness import checksum_of
from stackledger.domain.matrices.stored_matrix import Amendments, StoredMatrix, amend_matrix
from stackledger.domain.matrices.times import latest_time
from stackledger.domain.overlap.refinding import refind_overlaps
from stackledger.domain.overlap.search import counterparts, failing_closed
from stackledger.domain.overlap.stored_overlaps import OverlapChange
from stackledger.errors import DamagedBlobError, InvalidInputError
from stackledger.settings import Settings
from stackledger.stacking import Dataset
from stackledger.storage import Store
from stackledger.storage.schema import projects

_WAITING = select(projects.c.name).where(projects.c.needs_recheck)


def open_store(settings: Settings) -> Store:
    """With the schema, the chains and the overlaps brought up to date."""
    store = Store.open(settings)
    recheck_projects(store)
    return store


def recheck_projects(store: Store) -> None:
    upgrade_chains(store)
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
    with lock_chain(store, project, SERVICE_ACTOR) as chain:
        if chain.connection.scalar(_WAITING.where(projects.c.name == project)):
            _recheck(store, chain)
    store.projects_to_recheck.discard(project)


def _recheck(store: Store, chain: LockedChain) -> None:
    connection, change, amendments = chain.connection, OverlapChange(), {}
    for matrix in counterparts(connection, chain.project, of_test=True):
        if not matrix.erased:
            with failing_closed(matrix):
                content = matrix.load(store)
            if text := _with_inferred_ids(matrix, content).as_text():
                amendments[matrix.id] = text
            amend_matrix(connection, matrix.id, checksum=checksum_of(content), amendments=text)
    stored = counterparts(connection, chain.project, of_test=True)
    for test in (matrix for matrix in stored if matrix.is_test):
        others = [other for other in stored if not other.is_test or other.seq < test.seq]
        refind_overlaps(store, connection, test, others, change)
    change.write(connection)
    chain.append(Action.PROJECT_RECHECKED, chain.project, **change.details, amendments=amendments)
    done = update(projects).where(projects.c.name == chain.project).values(needs_recheck=False)
    connection.execute(done)


def _with_inferred_ids(matrix: StoredMatrix, content: Dataset) -> Amendments:
    declared, attributes = matrix.declared, content.attributes
    undeclared = attributes if declared.reading["files"] else ()
    inferred = infer_ids(attributes, undeclared, declared.ids, declared.unit)
    if declared.aggregate or not inferred:
        return matrix.amendments
    try:
        time = latest_time(inferred_columns(attributes, inferred, str))
    except InvalidInputError:  # Dates that could have the day first or the month.
        return matrix.amendments
    return matrix.amendments.model_copy(update={"inferred": inferred, "latest_time": time})
