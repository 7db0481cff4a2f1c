"""A stored matrix as the solvers take it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stackledger.domain.matrices.labels import Ids, clusters_of, labels_of
from stackledger.domain.matrices.levels import spell_like
from stackledger.domain.matrices.times import in_order, is_number
from stackledger.schemas.common import Unit
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats


def ready_to_fit(
    matrix: Dataset, unit: Unit, by: str | None = None, levels: Collection[str] = ()
) -> Dataset:
    """On the working scale, with its `clusters` and times, and `groups` if `by` names an attribute.

    `levels` are those of a fit that has been made, whose spelling the groups then take.
    """
    groups = None if by is None else labels_of(spell_like(matrix.attributes[by], levels))
    columns = {"clusters": clusters_of(matrix.ids, unit), "groups": groups, **_times(matrix.ids)}
    noun = "subject" if unit == "subject" else "row"
    return replace(matrix.with_columns(columns), row_noun=noun).on_working_scale()


def _times(ids: Ids) -> dict[str, Floats]:
    found = [ids[column] for column in ("origins", "targets") if column in ids]
    if len({is_number(times[0]) for times in found}) > 1:
        found.pop()  # Such as horizons beside dates.
    # Pooled batches may have dates in some rows and numbers in others, which have no order.
    numbers = [each for each in map(in_order, found) if not np.isnan(each).any()]
    return dict(zip(("times", "issued"), reversed(numbers), strict=False))
