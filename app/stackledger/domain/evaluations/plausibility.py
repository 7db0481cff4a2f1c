"""Holding each test set against the fits and their stacking sets, before any score is revealed."""

from collections.abc import Iterator, Sequence
from itertools import product

from stackledger.domain.fits.applying import rows_outside
from stackledger.domain.guard import refusals
from stackledger.domain.guard.admission import Admission
from stackledger.domain.guard.plausibility import likely_mistake
from stackledger.domain.guard.samples import has_unequal_weights, sample_of, stored_sample
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.errors import RefusedError
from stackledger.schemas.fits import FitSummary
from stackledger.stacking import Dataset
from stackledger.storage import Store
from stackledger.wording import listing


def find_mistake(
    store: Store, admission: Admission, contents: Sequence[Dataset]
) -> RefusedError | None:
    """`contents` has the scored rows of each batch."""
    sources = zip(admission.fits, admission.stacking_sets, strict=True)
    tests = zip(admission.batches, contents, strict=True)
    for (fit, stacking_set), (batch, content) in product(sources, tests):
        if stacking_set is None:
            continue
        if causes := " ".join(_causes(store, fit, stacking_set, batch.test, content)):
            return refusals.implausible(batch.test, stacking_set, causes)
    return None


def _causes(
    store: Store, fit: FitSummary, stacking_set: StoredMatrix, test: StoredMatrix, content: Dataset
) -> Iterator[str]:
    models = tuple(model for model in fit.models if model in content.models)
    if models and not stacking_set.erased:
        fitted = stored_sample(store, stacking_set, models)
        if cause := likely_mistake(fitted, sample_of(content, test, models)):
            yield cause
    if content.row_weights is None and has_unequal_weights(store, stacking_set):
        yield "It has no row weights and the stacking set has, so the two measure different things."
    for name, count in rows_outside(fit, content).items():
        if count == content.n_counted_rows:
            known = f": {listing(fit.group_weights)}" if fit.group_weights else ""
            yield f"None of its rows lies among the values of {name!r} that the fit saw{known}."
