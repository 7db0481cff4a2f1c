"""How many challenges some units can still answer.

A budget belongs to the units: each has the first that was granted for it, and every answer on any
unit of that grant is counted against it, whichever matrix it came through.
"""

from dataclasses import dataclass

import numpy as np
import orjson

from stackledger.domain.guard.history import History
from stackledger.domain.guard.refusals import refusal
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.matrices.stored_matrix import StoredMatrix, amend_matrix
from stackledger.errors import NoBudgetError
from stackledger.schemas.matrices import Budget, BudgetLeft
from stackledger.stacking.arrays import Mask
from stackledger.storage.encoding import json_text


@dataclass(frozen=True)
class Funding:
    budgets: list[BudgetLeft]
    n_without: int
    """Rows that no budget covers."""

    @property
    def left(self) -> BudgetLeft | None:
        """As much as every one of the budgets allows."""
        if not self.budgets:
            return None
        fields = BudgetLeft.model_fields
        return BudgetLeft(**{f: min(getattr(each, f) for each in self.budgets) for f in fields})


def grant_budget(chain: LockedChain, matrix: StoredMatrix, budget: Budget) -> None:
    if matrix.budget is None:
        amend_matrix(chain.connection, matrix.id, budget=stored_budget(budget, chain.next_seq))
        chain.append(Action.MATRIX_BUDGET_GRANTED, matrix.id, **budget.model_dump())


def stored_budget(budget: Budget, seq: int) -> str:
    return json_text([seq, budget.budget, budget.wins])


def funding_of(history: History, rows: Mask | None = None) -> Funding:
    without = np.ones(history.matrix.n_rows, dtype=bool) if rows is None else rows
    grants = [(orjson.loads(h.budget), h.id) for h in history.holders.values() if h.budget]
    budgets = []
    for (_, budget, wins), matrix_id in sorted(grants):
        if (without & history.rows_in(matrix_id)).any():
            without = without & ~history.rows_in(matrix_id)
            granted = history.histories[matrix_id]
            won, lost = (
                len(granted.challenges[outcome]) + len(granted.doubts.challenges[outcome])
                for outcome in (True, False)
            )
            wins_left = max(wins - won, 0)
            left = max(budget - won - lost, 0) if wins_left else 0
            budgets.append(
                BudgetLeft(budget=budget, wins=wins, budget_left=left, wins_left=wins_left)
            )
    return Funding(budgets, int(without.sum()))


def require_budget(history: History, rows: Mask) -> list[BudgetLeft]:
    funding, test = funding_of(history, rows), history.matrix
    if any(not budget.budget_left for budget in funding.budgets):
        raise refusal(
            NoBudgetError,
            f"The units of test set {test.label} have given all the answers, or all the wins, that "
            "their budget allows. No upload renews it.",
            {
                "new_test_set": "Ask a new test set.",
                "evaluate": "Or evaluate the fit on this one, which opens it.",
            },
        )
    if funding.n_without:
        raise refusal(
            NoBudgetError,
            f"{funding.n_without:,} units of test set {test.label} have no budget for challenges.",
            {"challenges": "Upload it again with `challenges`, giving a `budget` and its `wins`."},
        )
    return funding.budgets


def answers_before(history: History, rows: Mask) -> set[int]:
    """The ledger entries of the challenges that reached any of these rows."""
    return {
        use.seq for uses in history.challenges.values() for use in uses if (use.rows & rows).any()
    }
