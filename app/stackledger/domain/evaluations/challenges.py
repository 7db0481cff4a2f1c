"""Challenges: whether one fit beats another, answered without opening the test set."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Row, select

from stackledger.domain.access import Caller
from stackledger.domain.evaluations.guarded import GuardedScoring, Outcome
from stackledger.domain.evaluations.stored_evaluations import facets_of
from stackledger.domain.fits.applying import combine, dataset_for, recipe_of
from stackledger.domain.guard.admission import Admission
from stackledger.domain.guard.budgets import funding_of, require_budget
from stackledger.domain.guard.history import Histories
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.ledger.hashed_rows import new_record
from stackledger.domain.matrices.classes import in_order_of
from stackledger.schemas.common import Page
from stackledger.schemas.evaluations import Challenge, ChallengeRecord, ChallengeRequest
from stackledger.schemas.queries import EvaluationQuery
from stackledger.stacking import Dataset
from stackledger.stacking.challenge import chance_of_gain, level_of
from stackledger.stacking.combiners import combiner_of
from stackledger.stacking.evaluation import require_scorable
from stackledger.storage import Store
from stackledger.storage.schema import challenges
from stackledger.storage.search import search_page
from stackledger.storage.unreadable import read_each, reading

_COLUMNS = (challenges.c.id, challenges.c.document)


class Challenging(GuardedScoring[float, Challenge]):
    """Its result is a p value, which is held against the level and then forgotten."""

    recorded = Action.CHALLENGE_ANSWERED
    repeated = Action.CHALLENGE_REPEATED
    refused = Action.CHALLENGE_REFUSED

    def __init__(self, store: Store, caller: Caller, request: ChallengeRequest) -> None:
        super().__init__(
            store, caller, request, [request.matrix_id], [request.against_fit_id], None
        )

    def require_allowance(self, admission: Admission) -> None:
        self._level(admission)

    def score(self, admission: Admission, test: Dataset) -> float:
        """Under the defender's loss, or a challenger could win by changing the game."""
        challenger, defender = admission.fits
        test = in_order_of(test, defender.classes or test.parts)
        data, rule = dataset_for(defender, test), recipe_of(defender).rule
        combiner = combiner_of(defender)
        require_scorable(data, combiner, rule)
        return chance_of_gain(data, rule, combine(challenger, test), combiner.combine(data))

    def record(self, chain: LockedChain, admission: Admission, outcome: Outcome[float]) -> str:
        record = ChallengeRecord(
            **new_record(chain, "chal", self.request),
            **self.shared_fields(admission, outcome),
            against_fit_id=admission.fits[1].id,
            won=outcome.result < self._level(admission),
        )
        details = record.model_dump(include={"against_fit_id", "won"})
        self.write(chain, admission, record, {"won": record.won}, details)
        return record.id

    def read(self, histories: Histories, record_id: str) -> Challenge:
        stored = select(*_COLUMNS).where(challenges.c.id == record_id)
        return _views(histories, histories.connection.execute(stored).all())[0]

    @staticmethod
    def _level(admission: Admission) -> float:
        (batch,) = admission.batches
        budgets = require_budget(batch.history, batch.scored)
        return min(level_of(each.budget, each.wins) for each in budgets)


def get_challenge(store: Store, caller: Caller, challenge_id: str) -> Challenge:
    with store.database.snapshot() as connection:
        row = caller.find(connection, challenges, "challenge", challenge_id)
        with reading("challenge", row.id):
            return _views(Histories(store, connection), [row])[0]


def list_challenges(store: Store, caller: Caller, query: EvaluationQuery) -> Page[Challenge]:
    with store.database.snapshot() as connection:
        rows, cursor = search_page(
            connection, challenges, _COLUMNS, query, facets_of(caller, query)
        )
        views = partial(_views, Histories(store, connection))
        items, unreadable = read_each(rows, views, "challenge")
    return Page[Challenge](items=items, next_cursor=cursor, unreadable=unreadable)


def _views(histories: Histories, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Challenge]:
    records = [ChallengeRecord.model_validate_json(row.document) for row in rows]
    histories.load(record.matrix_id for record in records)
    views = []
    for record in records:
        left = funding_of(histories[record.matrix_id]).left
        budget, wins = (left.budget_left, left.wins_left) if left else (0, 0)
        views.append(Challenge(**dict(record), budget_left=budget, wins_left=wins))
    return views
