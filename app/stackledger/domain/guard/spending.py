"""What a fit or a download may touch of the project's test sets."""

from dataclasses import dataclass

from stackledger.domain.access import Caller
from stackledger.domain.guard import refusals
from stackledger.domain.guard.history import Histories, History
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.overlap.stored_overlaps import SHARED, OverlapChange, links_on, read_overlap
from stackledger.errors import InvalidInputError
from stackledger.schemas.fits import FitSummary, Spend
from stackledger.stacking.arrays import Mask


@dataclass(frozen=True)
class HeldUnits:
    """Units of one test set that a matrix holds too, or may hold."""

    history: History
    """The test set's; its doubts, where the overlap is undecided."""
    unspent: Mask
    is_sealed: bool

    @property
    def test_id(self) -> str:
        return self.history.matrix.id


def admit_fit(
    histories: Histories, caller: Caller, matrix_id: str, spend: Spend | None
) -> list[HeldUnits]:
    """Returns what the fit will spend."""
    matrix = histories[matrix_id].matrix
    matrix.require_usable()
    held = _test_units_in(histories, matrix_id)
    at_risk = [units for units in held if units.unspent.any()]
    named = set(spend.test_sets if spend else ())
    if any(units.test_id not in named for units in at_risk):
        raise refusals.would_spend(matrix, [(units.history, units.unspent) for units in at_risk])
    if unrelated := named - {units.test_id for units in held}:
        raise InvalidInputError(
            f"spend.test_sets names {min(unrelated)[:100]!r}, which is not a test set that shares "
            "units with this matrix. Leave it out."
        )
    if any(units.is_sealed for units in at_risk):
        caller.require("admin", "spend test units that were never evaluated")
    return at_risk


def record_spending(chain: LockedChain, fit: FitSummary, spent: list[HeldUnits]) -> None:
    """Whoever spends units says that they are the same, so no later statement lifts that."""
    for units in spent:
        assert fit.matrix_id
        assert fit.spend
        change = OverlapChange()
        found = read_overlap(chain.connection, fit.matrix_id, units.test_id)
        links, values = links_on(found, SHARED | {"undecided"}), found.get("values")
        if links and not (values and values.flipped().n_rows == links.flipped().n_rows):
            change.drop(fit.matrix_id, units.test_id, found.keys() & {"undecided", "declared"})
            change.add(fit.matrix_id, units.test_id, {"declared": links})
        change.write(chain.connection)
        chain.append(
            Action.TEST_SET_SPENT,
            units.test_id,
            fit_id=fit.id,
            n_units=int(units.unspent.sum()),
            reason=fit.spend.reason,
            **change.details,
        )


def require_unsealed(histories: Histories, matrix_id: str) -> None:
    """Nothing derived from a matrix's values may leave while it holds a sealed unit."""
    for units in _test_units_in(histories, matrix_id):
        if units.is_sealed:
            raise refusals.sealed(histories[matrix_id].matrix, units.history)


def _test_units_in(histories: Histories, matrix_id: str) -> list[HeldUnits]:
    own = histories[matrix_id]
    certain, doubted = (
        [holder.id for holder in history.holders.values() if holder.role == "test"]
        for history in (own, own.doubts)
    )
    histories.load([*certain, *doubted])
    held = []
    for test_id in (*certain, *doubted):
        test = histories[test_id]
        through = test if test_id in certain else test.doubts
        rows = through.rows_in(matrix_id)
        held.append(HeldUnits(through, rows & ~test.spent, bool((rows & test.sealed).any())))
    return held
