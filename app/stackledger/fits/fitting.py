"""Making a fit. The guard is asked before solving, and again under the lock, where it decides."""

from dataclasses import asdict
from typing import Any

import numpy
import scipy
from sqlalchemy import Connection

import stackledger
from stackledger import stacking
from stackledger.access import Caller
from stackledger.errors import InvalidInputError, NotCertifiedError, WouldSpendTestSetError
from stackledger.fits.plan import DECLARED_METHODS, Plan, plan_fit
from stackledger.fits.records import fit_of
from stackledger.guard.rules import Stake, admit_fit
from stackledger.ledger.chain import Action, Book, open_book
from stackledger.ledger.records import find_repeat, new_record, note_repeat, write_record
from stackledger.matrices.records import StoredMatrix, find_matrix, read_matrix_row
from stackledger.schemas.common import kind_of
from stackledger.schemas.fits import Fit, FitRequest, FitSummary
from stackledger.storage import Store
from stackledger.storage.encoding import json_text
from stackledger.storage.schema import fits

Solution = tuple[stacking.Fit, stacking.Diagnostics | None]

VERSIONS = {
    "stackledger": stackledger.__version__,
    "numpy": numpy.__version__,
    "scipy": scipy.__version__,
}


def create_fit(store: Store, caller: Caller, request: FitRequest) -> tuple[Fit, bool]:
    """Returns the fit, and whether it is new."""
    with store.database.snapshot() as connection:
        matrix = None
        if request.matrix_id is not None:
            matrix = find_matrix(connection, caller, request.matrix_id)
        plan = plan_fit(caller, request, matrix, store.settings)
        is_known = bool(find_repeat(connection, fits, plan.project, plan.fingerprint))
        stakes = None if is_known else _expected_stakes(connection, caller, matrix, request)
    solution = None if stakes is None else _solve(store, plan, matrix, stakes)

    with open_book(store, plan.project, caller.name) as book:
        if known := find_repeat(book.connection, fits, plan.project, plan.fingerprint):
            note_repeat(book, Action.FIT_REPEATED, known[0].id, request)
            return fit_of(known[0]), False
        stakes = []
        if matrix is not None:
            matrix = read_matrix_row(book.connection, matrix.id)
            try:
                stakes = admit_fit(book.connection, caller, matrix, request.spend)
            except WouldSpendTestSetError as refusal:
                book.refuse(Action.FIT_REFUSED, matrix.id, refusal, **refusal.facts)
        # Unsolved only if a test set that stood in the way was withdrawn or spent meanwhile.
        solution = solution or _solve(store, plan, matrix, stakes)
        return _record(book, request, plan, matrix, solution, stakes), True


def _expected_stakes(
    connection: Connection, caller: Caller, matrix: StoredMatrix | None, request: FitRequest
) -> list[Stake] | None:
    """None where the guard is going to refuse."""
    if matrix is None:
        return []
    try:
        return admit_fit(connection, caller, matrix, request.spend)
    except WouldSpendTestSetError:
        return None


def _solve(store: Store, plan: Plan, matrix: StoredMatrix | None, stakes: list[Stake]) -> Solution:
    if matrix is None:
        return stacking.fit(None, plan.options), None
    with store.room_for(matrix.n_bytes):
        content = matrix.load(store)
        try:
            data = content.dataset(plan.unit, models=plan.models, by=plan.options.by)
            return stacking.fit_and_diagnose(data, plan.options)
        except (InvalidInputError, NotCertifiedError) as error:
            if not any(stake.is_sealed for stake in stakes):
                raise
            # Nothing was spent, so the units are still sealed, and the cause would speak of them.
            raise type(error)(
                "These options cannot be fitted on this matrix, and the cause is withheld while "
                "it holds sealed units. Nothing was spent. Usual causes are a row that is "
                "impossible under every chosen model, or a value outside the loss's domain."
            ) from None


def _record(
    book: Book,
    request: FitRequest,
    plan: Plan,
    matrix: StoredMatrix | None,
    solution: Solution,
    stakes: list[Stake],
) -> Fit:
    result, diagnostics = solution
    report = asdict(diagnostics) if diagnostics else None
    header = new_record(book, "fit", request)
    spend: dict[str, Any] | None = None
    if stakes and request.spend:
        spend = {"test_sets": [stake.test.id for stake in stakes], "reason": request.spend.reason}
    matrix_sha256 = matrix.declared.sha256 if matrix else None
    summary = FitSummary.model_validate(
        header
        | asdict(plan)
        | asdict(result)
        | {
            "method": plan.options.method,
            "declared": plan.options.method in DECLARED_METHODS,
            "kind": kind_of(plan.scale),
            "n_rows": matrix.n_rows if matrix else None,
            "best_model": diagnostics.best_model if diagnostics else None,
            "warnings": report["findings"] if report else [],
            "spend": spend,
            "provenance": {
                "matrix_sha256": matrix_sha256,
                "options": asdict(plan.options),
                "seed": plan.options.seed,
                "actor": book.actor,
                "created_at": header["created_at"],
                "versions": VERSIONS,
                "caller": request.provenance,
            },
        }
    )
    write_record(
        book,
        Action.FIT_RECORDED,
        summary,
        request,
        models=plan.models,
        facets=[("matrix", plan.matrix_id), ("method", summary.method), ("unit", plan.unit)],
        columns={
            "fingerprint": plan.fingerprint,
            "matrix_id": plan.matrix_id,
            "diagnostics": report and json_text(report),
        },
        details={
            "name": summary.name,
            "method": summary.method,
            "matrix_id": plan.matrix_id,
            "matrix_sha256": matrix_sha256,
        },
    )
    for stake in stakes:
        book.append(
            Action.TEST_SET_SPENT,
            stake.test.id,
            fit_id=summary.id,
            n_units=int(stake.unspent.sum()),
            reason=request.spend and request.spend.reason,
        )
    return Fit(**dict(summary), diagnostics=report)
