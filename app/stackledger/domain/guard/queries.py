"""The statements from which histories are read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import BindParameter, Connection, Row, bindparam, func, select, union, union_all

from stackledger.domain.ledger.chain import Action
from stackledger.domain.overlap.stored_overlaps import SHARED
from stackledger.storage.schema import (
    challenges,
    evaluations,
    fits,
    further_looks,
    ledger,
    matrices,
    overlaps,
)

HOLDER_COLUMNS = (
    *("id", "seq", "name", "role", "n_rows"),
    *("download_seq", "first_fit_seq", "superseded_by", "budget"),
)

_IDS: BindParameter[list[str]] = bindparam("ids", expanding=True)


def _first_fit_on(matrix_id: Any) -> Any:
    return select(func.min(fits.c.seq)).where(fits.c.matrix_id == matrix_id).scalar_subquery()


_FIRST_FIT = _first_fit_on(matrices.c.id).label("first_fit_seq")
_CORRECTED = matrices.alias("corrected")
_MATRICES = select(
    matrices,
    _FIRST_FIT,
    select(func.min(_CORRECTED.c.seq))
    .where(_CORRECTED.c.superseded_by == matrices.c.id)
    .scalar_subquery()
    .label("superseded_seq"),
).where(matrices.c.id.in_(_IDS))
_NEIGHBOURS = (
    select(
        *overlaps.c["matrix_id", "found_by", "n_units"],
        *(matrices.c.get(column, _FIRST_FIT) for column in HOLDER_COLUMNS),
    )
    .join_from(overlaps, matrices, matrices.c.id == overlaps.c.other_id)
    .where(overlaps.c.matrix_id.in_(_IDS), ~matrices.c.withdrawn)
    .order_by(matrices.c.seq, overlaps.c.found_by)
)
_RELATED = union(
    select(overlaps.c.other_id).where(overlaps.c.matrix_id.in_(_IDS)),
    select(matrices.c.id).where(matrices.c.id.in_(_IDS)),
)
_SCORINGS = union_all(
    *(
        select(
            evaluation_id.label("evaluation_id"),
            *table.c["seq", "fit_id", "matrix_id", "evaluated_rows"],
            fits.c.seq.label("fit_seq"),
            fits.c.matrix_id.label("fitted_matrix_id"),
        )
        .join_from(table, fits, fits.c.id == table.c.fit_id)
        .where(table.c.matrix_id.in_(_RELATED))
        for table, evaluation_id in (
            (evaluations, evaluations.c.id),
            (further_looks, further_looks.c.evaluation_id),
        )
    )
)
_CHALLENGES = select(*challenges.c["seq", "matrix_id", "evaluated_rows", "won"]).where(
    challenges.c.matrix_id.in_(_IDS)
)
_WITHDRAWN_AFTER_THE_FIT = (
    select(ledger.c.seq)
    .where(ledger.c.project == matrices.c.project, ledger.c.concerns == matrices.c.id)
    .where(ledger.c.action == Action.MATRIX_WITHDRAWN.value)
    .scalar_subquery()
) > _first_fit_on(overlaps.c.matrix_id)
_SPENT = union(
    select(overlaps.c.matrix_id, overlaps.c.other_id)
    .join_from(overlaps, matrices, matrices.c.id == overlaps.c.other_id)
    .where(overlaps.c.matrix_id.in_(_IDS), overlaps.c.found_by.in_(sorted(SHARED)))
    .where(matrices.c.role == "test", ~matrices.c.withdrawn | _WITHDRAWN_AFTER_THE_FIT),
    select(matrices.c.id, matrices.c.id).where(matrices.c.id.in_(_IDS), matrices.c.role == "test"),
)


def matrices_with_uses(connection: Connection, ids: list[str]) -> Sequence[Row[Any]]:
    return connection.execute(_MATRICES, {"ids": ids}).all()


def neighbours(connection: Connection, ids: list[str]) -> Sequence[Row[Any]]:
    """A row for each overlap and ground, oldest neighbour first."""
    return connection.execute(_NEIGHBOURS, {"ids": ids}).all()


def scorings_around(connection: Connection, ids: list[str]) -> defaultdict[str, list[Row[Any]]]:
    """By matrix, for these matrices and their neighbours."""
    by_matrix = defaultdict(list)
    for row in connection.execute(_SCORINGS, {"ids": ids}):
        by_matrix[row.matrix_id].append(row)
    return by_matrix


def challenges_on(connection: Connection, ids: list[str]) -> Sequence[Row[Any]]:
    return connection.execute(_CHALLENGES, {"ids": ids}).all() if ids else []


def spent_test_sets(
    connection: Connection, matrix_ids: Collection[str | None]
) -> defaultdict[str | None, list[str]]:
    """For each fitted matrix, the test sets that it shares units with, whenever they came.

    Withdrawing one takes back nothing that a fit had spent by then.
    """
    spent: defaultdict[str | None, list[str]] = defaultdict(list)
    if ids := [matrix_id for matrix_id in set(matrix_ids) if matrix_id]:
        for matrix_id, test_id in sorted(connection.execute(_SPENT, {"ids": ids})):
            spent[matrix_id].append(test_id)
    return spent
