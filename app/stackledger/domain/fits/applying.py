"""From a stored fit back to the mathematics."""

from stackledger import stacking
from stackledger.domain.matrices.labels import ready_to_fit
from stackledger.schemas.fits import FitSummary
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import combiner_of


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
