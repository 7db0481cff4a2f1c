"""Mending mistakes, each with a reason in the ledger."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sqlalchemy import select

from stackledger.domain.access import Caller
from stackledger.domain.guard.history import Histories, History
from stackledger.domain.guard.refusals import refusal
from stackledger.domain.ledger.chain import Action, LockedChain, lock_chain
from stackledger.domain.ledger.entries import find_entries
from stackledger.domain.matrices.codec import decode
from stackledger.domain.matrices.stored_matrix import (
    StoredMatrix,
    amend_matrix,
    find_matrix,
    read_matrix_row,
)
from stackledger.domain.overlap.by_id import paired_rows_agree
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.refinding import refind_overlaps
from stackledger.domain.overlap.search import counterparts
from stackledger.domain.overlap.stored_overlaps import (
    LIFTABLE,
    SETTLED,
    Found,
    OverlapChange,
    links_on,
    read_overlap,
)
from stackledger.domain.overlap.trace import encode_trace
from stackledger.errors import InvalidInputError, MatrixInUseError, NotDistinctError
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.matrices import CohortCorrection, Distinction
from stackledger.storage import Store
from stackledger.storage.schema import fits, matrices

_UPLOADS = (Action.MATRIX_UPLOADED, Action.MATRIX_REPEATED, Action.MATRIX_RESTORED)


@contextmanager
def _locked(
    store: Store, caller: Caller, matrix_id: str
) -> Iterator[tuple[LockedChain, StoredMatrix]]:
    with store.database.read() as connection:
        project = find_matrix(connection, caller, matrix_id).project
    with lock_chain(store, project, caller.name) as chain:
        yield chain, read_matrix_row(chain.connection, matrix_id)


def withdraw_matrix(store: Store, caller: Caller, matrix_id: str, reason: str) -> None:
    with _locked(store, caller, matrix_id) as (chain, matrix):
        if matrix.withdrawn:
            return
        # Someone who uploaded the same matrix later relies on it just as much.
        uploads = find_entries(
            chain.connection, chain.project, concerns=[matrix.id], actions=_UPLOADS
        )
        if others := {entry.actor for entry in uploads} - {caller.name}:
            caller.require("admin", f"withdraw a matrix that {min(others)!r} uploaded")
        if uses := _uses(Histories(store, chain.connection)[matrix.id]):
            raise refusal(
                MatrixInUseError,
                f"Matrix {matrix.label} has been {' and '.join(uses)}, so it is part of the record "
                "and cannot be withdrawn.",
                {"mend": "An admin can correct its cohort or erase its values."},
            )
        amend_matrix(chain.connection, matrix.id, withdrawn=True)
        chain.append(Action.MATRIX_WITHDRAWN, matrix.id, reason=reason)


def _uses(history: History) -> list[str]:
    matrix, own = history.matrix, history.holders[history.matrix.id]
    answers = [use for uses in history.challenges.values() for use in uses]
    uses = {
        "downloaded": own.download_seq,
        "fitted": own.first_fit_seq,
        "evaluated": own.scorings,
        "challenged": any(matrix.budget or use.matrix_id == matrix.id for use in answers),
        "put in the place of another": any(
            other.superseded_by == matrix.id for other in history.others.values()
        ),
    }
    return [verb for verb, happened in uses.items() if happened]


def declare_distinct(store: Store, caller: Caller, matrix_id: str, statement: Distinction) -> None:
    with _locked(store, caller, matrix_id) as (chain, matrix):
        change, lifted = OverlapChange(), []
        for other_id in dict.fromkeys(statement.others):
            other = find_matrix(chain.connection, caller, other_id)
            found = read_overlap(chain.connection, matrix.id, other.id)
            if "distinct" not in found:
                change.add(matrix.id, other.id, _lift(store, caller, matrix, other, found))
                change.drop(matrix.id, other.id, found.keys() & LIFTABLE)
                lifted.append(other.id)
        if change:
            change.write(chain.connection)
            facts = {"from": lifted, "reason": statement.reason, **change.details}
            chain.append(Action.MATRIX_DECLARED_DISTINCT, matrix.id, **facts)


def _lift(
    store: Store, caller: Caller, matrix: StoredMatrix, other: StoredMatrix, found: Found
) -> Found:
    if not found:
        raise InvalidInputError(
            f"Matrix {matrix.label} has no overlap with {other.label}. Leave that out of `from`."
        )
    links, settled = links_on(found, LIFTABLE), links_on(found, SETTLED)
    if not links or (settled and np.isin(links.rows, settled.rows).all()):
        why = "Their values are equal" if "values" in found else "A spend or a correction said so"
        raise refusal(
            NotDistinctError,
            f"Matrices {matrix.label} and {other.label} hold the same units. {why}, and no "
            "statement lifts that.",
            {"other_units": "Use other units."},
            matrix_id=other.id,
        )
    # Equal rows are all that an undecided overlap has, so their agreement tells nothing more.
    if not caller.has("admin") and "undecided" not in found:
        if matrix.erased or other.erased:
            caller.require("admin", "lift an overlap with a matrix whose values were erased")
        pair = ComparedMatrix.of_stored(store, matrix), ComparedMatrix.of_stored(store, other)
        if "row_numbers" in found or paired_rows_agree(*pair, links):
            caller.require("admin", "lift an overlap whose paired rows agree, as a refit's do")
    return {"distinct": links}


def correct_cohort(
    store: Store, caller: Caller, matrix_id: str, correction: CohortCorrection
) -> None:
    with _locked(store, caller, matrix_id) as (chain, matrix):
        if matrix.withdrawn:
            matrix.require_usable()
        set_cohort(store, chain, matrix, correction.cohort, correction.reason)


def set_cohort(
    store: Store, chain: LockedChain, matrix: StoredMatrix, cohort: str | None, reason: str
) -> None:
    """Overlaps by id are found afresh. Those by value stand, whatever the cohort."""
    corrected, change = amend_matrix(chain.connection, matrix.id, cohort=cohort), OverlapChange()
    others = counterparts(chain.connection, matrix.project, of_test=matrix.is_test)
    refind_overlaps(store, chain.connection, corrected, others, change)
    change.write(chain.connection)
    chain.append(
        Action.MATRIX_COHORT_CORRECTED,
        matrix.id,
        previous_cohort=matrix.cohort,
        cohort=cohort,
        reason=reason,
        **change.details,
    )


def erase_values(store: Store, caller: Caller, matrix_id: str, reason: str | None) -> None:
    with _locked(store, caller, matrix_id) as (chain, matrix):
        if not matrix.erased:
            documents = select(fits.c.document).where(fits.c.matrix_id == matrix.id)
            fitted = [
                FitSummary.model_validate_json(document).weights
                for document in chain.connection.scalars(documents)
            ]
            trace = encode_trace(decode(store.blobs, matrix.project, matrix.layout), fitted)
            store.blobs.put(matrix.project, trace)
            amend_matrix(chain.connection, matrix.id, trace_blob=trace.sha256, checksum=None)
            chain.append(Action.MATRIX_ERASED, matrix.id, reason=reason, trace_sha256=trace.sha256)
    # Only once that is committed. After a crash in between, the same request finishes the job.
    with _locked(store, caller, matrix_id) as (chain, matrix):
        for blob in matrix.layout.erasable_blobs():
            holders = select(matrices.c.id).where(
                matrices.c.project == matrix.project,
                matrices.c.trace_blob.is_(None),
                matrices.c.layout.contains(blob),
            )
            if chain.connection.scalar(holders.limit(1)) is None:
                store.blobs.delete(matrix.project, blob)
