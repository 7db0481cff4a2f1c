"""The mixture of the models' distributions, where those are given as normals or as draws."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stackledger import stacking
from stackledger.domain.fits.applying import dataset_for, outside_warnings
from stackledger.domain.fits.new_rows import read_attributes, read_values
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.matrices.json_arrays import read_rows
from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Finding
from stackledger.schemas.fits import FitSummary, Prediction
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import combiner_of
from stackledger.stacking.predicting.combining import as_levels
from stackledger.storage import Store

# What a response may hold: it is JSON, and a small request can ask for a great many draws.
_CELLS_PER_JSON_BYTE = 1 / 20


def mix_normals(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    models = request.models or []
    means, variances = (read_values(request, f, store.settings) for f in ("means", "variances"))
    stack, groups, warnings = _weights_for(fit, request, len(means))
    moments = stacking.mixture_moments(stack, models, means, variances, groups)
    return Prediction(
        mean=moments.mean.tolist(),
        variance=moments.variance.tolist(),
        within=moments.within.tolist(),
        between=moments.between.tolist(),
        warnings=warnings,
        **_quantiles(
            request,
            lambda levels: stacking.mixture_quantiles(
                stack, models, means, variances, levels, groups
            ),
        ),
    )


def blend(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    sent = {model: rows for model, rows in (request.draws or {}).items() if rows is not None}
    # A flat list is the draws of a single point.
    is_flat = not any(rows and isinstance(rows[0], list) for rows in sent.values())
    draws = {
        model: _draws(model, [[draw] for draw in rows] if is_flat else rows)
        for model, rows in sent.items()
    }
    stack, groups, warnings = _weights_for(fit, request, 1)
    group = groups[0] if groups else None
    count = request.count or min(map(len, draws.values()), default=1)
    n_points = max((pool.shape[1] for pool in draws.values()), default=1)
    most = int(store.settings.max_json_bytes * _CELLS_PER_JSON_BYTE)
    if count * (n_points + 1) > most:
        raise InvalidInputError(f"count asks for more than {most:,} numbers. Ask for fewer draws.")
    blended = stacking.blend_draws(stack, draws, count, request.seed or 0, group)
    return Prediction(
        draws=(blended.draws.ravel() if is_flat else blended.draws).tolist(),
        sources=list(blended.sources),
        counts=blended.counts,
        warnings=warnings,
        **_quantiles(request, lambda levels: stacking.draw_quantiles(stack, draws, levels, group)),
    )


def _weights_for(
    fit: FitSummary, request: PredictionRequest, n_rows: int
) -> tuple[stacking.Stack, list[str] | None, list[Finding]]:
    if fit.classes:
        raise InvalidInputError("This fit is for class probabilities. Send them in `values`.")
    rows = stacking.Dataset(
        (), np.empty((n_rows, 0)), columns=read_attributes(fit, request, n_rows)
    )
    return *as_levels(combiner_of(fit), dataset_for(fit, rows)), outside_warnings(fit, rows)


def _draws(model: str, rows: list[Any]) -> Floats:
    n_points = len(rows[0]) if rows and isinstance(rows[0], list) else 1
    return read_rows(f"draws.{model}", rows, [f"point {i + 1}" for i in range(n_points)])


def _quantiles(request: PredictionRequest, at: Callable[[list[float]], Floats]) -> dict[str, Any]:
    found = {}
    if request.quantiles is not None:
        found["quantiles"] = at(request.quantiles).tolist()
    if request.interval is not None:
        found["interval"] = at([(1 - request.interval) / 2, (1 + request.interval) / 2]).tolist()
    return found
