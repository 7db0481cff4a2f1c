"""Matrices as callers see them: what was declared, and where the guard stands."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from sqlalchemy import Row

from stackledger.domain.access import Caller
from stackledger.domain.guard.budgets import funding_of
from stackledger.domain.guard.history import Histories, History
from stackledger.domain.guard.looks import count_looks
from stackledger.domain.matrices.stored_matrix import find_matrix
from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Page
from stackledger.schemas.matrices import (
    Evidence,
    Matrix,
    MatrixUnit,
    Overlap,
    UnitCounts,
    UnitState,
)
from stackledger.schemas.queries import MatrixQuery, UnitQuery
from stackledger.stacking.arrays import Mask
from stackledger.stacking.dataset import row_name
from stackledger.storage import Store
from stackledger.storage.schema import matrices
from stackledger.storage.search import search_page
from stackledger.storage.unreadable import read_each, reading


def matrix_view(history: History) -> Matrix:
    with reading("matrix", history.matrix.id):
        return _view(history)


def _view(history: History) -> Matrix:
    matrix = history.matrix
    amended = ("cohort", "withdrawn", "erased", "superseded_by", "model_info")
    view = matrix.declared.model_copy(update={name: getattr(matrix, name) for name in amended})
    view.ids = matrix.named_ids
    for field in ("latest_time", "scheme", "outcome", "history"):
        setattr(view, field, matrix.stated(field))
    if not matrix.withdrawn:
        view.overlaps = [
            Overlap(
                matrix_id=other.id,
                name=other.name,
                role=other.role,
                by=cast(list[Evidence], through.found_by(other.id)),
                n_units=int(np.count_nonzero(through.rows_in(other.id))),
            )
            for other in history.others.values()
            for through in (history, history.doubts)
            if other.id in through.holders
        ]
        view.distinct_from = [i for i, h in history.others.items() if "distinct" in h.n_units_by]
    if matrix.is_test:
        view.state = history.state
        view.looks = count_looks(history)
        view.challenges = funding_of(history).left
        view.units = UnitCounts(
            sealed=int(np.count_nonzero(history.sealed)),
            evaluated=int(np.count_nonzero(history.evaluated)),
            spent=int(np.count_nonzero(history.spent)),
        )
    return view


def get_matrix(store: Store, caller: Caller, matrix_id: str) -> Matrix:
    with store.database.snapshot() as connection:
        matrix = find_matrix(connection, caller, matrix_id)
        return matrix_view(Histories(store, connection)[matrix.id])


def list_matrices(store: Store, caller: Caller, query: MatrixQuery) -> Page[Matrix]:
    facets = [("project", caller.scope(query.project)), ("role", query.role)]
    with store.database.snapshot() as connection:
        rows, cursor = search_page(connection, matrices, [matrices.c.id], query, facets)
        items, unreadable = read_each(rows, partial(_views, Histories(store, connection)), "matrix")
    return Page[Matrix](items=items, next_cursor=cursor, unreadable=unreadable)


def _views(histories: Histories, rows: Sequence[Row[Any]]) -> list[Matrix]:
    histories.load(row.id for row in rows)
    return [_view(histories[row.id]) for row in rows]


def list_units(store: Store, caller: Caller, matrix_id: str, query: UnitQuery) -> Page[MatrixUnit]:
    """In the order of the rows."""
    cursor = query.cursor or "0"
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
        raise InvalidInputError("cursor: pass the `next_cursor` of this same list, unchanged.")
    with store.database.snapshot() as connection:
        history = Histories(store, connection)[find_matrix(connection, caller, matrix_id).id]
        states = _unit_states(history)
        wanted = states[query.state] if query.state else np.ones(history.matrix.n_rows, dtype=bool)
        if query.shared_with is not None:
            other_id = find_matrix(connection, caller, query.shared_with).id
            wanted = wanted & (history.rows_in(other_id) | history.doubts.rows_in(other_id))
    wanted[: int(cursor)] = False
    rows = np.flatnonzero(wanted)[: query.limit + 1].tolist()
    items = [
        MatrixUnit(
            row=row + 1,
            id=row_name(history.ids, row) if history.ids else None,
            state=next(state for state, holds in states.items() if holds[row]),
        )
        for row in rows[: query.limit]
    ]
    return Page[MatrixUnit](items=items, next_cursor=str(rows[-1]) if rows[query.limit :] else None)


def _unit_states(history: History) -> dict[UnitState, Mask]:
    undecided = history.doubts.spent & ~history.spent
    return {
        "spent": history.spent.copy(),
        "undecided": undecided,
        "evaluated": history.evaluated & ~history.spent & ~undecided,
        "sealed": history.sealed & ~undecided,
    }
