"""Refusals that a statistician can act on: what happened, to whom, and what to do next.

Each lists its `remedies` by name, and offers only those that can work.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from stackledger.domain.guard.history import History, Scoring, Use
from stackledger.domain.ledger.entries import entry_at
from stackledger.domain.matrices.label_checks import MAX_NAMED_UNITS
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.overlap.stored_overlaps import LIFTABLE
from stackledger.errors import (
    ChangedAfterLookError,
    ImplausibleScaleError,
    ImplausibleTestSetError,
    LookAheadError,
    NotATestSetError,
    OverlapUndecidedError,
    RefusedError,
    SealedError,
    SupersededError,
    TestSetSpentError,
    WouldSpendTestSetError,
)
from stackledger.schemas.fits import FitSummary
from stackledger.stacking.arrays import Mask
from stackledger.stacking.dataset import row_name

Refusal = TypeVar("Refusal", bound=RefusedError)
Remedies = dict[str, str]
"""What to do, in a sentence, by name."""
AtRisk = Sequence[tuple[History, Mask]]

_MAX_NAMED = 10
_GROUND_WORDS = {"row_numbers": "row numbers", "declared": "a statement", "undecided": "equal rows"}
_WHY_UNDECIDED = (
    "Without ids to compare, the service cannot tell a leak from other units that the models "
    "cannot tell apart."
)


def not_a_test_set(matrix: StoredMatrix) -> NotATestSetError:
    return refusal(
        NotATestSetError,
        f"Matrix {matrix.label} is a stacking set, and a score on it says nothing of new data.",
        {
            "new_test_set": "Upload held-out units with role=test.",
            "cross_validation": "Or run a cross_validation analysis on the fit.",
        },
        matrix_id=matrix.id,
    )


def superseded(matrix: StoredMatrix) -> SupersededError:
    return refusal(
        SupersededError,
        f"Test set {matrix.label} was found to be wrong, and counts no more.",
        {"successor": f"Use {matrix.superseded_by}, which supersedes it."},
        superseded_by=matrix.superseded_by,
    )


def test_set_spent(history: History, rows: Mask, n_left: int) -> TestSetSpentError:
    fits = [_describe(history, use, "fit_id") for use in history.fits[:_MAX_NAMED]]
    earlier = list(dict.fromkeys(use.evaluation_id for use in history.scorings))
    readable = f" Evaluation {earlier[0]}, made before, stays readable." if earlier else ""
    return _barred(
        TestSetSpentError,
        f"Weights were derived from {_share(history, rows)}, first by fit {fits[0]['fit_id']} "
        f"{_circumstances(fits[0])}, so a score on them would flatter.{readable}",
        (history, rows, n_left),
        [use.matrix_id for use in history.fits],
        fit_id=fits[0]["fit_id"],
        fits=fits,
        earlier_evaluations=earlier,
    )


def changed_after_look(
    history: History, rows: Mask, n_left: int, fit: FitSummary, may_explore: bool
) -> ChangedAfterLookError:
    looks = history.looks_before(fit.seq)
    first = looks[0]
    described = [_describe(history, use, "id") for use in looks[:_MAX_NAMED]]
    evaluation_id = first.evaluation_id if isinstance(first, Scoring) else None
    look = f"evaluation {evaluation_id}" if evaluation_id else f"a download of {first.matrix_id}"
    late = f"fit {fit.id}" if fit.seq > first.seq else "this test matrix"
    remedies = {}
    if may_explore:
        remedies["exploratory"] = (
            "For a score that is marked as such and counts toward no standing, send `exploratory` "
            "with a reason."
        )
    seen = history.holders[first.matrix_id]
    is_correction = (seen.role, seen.n_rows, seen.superseded_by) == ("test", len(rows), None)
    if fit.seq < first.seq and is_correction and first.rows.all():
        remedies["supersedes"] = (
            f"If this matrix corrects a wrong scale or a bug in {seen.id}, an admin can upload it "
            "again with `supersedes`."
        )
    return _barred(
        ChangedAfterLookError,
        f"The scores of {_share(history, rows)} were revealed by {look} "
        f"{_circumstances(described[0])}, before {late} was recorded, which may have been shaped "
        "by them.",
        (history, rows, n_left),
        [use.matrix_id for use in looks],
        remedies,
        evaluation_id=evaluation_id,
        looks=described,
    )


def overlap_undecided(
    doubts: History, rows: Mask, n_left: int, others: list[str]
) -> OverlapUndecidedError:
    return _barred(
        OverlapUndecidedError,
        f"Matrix {others[0]}, whose units cannot be scored here, has the very same numbers as "
        f"{_share(doubts, rows)}. {_WHY_UNDECIDED}",
        (doubts, rows, n_left),
        others,
    )


def used_by_series(history: History, rows: Mask, n_left: int, name: str) -> TestSetSpentError:
    return _barred(
        TestSetSpentError,
        f"Series {name!r} has scored {_share(history, rows)}, and learns its weights from them, so "
        "a score on them would flatter.",
        (history, rows, n_left),
        [],
        series=name,
    )


def series_would_reveal(history: History, rows: Mask, name: str) -> SealedError:
    return refusal(
        SealedError,
        f"Series {name!r} would score, and learn from, {_share(history, rows)}, which are sealed. "
        "Nothing was stored.",
        {
            "evaluate": "Evaluate a fit on that test set first. If they are other units, keep the "
            "series in another project."
        },
        matrix_id=history.matrix.id,
        **_units(history, rows),
    )


def look_ahead(
    history: History, rows: Mask, n_left: int, fit: FitSummary, time: str
) -> RefusedError:
    return _barred(
        LookAheadError,
        f"The weights of fit {fit.id} saw outcomes up to {time}, which nobody knew at the origin "
        f"of {_share(history, rows)}.",
        (history, rows, n_left),
        [],
        {"earlier_fit": "Or fit on rows whose targets are no later than the earliest origin."},
        fit_id=fit.id,
        latest_time=time,
    )


def implausible(test: StoredMatrix, stacking_set: StoredMatrix, cause: str) -> RefusedError:
    return refusal(
        ImplausibleTestSetError,
        f"Test set {test.label}, declared as {test.declared.scale}, does not look like the fit's "
        f"stacking set, declared as {stacking_set.declared.scale}. {cause} Nothing was revealed, "
        "and no look is counted.",
        {
            "upload_again": "Upload the one that is wrong again, put right.",
            "confirm": "If both are right, repeat the request with `confirm` and a reason.",
        },
        matrix_id=test.id,
        cause=cause,
    )


def implausible_scale(matrix: StoredMatrix, cause: str) -> RefusedError:
    return refusal(
        ImplausibleScaleError,
        f"Matrix {matrix.label} is declared as {matrix.declared.scale}, and does not look it. "
        f"{cause}",
        {
            "upload_again": "Upload it again, put right.",
            "confirm": "If it is right, repeat the request with `confirm` and a reason.",
        },
        matrix_id=matrix.id,
    )


def would_spend(matrix: StoredMatrix, at_risk: AtRisk) -> RefusedError:
    sets = [
        {
            "matrix_id": history.matrix.id,
            **_units(history, rows),
            "by": history.found_by(matrix.id),
            "actor": history.matrix.declared.actor,
            "created_at": history.matrix.declared.created_at,
        }
        for history, rows in at_risk
    ]
    shares = "; ".join(
        f"{_share(history, rows)} {_circumstances(facts)}"
        for (history, rows), facts in zip(at_risk[:_MAX_NAMED], sets, strict=False)
    )
    ids = [history.matrix.id for history, _ in at_risk]
    is_certain = any(facts["by"] != ["undecided"] for facts in sets)
    liftable = [history.matrix.id for history, _ in at_risk if _is_liftable(history, matrix.id)]
    distinct, facts = _offer_distinct(matrix.id, ids if liftable == ids else [])
    return refusal(
        WouldSpendTestSetError if is_certain else OverlapUndecidedError,
        f"A fit on matrix {matrix.label} {'would' if is_certain else 'may'} derive weights from "
        f"{shares}. They could never be evaluated again."
        + ("" if is_certain else f" {_WHY_UNDECIDED}"),
        {
            "other_units": "Fit on other units.",
            "spend": "For a final refit, repeat the request with `spend`, giving a `reason` and "
            f"these `test_sets`: {', '.join(ids)}.",
            **distinct,
        },
        test_sets=ids,
        overlaps=sets,
        units=sets[0]["units"],
        **facts,
    )


def sealed(matrix: StoredMatrix, test: History) -> RefusedError:
    is_certain = test.own is not None
    holds = "holds" if is_certain else "may hold"
    holder = f", and matrix {matrix.label} {holds} some of them" * (matrix.id != test.matrix.id)
    others = [test.matrix.id] if _is_liftable(test, matrix.id) else []
    distinct, facts = _offer_distinct(matrix.id, others)
    return refusal(
        SealedError if is_certain else OverlapUndecidedError,
        f"Test set {test.matrix.label} has units that are neither evaluated nor spent{holder}.",
        {"evaluate": "The values can be read once a fit has been evaluated on them.", **distinct},
        test_set=test.matrix.id,
        **facts,
    )


def refusal(kind: type[Refusal], cause: str, remedies: Remedies, /, **facts: Any) -> Refusal:
    return kind(" ".join([cause, *remedies.values()]), remedies=list(remedies), **facts)


def _barred(
    kind: type[Refusal],
    cause: str,
    barred: tuple[History, Mask, int],
    others: list[str],
    remedies: Remedies | None = None,
    /,
    **facts: Any,
) -> Refusal:
    """`barred` has the rows that cannot be scored, and how many are left. `others` bar them."""
    history, rows, n_left = barred
    ways_on = {"new_test_set": "Evaluate on a new test set."}
    if n_left:
        ways_on["exclude_touched"] = f"Or send `exclude_touched` to use the other {n_left:,}."
    can_lift = all(_is_liftable(history, other) for other in others)
    distinct, how = _offer_distinct(history.matrix.id, others if can_lift else [])
    facts |= {"matrix_id": history.matrix.id, **_units(history, rows), "n_untouched": n_left, **how}
    return refusal(kind, cause, ways_on | (remedies or {}) | distinct, **facts)


def _is_liftable(history: History, other_id: str) -> bool:
    grounds = history.found_by(other_id)
    return bool(grounds) and LIFTABLE.issuperset(grounds)


def _offer_distinct(matrix_id: str, others: Iterable[str]) -> tuple[Remedies, dict[str, Any]]:
    if not (ids := list(dict.fromkeys(others))):
        return {}, {}
    advice = (
        "If they are other units with the same numbers, state that this matrix is distinct from "
        f"{', '.join(ids)}, with a reason: POST /v1/matrices/{matrix_id}/distinct. That takes an "
        "admin if the paired rows agree."
    )
    return {"distinct": advice}, {"distinct": {"matrix_id": matrix_id, "from": ids}}


def _describe(history: History, use: Use, id_field: str) -> dict[str, Any]:
    entry = entry_at(history.histories.connection, history.matrix.project, use.seq)
    return {
        id_field: use.evaluation_id if isinstance(use, Scoring) else entry.concerns,
        "matrix_id": use.matrix_id,
        "actor": entry.actor,
        "created_at": entry.created_at,
        "n_units": int(use.rows.sum()),
        "by": history.found_by(use.matrix_id),
    }


def _circumstances(facts: dict[str, Any]) -> str:
    grounds = " and ".join(_GROUND_WORDS.get(ground, ground) for ground in facts["by"])
    matched = f"; matched by {grounds}" if grounds else ""
    return f"({facts['actor']}, {facts['created_at']:%Y-%m-%d %H:%M} UTC{matched})"


def _units(history: History, rows: Mask) -> dict[str, Any]:
    positions = np.flatnonzero(rows)
    named = [row_name(history.ids, row) for row in positions[:MAX_NAMED_UNITS]]
    return {"n_units": len(positions), "units": named}


def _share(history: History, rows: Mask) -> str:
    n_units, named = _units(history, rows).values()
    shown = ", ".join(repr(name[:80]) if history.ids else name for name in named)
    more = f" and {n_units - len(named):,} more" if n_units > len(named) else ""
    return (
        f"{n_units:,} of the {history.matrix.n_rows:,} units of test set {history.matrix.label} "
        f"[{shown}{more}]"
    )
