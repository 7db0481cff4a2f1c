"""From a stored fit back to the mathematics."""

import polars as pl

from stackledger import stacking
from stackledger.domain.matrices.labels import ready_to_fit
from stackledger.domain.matrices.levels import spell_like
from stackledger.schemas.common import Finding
from stackledger.schemas.fits import FitSummary
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import combiner_of
from stackledger.wording import listing


def recipe_of(fit: FitSummary) -> stacking.Recipe:
    return stacking.resolve_options(fit.kind, fit.models, **fit.provenance.options)


def stacking_set_of(fit: FitSummary, content: Dataset) -> Dataset:
    return dataset_for(fit, content.take_models(fit.models))


def combine(fit: FitSummary, content: Dataset) -> Floats:
    """The fit's forecast for each row, on the working scale."""
    return combiner_of(fit).combine(dataset_for(fit, content))


def dataset_for(fit: FitSummary, content: Dataset) -> Dataset:
    """With the groups that the fit has weights for."""
    by = combiner_of(fit).needed_attribute
    return ready_to_fit(content, fit.unit, by, fit.group_weights or ())


def count_unseen(fit: FitSummary, content: Dataset) -> int:
    """The rows that get the pooled weights, since the fit has none for their level."""
    if (by := combiner_of(fit).needed_attribute) is None:
        return 0
    return unseen_among(fit, content.attributes[by])


def unseen_among(fit: FitSummary, labels: pl.Series) -> int:
    levels = list(fit.group_weights or ())
    return int((~spell_like(labels, levels).is_in(levels)).sum())


def unseen_levels(fit: FitSummary, n_unseen: int, n_rows: int) -> list[Finding]:
    message = (
        f"{n_unseen:,} of {n_rows:,} rows have a level of {combiner_of(fit).needed_attribute!r} "
        f"that fit {fit.id} never saw, and got its pooled weights. It knows "
        f"{listing(fit.group_weights or ())}."
    )
    return [Finding(code="unseen-levels", message=message)] if n_unseen else []
