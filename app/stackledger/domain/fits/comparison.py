"""Two fits side by side."""

import math
from typing import Any

import polars as pl

from stackledger.domain.access import Caller
from stackledger.domain.fits.applying import recipe_of
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.matrices.levels import spell_like
from stackledger.schemas.comparisons import Change, FitComparison, WeightChange
from stackledger.schemas.fits import FitSummary
from stackledger.stacking.combiners import combiner_of
from stackledger.storage import Store

_DATA = {"matrix_id", "unit", "scale", "outcome", "history", "n_rows", "models"}


def compare_fits(store: Store, caller: Caller, first_id: str, second_id: str) -> FitComparison:
    with store.database.read() as connection:
        first, second = (find_fit(connection, caller, fit_id) for fit_id in (first_id, second_id))
    are_sums = bool(first.weights and second.weights)
    weights = _weight_changes(first.weights, second.weights) if are_sums else {}
    ours, theirs = (
        _by_level(*pair) if are_sums else {} for pair in ((first, second), (second, first))
    )
    by_level = {
        level: _weight_changes(ours.get(level, first.weights), theirs.get(level, second.weights))
        for level in ours | theirs
    }
    every = (change for vector in (weights, *by_level.values()) for change in vector.values())
    intercepts = first.intercept, second.intercept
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
        group_weights=by_level,
        max_weight_difference=max((abs(change.difference) for change in every), default=None),
        intercept_difference=None
        if intercepts == (None, None)
        else (second.intercept or 0.0) - (first.intercept or 0.0),
        options=options,
        same_data=same_data,
        data=data,
        objective_difference=None if difference is None or math.isnan(difference) else difference,
    )


def _weight_changes(first: dict[str, float], second: dict[str, float]) -> dict[str, WeightChange]:
    return {
        model: WeightChange(
            first=first.get(model),
            second=second.get(model),
            difference=second.get(model, 0.0) - first.get(model, 0.0),
        )
        for model in first | second
    }


def _by_level(fit: FitSummary, other: FitSummary) -> dict[str, dict[str, float]]:
    """Spelled as the older fit spells them."""
    own, older = fit.group_weights or {}, min(fit, other, key=lambda each: each.created_at)
    levels = spell_like(pl.Series(list(own), dtype=pl.String), older.group_weights or ())
    respelled = fit.model_copy(
        update={"group_weights": dict(zip(levels, own.values(), strict=True))}
    )
    return respelled.weights_by_level(combiner_of(fit).needed_attribute)


def _data(fit: FitSummary) -> dict[str, Any]:
    return fit.model_dump(include=_DATA) | {"matrix_sha256": fit.provenance.matrix_sha256}


def _changes(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Change]:
    return {
        key: Change(first=first.get(key), second=second.get(key))
        for key in first | second
        if first.get(key) != second.get(key)
    }
