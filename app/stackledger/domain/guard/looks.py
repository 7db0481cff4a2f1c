"""Counting looks, and judging an evaluation by all that is known today.

A look is one fit's score on some rows of one test matrix. The same again, as a batch among others
or as a rival, is no new look. Looks at a superseded matrix count nowhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from stackledger.domain.guard.compatibility import rows_ahead_of
from stackledger.domain.guard.history import History, Scoring
from stackledger.domain.ledger.identity import Look
from stackledger.schemas.evaluations import EvaluationRecord, Status
from stackledger.stacking.arrays import Mask


@dataclass(frozen=True)
class Judgement:
    status: Status
    look: int
    looks_since: int
    is_in_doubt: bool
    """It was let through before undecided overlaps were looked for, and has one."""


def count_looks(history: History) -> int:
    return len({(use.evaluation_id, use.fit_id) for use in _counted(history, None)})


def place_of(history: History, look: Look) -> tuple[int, int]:
    """Its number among the looks at its rows, and how many there are. A new one comes last."""
    counted = _counted(history, look)
    order = list(dict.fromkeys((use.evaluation_id, use.fit_id) for use in counted))
    own = next(((use.evaluation_id, use.fit_id) for use in counted if use.look == look), None)
    return (order.index(own) + 1, len(order)) if own else (len(order) + 1, len(order) + 1)


def judge(histories: Sequence[History], evaluation: EvaluationRecord) -> Judgement:
    """`histories` are those of its test matrices."""
    parts = [
        (history, use)
        for history in histories
        for use in history.scorings
        if (use.evaluation_id, use.matrix_id) == (evaluation.id, history.matrix.id)
    ]
    places = [place_of(h, use.look) for h, use in parts if use.fit_id == evaluation.fit_id]
    look, total = (max(numbers) for numbers in zip(*places, strict=True))
    is_exploratory = evaluation.exploratory is not None
    status: Status = "primary" if look == 1 else "later_look"
    if any(history.matrix.superseded_by for history in histories):
        status = "superseded"
    elif any(_was_barred(h, use, is_exploratory) or _looked_ahead(h, use) for h, use in parts):
        status = "discredited"
    elif is_exploratory:
        status = "exploratory"
    is_in_doubt = any(_was_barred(history.doubts, use, is_exploratory) for history, use in parts)
    return Judgement(status, look, total - look, is_in_doubt)


def _counted(history: History, around: Look | None) -> list[Scoring]:
    """The first time for each look; of those that meet the rows of `around`, if it is given.

    A superseded matrix keeps the numbers of its own looks.
    """
    rows: Mask | None = history.rows_in(*around[1:]) if around else None
    firsts: dict[Look, Scoring] = {}
    for use in history.scorings:
        successor = history.holders[use.matrix_id].superseded_by
        counts = history.matrix.superseded_by == successor
        if counts and (rows is None or use.rows is rows or (use.rows & rows).any()):
            firsts.setdefault(use.look, use)
    return list(firsts.values())


def _was_barred(history: History, scoring: Scoring, is_exploratory: bool) -> bool:
    """Overlaps that came to light afterwards can show that the guard should have refused it."""
    bars = [fit for fit in history.fits if fit.seq < scoring.seq]
    bars += [] if is_exploratory else history.looks_before(scoring.fit_seq)
    return bool(bars) and bool((history.rows_of(bars) & scoring.rows).any())


def _looked_ahead(history: History, scoring: Scoring) -> bool:
    """Only a time that was inferred after the evaluation can show that."""
    if not (history.matrix.amendments.latest_time and scoring.fitted_matrix_id):
        return False
    time = history.histories[scoring.fitted_matrix_id].matrix.amendments.latest_time
    return bool(time and (rows_ahead_of(history, time) & scoring.rows).any())
