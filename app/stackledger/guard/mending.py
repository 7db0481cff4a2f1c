"""Mending mistakes, each with a reason in the ledger: withdrawing, correcting, erasing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import select

from stackledger.access import Caller
from stackledger.errors import MatrixInUseError
from stackledger.ledger.chain import Action, Book, open_book
from stackledger.matrices.codec import decode
from stackledger.matrices.records import StoredMatrix, amend_matrix, find_matrix, read_matrix_row
from stackledger.overlap.records import (
    forget_id_overlaps,
    overlap_digests,
    overlap_rows,
    write_overlaps,
)
from stackledger.overlap.search import OverlapSearch, counterparts
from stackledger.overlap.specimen import Specimen
from stackledger.overlap.trace import encode_trace
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.matrices import CohortCorrection
from stackledger.storage import Store
from stackledger.storage.schema import evaluations, fits, matrices


@contextmanager
def _locked(store: Store, caller: Caller, matrix_id: str) -> Iterator[tuple[Book, StoredMatrix]]:
    with store.database.read() as connection:
        project = find_matrix(connection, caller, matrix_id).project
    with open_book(store, project, caller.name) as book:
        yield book, read_matrix_row(book.connection, matrix_id)


def withdraw_matrix(store: Store, caller: Caller, matrix_id: str, reason: str) -> None:
    with _locked(store, caller, matrix_id) as (book, matrix):
        if matrix.withdrawn:
            return
        uses = ["downloaded"] if matrix.download_seq else []
        for verb, table in (("fitted", fits), ("evaluated", evaluations)):
            first = select(table.c.id).where(table.c.matrix_id == matrix.id).order_by(table.c.seq)
            if record_id := book.connection.scalar(first.limit(1)):
                uses.append(f"{verb} ({record_id})")
        if uses:
            raise MatrixInUseError(
                f"Matrix {matrix.label} has been {' and '.join(uses)}, so it is part of the record "
                "and cannot be withdrawn. An admin can correct its cohort or erase its values."
            )
        amend_matrix(book.connection, matrix.id, withdrawn=True)
        book.append(Action.MATRIX_WITHDRAWN, matrix.id, reason=reason)


def correct_cohort(
    store: Store, caller: Caller, matrix_id: str, correction: CohortCorrection
) -> None:
    """Overlaps by id are found afresh. Those by value stand, whatever the cohort."""
    with _locked(store, caller, matrix_id) as (book, matrix):
        if matrix.withdrawn:
            matrix.require_usable()
        specimen = replace(Specimen.of_stored(store, matrix), cohort=correction.cohort)
        others = counterparts(book.connection, matrix.project, of_test=matrix.is_test)
        found = OverlapSearch(store, specimen, ["ids"]).run(o for o in others if o.id != matrix.id)
        rows = overlap_rows(matrix.id, found)
        forget_id_overlaps(book.connection, matrix.id)
        write_overlaps(book.connection, rows)
        amend_matrix(book.connection, matrix.id, cohort=correction.cohort)
        book.append(
            Action.MATRIX_COHORT_CORRECTED,
            matrix.id,
            previous_cohort=matrix.cohort,
            cohort=correction.cohort,
            reason=correction.reason,
            overlaps=overlap_digests(rows),
        )


def erase_values(store: Store, caller: Caller, matrix_id: str, reason: str | None) -> None:
    with _locked(store, caller, matrix_id) as (book, matrix):
        if not matrix.erased:
            documents = select(fits.c.document).where(fits.c.matrix_id == matrix.id)
            fitted = [
                FitSummary.model_validate_json(document).weights
                for document in book.connection.scalars(documents)
            ]
            trace = encode_trace(decode(store.blobs, matrix.project, matrix.layout), fitted)
            store.blobs.put(matrix.project, trace)
            amend_matrix(book.connection, matrix.id, trace_blob=trace.sha256)
            book.append(Action.MATRIX_ERASED, matrix.id, reason=reason, trace_sha256=trace.sha256)
    # Only once that is committed. After a crash in between, the same request finishes the job.
    with _locked(store, caller, matrix_id) as (book, matrix):
        for blob in matrix.layout.erasable_blobs():
            holders = select(matrices.c.id).where(
                matrices.c.project == matrix.project,
                matrices.c.trace_blob.is_(None),
                matrices.c.layout.contains(blob),
            )
            if book.connection.scalar(holders.limit(1)) is None:
                store.blobs.delete(matrix.project, blob)
