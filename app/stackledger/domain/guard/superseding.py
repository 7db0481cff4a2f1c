"""Putting a corrected test set in the place of a wrong one."""

from sqlalchemy import Connection, or_, update

from stackledger.domain.access import Caller
from stackledger.domain.guard import refusals
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.matrices.stored_matrix import StoredMatrix, amend_matrix, find_matrix
from stackledger.domain.overlap.by_id import match_ids
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.stored_overlaps import (
    SHARED,
    Found,
    OverlapChange,
    links_on,
    read_overlap,
)
from stackledger.errors import InvalidInputError
from stackledger.schemas.matrices import Supersedes
from stackledger.storage import Store
from stackledger.storage.schema import matrices


def find_superseded(
    connection: Connection,
    caller: Caller,
    project: str,
    statement: Supersedes,
    correction: StoredMatrix | None,
) -> StoredMatrix | None:
    """None where that has been done. `correction` is the upload, if it is stored already."""
    caller.require("admin", "supersede a test set")
    wrong = find_matrix(connection, caller, statement.matrix_id)
    if wrong.project != project or not wrong.is_test or wrong.withdrawn:
        raise InvalidInputError(
            f"`supersedes` must name a test set of project {project!r} that is not withdrawn."
        )
    if correction and correction.id == wrong.id:
        raise InvalidInputError(
            f"This upload is the same as {wrong.label}, so it corrects nothing. Send the corrected "
            "values or scale."
        )
    if wrong.superseded_by is None:
        return wrong
    if correction and wrong.superseded_by in (correction.id, correction.superseded_by):
        return None
    raise refusals.superseded(wrong)


def link_correction(
    store: Store, correction: ComparedMatrix, wrong: StoredMatrix, found: Found
) -> Links:
    """A correction may neither drop a unit nor add one."""
    links = links_on(found, SHARED)
    if links and (links.n_rows, links.flipped().n_rows) == (correction.n_rows, wrong.n_rows):
        return links
    has_ids = match_ids(correction, ComparedMatrix.of_stored(store, wrong)).were_compared
    if not has_ids and correction.n_rows == wrong.n_rows:
        return Links.row_for_row(wrong.n_rows)
    raise InvalidInputError(
        f"A correction holds the same units as the test set that it supersedes. {wrong.label} has "
        f"{wrong.n_rows:,} rows and this upload {correction.n_rows:,}, of which "
        f"{links.n_rows if links else 0:,} are shared. Send the same ids, in the same cohort."
    )


def supersede(
    store: Store,
    chain: LockedChain,
    caller: Caller,
    correction: StoredMatrix,
    statement: Supersedes,
) -> None:
    connection = chain.connection
    if not (wrong := find_superseded(connection, caller, chain.project, statement, correction)):
        return
    found = read_overlap(connection, correction.id, wrong.id)
    links = link_correction(store, ComparedMatrix.of_stored(store, correction), wrong, found)
    change = OverlapChange()
    change.drop(correction.id, wrong.id, found.keys() & {"undecided", "distinct", "declared"})
    change.add(correction.id, wrong.id, {"declared": links})
    change.write(connection)
    # Every earlier version names the newest, so that none is ever more than a step from it.
    earlier = or_(matrices.c.id == wrong.id, matrices.c.superseded_by == wrong.id)
    connection.execute(update(matrices).where(earlier).values(superseded_by=correction.id))
    amend_matrix(connection, correction.id, superseded_by=None)
    chain.append(
        Action.MATRIX_SUPERSEDED,
        correction.id,
        supersedes=wrong.id,
        reason=statement.reason,
        **change.details,
    )
