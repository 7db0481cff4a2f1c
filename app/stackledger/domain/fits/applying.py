"""From a stored fit back to the mathematics."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from stackledger import stacking
from stackledger.domain.matrices.classes import in_order_of, positions_of
from stackledger.domain.matrices.covariates import with_covariates
from stackledger.domain.matrices.readiness import ready_to_fit
from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Finding
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.misspelling import find_misspelling
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import combiner_of
from stackledger.wording import listing


def recipe_of(fit: FitSummary) -> stacking.Recipe:
    """That of a round has its series' loss. Its method is none that fits a matrix."""
    no_method = {"method": "equal", "half_life": None} if fit.series else {}
    return stacking.resolve_options(fit.kind, fit.models, **fit.provenance.options | no_method)


def stacking_set_of(fit: FitSummary, content: Dataset) -> Dataset:
    return dataset_for(fit, content.take_models(fit.models))


def combine(fit: FitSummary, content: Dataset) -> Floats:
    """The fit's forecast for each row: on the working scale, in the content's order of classes."""
    forecast = combiner_of(fit).combine(dataset_for(fit, content))
    if not fit.classes:
        return forecast
    return forecast[:, positions_of(content.parts, fit.classes)]


def dataset_for(fit: FitSummary, content: Dataset) -> Dataset:
    """With classes, groups and covariates as the fit knows them."""
    combiner = combiner_of(fit)
    content = with_models(
        in_order_of(content, fit.classes or content.parts), combiner.needed_models
    )
    data = ready_to_fit(content, fit.unit, combiner.needed_attribute, fit.group_weights or ())
    return with_covariates(
        data, fit.provenance.options.get("covariates") or (), combiner.known_levels
    )


def with_models(content: Dataset, models: Sequence[str]) -> Dataset:
    """Where forecasts may be missing, so may all those of a model."""
    absent = tuple(model for model in models if model not in content.models)
    if not (absent and content.has_missing):
        return content
    empty = np.full((*content.values.shape[:1:-1], len(absent), content.n_rows), np.nan)
    values = np.concatenate([content.values.T, empty], axis=-2).T
    return replace(content, models=content.models + absent, values=values)


def require_spelling(fit: FitSummary, sent: Collection[str]) -> None:
    if found := find_misspelling(fit.models, sent):
        raise InvalidInputError(
            f"The fit has the model {found[0]!r}, and these rows have {found[1]!r}. Rename it, or "
            "leave it out if it is another model."
        )


def rows_outside(fit: FitSummary, content: Dataset) -> dict[str, int]:
    """By attribute, the rows at a level or a value that the fit never saw."""
    combiner = combiner_of(fit)
    return combiner.rows_outside(dataset_for(fit, content)) if combiner.needed_attributes else {}


def fallback_warnings(fit: FitSummary, content: Dataset) -> list[Finding]:
    found, needed = [], combiner_of(fit).needed_models
    if (present := (padded := with_models(content, needed)).present) is not None:
        lacking = ~present & [model in needed for model in padded.models]
        if count := int(lacking.any(axis=1).sum()):
            absent = [padded.models[at] for at in np.flatnonzero(lacking.any(axis=0))]
            message = (
                f"In {count:,} of {content.n_rows:,} rows a model that fit {fit.id} uses has no "
                f"forecast ({listing(absent)}), so the "
                "others took its share."
            )
            found.append(Finding(code="missing-forecasts", message=message))
    for name, count in rows_outside(fit, content).items():
        rows = f"{count:,} of {content.n_rows:,} rows"
        if count and fit.group_weights:
            message = (
                f"{rows} have a level of {name!r} that fit {fit.id} never saw, and got its pooled "
                f"weights. It knows {listing(fit.group_weights)}."
            )
            found.append(Finding(code="unseen-levels", message=message))
        elif count:
            message = (
                f"{rows} lie outside the range or the levels of {name!r} that fit {fit.id} saw. "
                "The weights stay level beyond a range, and a new level has no effect on them."
            )
            found.append(Finding(code="outside-fitted-range", message=message))
    return found
