"""What a fit's weights have been shown to be worth."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import BindParameter, Connection, bindparam, select, union

from stackledger.guard.history import History
from stackledger.matrices.records import read_matrix_row
from stackledger.schemas.evaluations import Evaluation
from stackledger.storage.schema import matrices, overlaps

_IDS: BindParameter[list[str]] = bindparam("ids", expanding=True)
_IS_TEST = (matrices.c.role == "test", ~matrices.c.withdrawn)
_TEST_SETS = union(
    select(overlaps.c.matrix_id, overlaps.c.other_id)
    .join_from(overlaps, matrices, matrices.c.id == overlaps.c.other_id)
    .where(overlaps.c.matrix_id.in_(_IDS), *_IS_TEST),
    select(matrices.c.id, matrices.c.id).where(matrices.c.id.in_(_IDS), *_IS_TEST),
)


def spent_test_sets(
    connection: Connection, matrix_ids: Collection[str | None]
) -> defaultdict[str | None, list[str]]:
    """For each fitted matrix, the test sets that it shares units with, whenever they came."""
    spent: defaultdict[str | None, list[str]] = defaultdict(list)
    if ids := [matrix_id for matrix_id in set(matrix_ids) if matrix_id]:
        for matrix_id, test_id in sorted(connection.execute(_TEST_SETS, {"ids": ids})):
            spent[matrix_id].append(test_id)
    return spent


def standing_of(
    connection: Connection,
    matrix_id: str | None,
    evaluations: Sequence[Evaluation],
    spent: list[str],
) -> dict[str, Any]:
    """The fields of `Standing`, for a fit on this matrix."""
    honest = [
        evaluation
        for evaluation in evaluations
        if not (
            matrix_id
            and evaluation.matrix_id in spent
            and _saw_fitted_units(connection, evaluation, matrix_id)
        )
    ]
    look = total = None
    status, summary = "not_evaluated", "Not yet evaluated."
    if honest:
        look, total = honest[0].look, honest[0].look + honest[0].looks_since
        status = "evaluated"
        summary = f"Evaluated on an untouched test set: look {look} of {total}."
    elif spent:
        status = "fitted_on_spent_test_set"
        summary = "Fitted on a spent test set, and not evaluated on other units."
    return {
        "status": status,
        "look": look,
        "total_looks": total,
        "spent_test_sets": spent,
        "summary": summary,
    }


def _saw_fitted_units(connection: Connection, evaluation: Evaluation, matrix_id: str) -> bool:
    """The guard admits no such evaluation, but a corrected cohort can reveal one afterwards."""
    history = History(connection, read_matrix_row(connection, evaluation.matrix_id))
    seen = history.rows_of(use for use in history.evaluations if use.evaluation_id == evaluation.id)
    return bool((seen & history.rows_in(matrix_id)).any())
