"""Two fits side by side."""

import math
from typing import Any

from stackledger.domain.access import Caller
from stackledger.domain.fits.applying import recipe_of
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.schemas.comparisons import Change, FitComparison, WeightChange
from stackledger.schemas.fits import FitSummary
from stackledger.storage import Store

_DATA = {"matrix_id", "unit", "scale", "outcome", "history", "n_rows", "models"}


def compare_fits(store: Store, caller: Caller, first_id: str, second_id: str) -> FitComparison:
    with store.database.read() as connection:
        first, second = (find_fit(connection, caller, fit_id) for fit_id in (first_id, second_id))
    weights = {
        model: WeightChange(
            first=first.weights.get(model),
            second=second.weights.get(model),
            difference=second.weights.get(model, 0.0) - first.weights.get(model, 0.0),
        )
        for model in first.weights | second.weights
    }
    options = _changes(first.provenance.options, second.provenance.options)
    data = _changes(_data(first), _data(second))
    same_data = first.matrix_id is not None and "matrix_sha256" not in data
    difference = None
    if same_data and recipe_of(first).rule == recipe_of(second).rule:
        difference = (second.objective or 0.0) - (first.objective or 0.0)
    return FitComparison(
        first=first,
        second=second,
        weights=weights,
        max_weight_difference=max(abs(change.difference) for change in weights.values()),
        options=options,
        same_data=same_data,
        data=data,
        objective_difference=None if difference is None or math.isnan(difference) else difference,
    )


def _data(fit: FitSummary) -> dict[str, Any]:
    return fit.model_dump(include=_DATA) | {"matrix_sha256": fit.provenance.matrix_sha256}


def _changes(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Change]:
    return {
        key: Change(first=first.get(key), second=second.get(key))
        for key in first | second
        if first.get(key) != second.get(key)
    }
