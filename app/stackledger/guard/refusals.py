"""Refusals that a statistician can act on: what happened, who did it, when, and what to do next."""

from typing import Any

from sqlalchemy import select

from stackledger.errors import (
    ChangedAfterLookError,
    NotATestSetError,
    SealedError,
    TestSetSpentError,
    WouldSpendTestSetError,
)
from stackledger.guard.history import History, Use
from stackledger.matrices.records import StoredMatrix
from stackledger.overlap.links import Mask
from stackledger.schemas.common import Check
from stackledger.schemas.fits import FitSummary
from stackledger.storage.encoding import to_datetime
from stackledger.storage.schema import ledger

_MAX_NAMED = 10
_COHORT_ADVICE = (
    " The match rests on ids alone. If these are different people with the same numbers, they need "
    "different cohorts: send `cohort` with each upload, or have an admin set it on both matrices "
    'with PATCH /v1/matrices/{id} {"cohort": ..., "reason": ...}.'
)


def not_a_test_set(matrix: StoredMatrix) -> NotATestSetError:
    return NotATestSetError(
        f"Matrix {matrix.label} is a stacking set, and a score on it says nothing of new data. "
        "Upload held-out units with role=test, or run a cross_validation analysis on the fit.",
        matrix_id=matrix.id,
    )


def test_set_spent(history: History, untouched: Mask) -> TestSetSpentError:
    fits = [_describe(history, use, "fit_id") for use in history.fits[:_MAX_NAMED]]
    earlier = [use.evaluation_id for use in history.evaluations]
    readable = f" Evaluation {earlier[0]}, made before, stays readable." if earlier else ""
    return TestSetSpentError(
        f"Weights were derived from {_share(history, history.spent)} of test set "
        f"{history.matrix.label}, first by fit {fits[0]['fit_id']} {_circumstances(fits[0])}, "
        f"so a score on them would flatter.{readable} {_way_on(history, history.fits, untouched)}",
        fit_id=fits[0]["fit_id"],
        fits=fits,
        n_units=int(history.spent.sum()),
        n_untouched=int(untouched.sum()),
        earlier_evaluations=earlier,
    )


def changed_after_look(
    history: History, fit: FitSummary, looks: list[Use], untouched: Mask
) -> ChangedAfterLookError:
    first = looks[0]
    described = [_describe(history, use, "id") for use in looks[:_MAX_NAMED]]
    look = (
        f"evaluation {first.evaluation_id}"
        if first.evaluation_id
        else f"a download of matrix {first.matrix_id}"
    )
    late = f"fit {fit.id}" if fit.seq > first.seq else "this test matrix"
    return ChangedAfterLookError(
        f"The scores of {_share(history, ~untouched)} of test set {history.matrix.label} were "
        f"revealed by {look} {_circumstances(described[0])}, before {late} was recorded, which may "
        f"have been shaped by them. {_way_on(history, looks, untouched)} To compare several fits "
        "on one test set, record them all before the first evaluation.",
        evaluation_id=first.evaluation_id,
        looks=described,
        n_units=int((~untouched).sum()),
        n_untouched=int(untouched.sum()),
    )


def would_spend(
    matrix: StoredMatrix, at_risk: list[tuple[History, Mask]]
) -> WouldSpendTestSetError:
    sets = [
        {
            "matrix_id": history.matrix.id,
            "n_units": int(rows.sum()),
            "by": history.found_by(matrix.id),
            "actor": history.matrix.declared.actor,
            "created_at": history.matrix.declared.created_at,
        }
        for history, rows in at_risk
    ]
    shares = "; ".join(
        f"{_share(history, rows)} of test set {history.matrix.label} {_circumstances(facts)}"
        for (history, rows), facts in zip(at_risk, sets, strict=True)
    )
    ids = [history.matrix.id for history, _ in at_risk]
    advice = _advice_on_ids([history.found_by(matrix.id) for history, _ in at_risk])
    return WouldSpendTestSetError(
        f"A fit on matrix {matrix.label} would derive weights from {shares}. They could never be "
        "evaluated again. Fit on other units, or, for a final refit, repeat the request with "
        f"`spend`, giving a `reason` and these `test_sets`: {', '.join(ids)}.{advice}",
        test_sets=ids,
        overlaps=sets,
    )


def sealed(matrix: StoredMatrix, test: StoredMatrix) -> SealedError:
    holder = "" if matrix.id == test.id else f", and matrix {matrix.label} holds some of them"
    return SealedError(
        f"Test set {test.label} has units that are neither evaluated nor spent{holder}. "
        "The values can be read once a fit has been evaluated on them.",
        test_set=test.id,
    )


def _describe(history: History, use: Use, id_field: str) -> dict[str, Any]:
    entry = history.connection.execute(
        select(ledger.c.concerns, ledger.c.actor, ledger.c.created_at).where(
            ledger.c.project == history.matrix.project, ledger.c.seq == use.seq
        )
    ).one()
    return {
        id_field: entry.concerns,
        "matrix_id": use.matrix_id,
        "actor": entry.actor,
        "created_at": to_datetime(entry.created_at),
        "n_units": int(use.rows.sum()),
        "by": history.found_by(use.matrix_id),
    }


def _circumstances(facts: dict[str, Any]) -> str:
    matched = f"; matched by {' and '.join(facts['by'])}" if facts["by"] else ""
    return f"({facts['actor']}, {facts['created_at']:%Y-%m-%d %H:%M} UTC{matched})"


def _share(history: History, rows: Mask) -> str:
    return f"{int(rows.sum()):,} of the {history.matrix.n_rows:,} units"


def _way_on(history: History, causes: list[Use], untouched: Mask) -> str:
    remedy = "Evaluate on a new test set"
    if untouched.any():
        remedy += f", or send exclude_touched=true to use the {int(untouched.sum()):,} untouched"
    return f"{remedy}.{_advice_on_ids([history.found_by(use.matrix_id) for use in causes])}"


def _advice_on_ids(checks: list[list[Check]]) -> str:
    return _COHORT_ADVICE if all(found_by == ["ids"] for found_by in checks) else ""
