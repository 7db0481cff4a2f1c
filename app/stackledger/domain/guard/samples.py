"""Rows of a matrix that stand for it when other values are held against it."""

import numpy as np

from stackledger.domain.guard.plausibility import SAMPLED_ROWS, Sample
from stackledger.domain.matrices.codec import decode_numbers
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import evenly_spread
from stackledger.storage import Store


def stored_sample(store: Store, matrix: StoredMatrix, models: tuple[str, ...]) -> Sample:
    def compute() -> Sample:
        return sample_of(decode_numbers(store.blobs, matrix.project, matrix.layout), matrix, models)

    return store.summaries.get(("sample", matrix.id, models), compute)


def sample_of(content: Dataset, matrix: StoredMatrix, models: tuple[str, ...]) -> Sample:
    weights = content.row_weights
    rows = np.arange(content.n_rows) if weights is None else np.flatnonzero(weights)
    sample = content.take_rows(rows[evenly_spread(len(rows), SAMPLED_ROWS)])
    sample = sample.on_working_scale().reduced().on_working_scale()
    n_subjects = -(-(matrix.declared.n_subjects or matrix.n_rows) * content.n_rows // matrix.n_rows)
    times = sample.ids.get("targets", sample.ids.get("origins"))
    return Sample(
        models,
        sample.take_models(models).values,
        sample.y if sample.cell_type.needs_outcomes else None,
        min(sample.n_rows, n_subjects),
        sample.record_counts,
        None if times is None else times.n_unique(),
    )


def has_unequal_weights(store: Store, matrix: StoredMatrix) -> bool:
    """Among the rows that count. Erased weights are taken to have differed."""
    if not matrix.declared.has_row_weights or matrix.erased:
        return matrix.declared.has_row_weights
    weights = decode_numbers(store.blobs, matrix.project, matrix.layout).mass
    return bool(np.ptp(weights[weights > 0]))
