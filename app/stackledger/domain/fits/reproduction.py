"""Refitting from the stored matrix, to show that a stored fit still follows from it."""

import math

import numpy as np

from stackledger import stacking
from stackledger.domain.access import Caller
from stackledger.domain.fits.applying import recipe_of, stacking_set_of
from stackledger.domain.fits.fitting import VERSIONS
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.matrices.stored_matrix import read_matrix_row
from stackledger.schemas.fits import FitSummary, Reproduction
from stackledger.stacking.combiners import combiner_of
from stackledger.storage import Store

_TOLERANCE = 1e-6


def reproduce_fit(store: Store, caller: Caller, fit_id: str) -> Reproduction:
    with store.database.read() as connection:
        stored = find_fit(connection, caller, fit_id)
        matrix = read_matrix_row(connection, stored.matrix_id) if stored.matrix_id else None
    with store.heavy_slot(matrix.n_bytes if matrix else 0):
        load = matrix and (matrix.load_with_times if stored.in_time else matrix.load)
        data = stacking_set_of(stored, load(store)) if load else None
        refit = stacking.fit(data, recipe_of(stored))
        same_forecasts = data is None or _agree(combiner_of(stored), refit.stack, data)
    before, after = _coefficients(stored), _coefficients(refit)
    moves = (abs(before.get(key, 0) - after.get(key, 0)) for key in before | after)
    weight_difference = max(moves, default=0.0)
    same_intercept = _close(stored.intercept, refit.intercept)
    objective_difference = None
    if stored.objective is not None and refit.objective is not None:
        equal = stored.objective == refit.objective  # Both may be infinite.
        objective_difference = 0.0 if equal else refit.objective - stored.objective
    return Reproduction(
        fit_id=stored.id,
        reproduced=weight_difference <= _TOLERANCE * max([1, *map(abs, before.values())])
        and same_intercept
        and same_forecasts
        and _close(stored.objective, refit.objective),
        max_weight_difference=weight_difference,
        objective_difference=objective_difference,
        versions=VERSIONS,
    )


def _agree(one: stacking.Combiner, other: stacking.Combiner, data: stacking.Dataset) -> bool:
    """Weights are not all there is to every combiner."""
    forecasts = one.combine(data), other.combine(data)
    ours, theirs = (f.summary() if isinstance(f, stacking.Mixture) else f for f in forecasts)
    size = np.abs(ours[np.isfinite(ours)]).max(initial=0.0)
    return bool(np.allclose(ours, theirs, rtol=0, atol=100 * _TOLERANCE * size))


def _coefficients(fit: FitSummary | stacking.Fit) -> dict[tuple[str | None, str], float]:
    vectors = [(None, fit.weights), *(fit.group_weights or {}).items()]
    return {(group, model): w for group, weights in vectors for model, w in weights.items()}


def _close(stored: float | None, refit: float | None) -> bool:
    if stored is None or refit is None:
        return stored is refit
    return math.isclose(stored, refit, rel_tol=_TOLERANCE, abs_tol=1e-9)
