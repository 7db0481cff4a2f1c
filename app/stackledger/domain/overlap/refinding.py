"""Finding a stored matrix's overlaps afresh, after its cohort or the rules have changed."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, select

from stackledger.domain.matrices.labels import cohort_key
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.search import compare_labels, failing_closed
from stackledger.domain.overlap.stored_overlaps import (
    LIFTABLE,
    SETTLED,
    Found,
    OverlapChange,
    read_overlap,
)
from stackledger.storage import Store
from stackledger.storage.schema import overlaps


def refind_overlaps(
    store: Store,
    connection: Connection,
    matrix: StoredMatrix,
    others: Sequence[StoredMatrix],
    change: OverlapChange,
) -> None:
    """Those by value stand. So does a statement of `distinct`, until both have one cohort."""
    compared = ComparedMatrix.of_stored(store, matrix)
    linked = set(
        connection.scalars(select(overlaps.c.other_id).where(overlaps.c.matrix_id == matrix.id))
    )
    for other in others:
        stored = read_overlap(connection, matrix.id, other.id) if other.id in linked else {}
        is_one_cohort = matrix.cohort and cohort_key(matrix.cohort) == cohort_key(other.cohort)
        if other.id == matrix.id or ("distinct" in stored and not is_one_cohort):
            continue
        with failing_closed(other, matrix):
            pair = compared, ComparedMatrix.of_stored(store, other)
            found = compare_labels(*pair, len(others), is_settled=not SETTLED.isdisjoint(stored))
        outdated = {g: links for g, links in stored.items() if g in LIFTABLE or g == "distinct"}
        if not _link_the_same_rows(found, outdated):
            change.drop(matrix.id, other.id, outdated)
            change.add(matrix.id, other.id, found)


def _link_the_same_rows(found: Found, stored: Found) -> bool:
    return found.keys() == stored.keys() and all(
        np.array_equal(np.unique(links.rows), np.unique(stored[ground].rows))
        and np.array_equal(np.unique(links.other_rows), np.unique(stored[ground].other_rows))
        for ground, links in found.items()
    )
