"""Holding each test set against the stacking set, before any score is revealed."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from stackledger.domain.guard import refusals
from stackledger.domain.guard.admission import Admission
from stackledger.domain.guard.plausibility import SAMPLED_ROWS, Sample, likely_mistake
from stackledger.domain.matrices.codec import decode_numbers
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.errors import RefusedError
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import evenly_spread
from stackledger.storage import Store


def find_mistake(
    store: Store, admission: Admission, contents: Sequence[Dataset]
) -> RefusedError | None:
    """`contents` has the scored rows of each batch."""
    sources = zip(admission.fits, admission.stacking_sets, strict=True)
    tests = zip(admission.batches, contents, strict=True)
    for (fit, stacking_set), (batch, content) in product(sources, tests):
        models = tuple(model for model in fit.models if model in content.models)
        if stacking_set is None or stacking_set.erased or not models:
            continue
        fitted = _stored_sample(store, stacking_set, models)
        if cause := likely_mistake(fitted, _sample(content, batch.test, models)):
            return refusals.implausible(batch.test, stacking_set, cause)
    return None


def _stored_sample(store: Store, matrix: StoredMatrix, models: tuple[str, ...]) -> Sample:
    def compute() -> Sample:
        return _sample(decode_numbers(store.blobs, matrix.project, matrix.layout), matrix, models)

    return store.summaries.get(("sample", matrix.id, models), compute)


def _sample(content: Dataset, matrix: StoredMatrix, models: tuple[str, ...]) -> Sample:
    weights = content.row_weights
    rows = np.arange(content.n_rows) if weights is None else np.flatnonzero(weights)
    sample = content.take_rows(rows[evenly_spread(len(rows), SAMPLED_ROWS)]).on_working_scale()
    n_subjects = -(-(matrix.declared.n_subjects or matrix.n_rows) * content.n_rows // matrix.n_rows)
    return Sample(
        models,
        sample.take_models(models).values,
        sample.y if sample.cell_type.needs_outcomes else None,
        min(sample.n_rows, n_subjects),
        sample.record_counts,
    )
