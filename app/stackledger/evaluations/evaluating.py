"""Making an evaluation. No score leaves before its ledger entry is committed."""

from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np
from sqlalchemy import Connection, update

from stackledger import stacking
from stackledger.access import Caller
from stackledger.errors import InvalidInputError, RefusedError
from stackledger.evaluations.caveats import Caveats, find_caveats, later_look
from stackledger.evaluations.records import read_evaluation
from stackledger.fits.records import find_fit, options_of, stack_of
from stackledger.guard.history import pack_rows
from stackledger.guard.rules import RECORDED_REFUSALS, Admission, admit_evaluation
from stackledger.ledger.chain import Action, Book, open_book
from stackledger.ledger.records import find_repeat, new_record, note_repeat, write_record
from stackledger.matrices.records import StoredMatrix, find_matrix, read_matrix_row
from stackledger.schemas.evaluations import Evaluation, EvaluationRequest
from stackledger.schemas.fits import FitSummary
from stackledger.storage import Store
from stackledger.storage.encoding import digest
from stackledger.storage.schema import evaluations


@dataclass(frozen=True)
class _Attempt:
    """The guard's answer at one moment."""

    fit: FitSummary
    test: StoredMatrix
    stacking_set: StoredMatrix | None
    admission: Admission
    fingerprint: str
    repeats: str | None


def create_evaluation(
    store: Store, caller: Caller, request: EvaluationRequest
) -> tuple[Evaluation, bool]:
    """Returns the evaluation, and whether it is new."""
    # Scoring is slow, so it runs ahead of the lock, on the rows that the guard is likely to admit.
    expected = None
    with store.database.snapshot() as connection:
        fit = find_fit(connection, caller, request.fit_id)
        project = find_matrix(connection, caller, request.matrix_id).project
        with suppress(RefusedError):
            expected = _attempt(connection, fit, request)
    scored = {}
    if expected and not expected.repeats:
        with suppress(InvalidInputError):
            scored[expected.fingerprint] = _score(store, expected)

    with open_book(store, project, caller.name) as book:
        try:
            attempt = _attempt(book.connection, fit, request)
        except RECORDED_REFUSALS as refusal:
            book.refuse(Action.EVALUATION_REFUSED, request.matrix_id, refusal, fit_id=fit.id)
        if attempt.repeats:
            note_repeat(book, Action.EVALUATION_REPEATED, attempt.repeats, request)
            return read_evaluation(book.connection, attempt.repeats), False
        try:
            result, caveats = scored.get(attempt.fingerprint) or _score(store, attempt)
        except InvalidInputError as error:
            # That an outcome lies outside the loss's domain is itself a glimpse of the test set.
            book.refuse(Action.EVALUATION_REFUSED, request.matrix_id, error, fit_id=fit.id)
        evaluation_id = _record(book, request, attempt, result, caveats)
        return read_evaluation(book.connection, evaluation_id), True


def _attempt(connection: Connection, fit: FitSummary, request: EvaluationRequest) -> _Attempt:
    test = read_matrix_row(connection, request.matrix_id)
    admission = admit_evaluation(connection, fit, test, exclude_touched=request.exclude_touched)
    fingerprint = digest([fit.id, test.id, pack_rows(admission.rows)])
    known = find_repeat(connection, evaluations, test.project, fingerprint)
    stacking_set = read_matrix_row(connection, fit.matrix_id) if fit.matrix_id else None
    return _Attempt(fit, test, stacking_set, admission, fingerprint, known[0].id if known else None)


def _score(store: Store, attempt: _Attempt) -> tuple[stacking.Evaluation, Caveats]:
    fit, test, rows = attempt.fit, attempt.test, attempt.admission.rows
    options = options_of(fit)
    with store.room_for(test.n_bytes):
        content = test.load(store)
        if not rows.all():
            content = content.take(np.flatnonzero(rows))
        result = stacking.evaluate(
            content.dataset(fit.unit, by=options.by),
            stack_of(fit),
            options,
            fit_models=tuple(fit.models),
            best_model=fit.best_model,
        )
    return result, find_caveats(store, test, attempt.stacking_set)


def _record(
    book: Book,
    request: EvaluationRequest,
    attempt: _Attempt,
    result: stacking.Evaluation,
    caveats: Caveats,
) -> str:
    fit, test, admission = attempt.fit, attempt.test, attempt.admission
    look = len(admission.earlier) + 1
    record = Evaluation(
        **new_record(book, "eval", request),
        **asdict(result),
        fit_id=fit.id,
        matrix_id=test.id,
        method=fit.method,
        unit=fit.unit,
        look=look,
        n_excluded=test.n_rows - result.n_rows,
        best_model=fit.best_model,
        checks=caveats.checks,
        shared_subjects=caveats.shared_subjects,
        warnings=[*later_look(look), *caveats.warnings],
        provenance=request.provenance,
    )
    write_record(
        book,
        Action.EVALUATION_RECORDED,
        record,
        request,
        models=fit.models,
        facets=[("fit", fit.id), ("matrix", test.id), ("method", fit.method), ("unit", fit.unit)],
        columns={
            "fingerprint": attempt.fingerprint,
            "fit_id": fit.id,
            "matrix_id": test.id,
            "evaluated_rows": pack_rows(admission.rows),
            "looks_since": 0,
        },
        details={
            "name": record.name,
            "fit_id": fit.id,
            "matrix_id": test.id,
            "matrix_sha256": test.declared.sha256,
            "look": look,
            "n_excluded": record.n_excluded,
        },
    )
    if admission.earlier:
        book.connection.execute(
            update(evaluations)
            .where(evaluations.c.id.in_([use.evaluation_id for use in admission.earlier]))
            .values(looks_since=evaluations.c.looks_since + 1)
        )
    return record.id
