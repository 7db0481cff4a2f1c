"""Matrices as callers see them: what was declared, and where the guard stands."""

import numpy as np
from sqlalchemy import Connection

from stackledger.access import Caller
from stackledger.guard.history import History
from stackledger.matrices.records import StoredMatrix, find_matrix
from stackledger.schemas.common import Page
from stackledger.schemas.matrices import Matrix, Overlap, UnitCounts
from stackledger.schemas.queries import MatrixQuery
from stackledger.storage import Store
from stackledger.storage.schema import matrices
from stackledger.storage.search import search_page


def matrix_view(connection: Connection, matrix: StoredMatrix) -> Matrix:
    """Call it within a snapshot, since it makes several reads."""
    view = matrix.declared.model_copy(
        update={"cohort": matrix.cohort, "withdrawn": matrix.withdrawn, "erased": matrix.erased}
    )
    history = History(connection, matrix)
    if not matrix.withdrawn:
        view.overlaps = [
            Overlap(
                matrix_id=other.id,
                name=other.name,
                role=other.role,
                by=list(other.n_units_by),
                n_units=int(np.count_nonzero(history.rows_in(other.id))),
            )
            for other in history.neighbours.values()
        ]
    if matrix.is_test:
        view.state = history.state
        view.looks = len(history.evaluations)
        view.units = UnitCounts(
            sealed=int(np.count_nonzero(history.sealed)),
            evaluated=int(np.count_nonzero(history.evaluated)),
            spent=int(np.count_nonzero(history.spent)),
        )
    return view


def get_matrix(store: Store, caller: Caller, matrix_id: str) -> Matrix:
    with store.database.snapshot() as connection:
        return matrix_view(connection, find_matrix(connection, caller, matrix_id))


def list_matrices(store: Store, caller: Caller, query: MatrixQuery) -> Page[Matrix]:
    facets = [("project", caller.scope(query.project)), ("role", query.role)]
    with store.database.snapshot() as connection:
        rows, cursor = search_page(connection, matrices, list(matrices.c), query, facets)
        items = [matrix_view(connection, StoredMatrix(row)) for row in rows]
    return Page[Matrix](items=items, next_cursor=cursor)
