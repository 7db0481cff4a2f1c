"""The six rules, and sealing. Call them under the project's lock before anything is recorded."""

from dataclasses import dataclass

from sqlalchemy import Connection

from stackledger.access import Caller
from stackledger.errors import (
    ChangedAfterLookError,
    IncompatibleTestSetError,
    InvalidInputError,
    NotATestSetError,
    TestSetSpentError,
    WouldSpendTestSetError,
)
from stackledger.guard import refusals
from stackledger.guard.history import History, Use
from stackledger.matrices.records import StoredMatrix, read_matrix_row
from stackledger.overlap.links import Mask
from stackledger.schemas.fits import FitSummary, Spend
from stackledger.stacking import Stack

RECORDED_REFUSALS = (
    NotATestSetError,
    TestSetSpentError,
    ChangedAfterLookError,
    WouldSpendTestSetError,
)


@dataclass(frozen=True)
class Admission:
    """The rows that may be evaluated, and the evaluations that saw any of them before."""

    rows: Mask
    earlier: list[Use]


def admit_evaluation(
    connection: Connection, fit: FitSummary, test: StoredMatrix, *, exclude_touched: bool
) -> Admission:
    """Rules 1, 2, 3 and 6."""
    if fit.project != test.project:
        raise IncompatibleTestSetError(
            f"The fit is in project {fit.project!r} and the matrix in {test.project!r}. "
            "Upload the test set to the fit's project."
        )
    if not test.is_test:
        raise refusals.not_a_test_set(test)
    if test.withdrawn:
        test.require_usable()
    history = History(connection, test)
    early_looks = [look for look in history.looks if look.seq < max(fit.seq, test.seq)]
    untouched = ~(history.spent | history.rows_of(early_looks))
    if not untouched.all() and not (exclude_touched and untouched.any()):
        if history.fits:
            raise refusals.test_set_spent(history, untouched)
        raise refusals.changed_after_look(history, fit, early_looks, untouched)
    _require_compatible(fit, test)
    earlier = [use for use in history.evaluations if (use.rows & untouched).any()]
    return Admission(untouched, earlier)


def _require_compatible(fit: FitSummary, test: StoredMatrix) -> None:
    declared = test.declared
    for field in ("unit", "kind", "outcome", "history"):
        of_fit, of_test = getattr(fit, field), getattr(declared, field)
        if None not in (of_fit, of_test) and of_fit != of_test:
            raise IncompatibleTestSetError(
                f"The fit has {field} {of_fit!r} and the test set {of_test!r}, so they answer "
                f"different questions. Evaluate on a test set with the fit's {field}.",
                field=field,
            )
    needed = Stack(fit.weights, group_weights=fit.group_weights).needed_models
    if missing := [model for model in needed if model not in declared.models]:
        raise IncompatibleTestSetError(
            f"The fit gives weight to {', '.join(map(repr, missing[:20]))}, which the test set "
            "lacks. Upload it again with these models.",
            missing_models=missing,
        )
    by = fit.provenance.options.get("by")
    if by is not None and by not in declared.attributes:
        raise IncompatibleTestSetError(
            f"The fit has weights for each level of {by!r}, and the test set has no such "
            "attribute. Upload it again with that column."
        )


@dataclass(frozen=True)
class Stake:
    """Units of one test set that a matrix holds too."""

    history: History
    unspent: Mask
    is_sealed: bool

    @classmethod
    def of(cls, history: History, matrix_id: str) -> "Stake":
        rows = history.rows_in(matrix_id)
        return cls(history, rows & ~history.spent, bool((rows & history.sealed).any()))

    @property
    def test(self) -> StoredMatrix:
        return self.history.matrix


def stakes_of(connection: Connection, matrix: StoredMatrix) -> list[Stake]:
    own = History(connection, matrix)
    histories = [own] if matrix.is_test else []
    histories += [
        History(connection, read_matrix_row(connection, neighbour.id))
        for neighbour in own.neighbours.values()
        if neighbour.role == "test"
    ]
    return [Stake.of(history, matrix.id) for history in histories]


def admit_fit(
    connection: Connection, caller: Caller, matrix: StoredMatrix, spend: Spend | None
) -> list[Stake]:
    """Rules 4 and 5. Returns what the fit will spend."""
    matrix.require_usable()
    stakes = stakes_of(connection, matrix)
    at_risk = [stake for stake in stakes if stake.unspent.any()]
    named = set(spend.test_sets if spend else ())
    if any(stake.test.id not in named for stake in at_risk):
        raise refusals.would_spend(matrix, [(stake.history, stake.unspent) for stake in at_risk])
    if unrelated := named - {stake.test.id for stake in stakes}:
        raise InvalidInputError(
            f"spend.test_sets names {min(unrelated)[:100]!r}, which is not a test set that shares "
            "units with this matrix. Leave it out."
        )
    if any(stake.is_sealed for stake in at_risk):
        caller.require("admin", "spend test units that were never evaluated")
    return at_risk


def require_unsealed(connection: Connection, matrix: StoredMatrix) -> None:
    """Nothing derived from a matrix's values may leave while it holds a sealed unit."""
    for stake in stakes_of(connection, matrix):
        if stake.is_sealed:
            raise refusals.sealed(matrix, stake.test)
