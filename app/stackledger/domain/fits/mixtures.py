"""The mixture of the models' distributions, where those are given as normals or as draws."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stackledger import stacking
from stackledger.domain.fits.new_rows import NewRows, read_values
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.matrices.json_arrays import read_rows
from stackledger.errors import InvalidInputError
from stackledger.schemas.fits import FitSummary, Prediction
from stackledger.stacking import Dataset, Mixture
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import MAX_MAGNITUDE
from stackledger.stacking.predicting.combining import as_levels
from stackledger.storage import Store

# What a response may hold: it is JSON, and a small request can ask for a great many draws.
_CELLS_PER_JSON_BYTE = 1 / 20


def mix_normals(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    models = request.models or []
    means, variances = (read_values(request, f, store.settings) for f in ("means", "variances"))
    if means.shape != variances.shape:
        raise InvalidInputError("`means` and `variances` must have the same number of rows.")
    cells = np.stack([means, np.sqrt(np.abs(variances)).clip(1 / MAX_MAGNITUDE)], axis=2)
    rows = _rows(fit, request, Dataset(models, cells, scale="normal", parts=("mean", "sd")))
    stack, groups = as_levels(rows.combiner, rows.data)
    moments = stacking.mixture_moments(stack, models, means, variances, groups)
    return rows.answer(
        **{name: column.tolist() for name, column in moments._asdict().items()},
        **_quantiles(
            request,
            lambda levels: stacking.mixture_quantiles(
                stack, models, means, variances, levels, groups
            ),
        ),
        probability=request.range and _probability(request, rows.combiner.combine(rows.data)),
    )


def blend(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    sent = {model: rows for model, rows in (request.draws or {}).items() if rows is not None}
    # A flat list is the draws of a single point.
    is_flat = not any(rows and isinstance(rows[0], list) for rows in sent.values())
    draws = {
        model: _draws(model, [[draw] for draw in rows] if is_flat else rows)
        for model, rows in sent.items()
    }
    # All points belong to one subject, so one row stands for them.
    rows = _rows(fit, request, Dataset(list(draws), np.zeros((1, len(draws))), scale="prediction"))
    stack, groups = as_levels(rows.combiner, rows.data)
    group = groups[0] if groups else None
    found = _quantiles(request, lambda levels: stacking.draw_quantiles(stack, draws, levels, group))
    if request.range:
        found["probability"] = stacking.draw_probability(
            stack, draws, *_ends(request), group
        ).tolist()
    if request.count == 0:
        return rows.answer(**found)
    count = request.count or min(map(len, draws.values()), default=1)
    n_points = max((pool.shape[1] for pool in draws.values()), default=1)
    most = int(store.settings.max_json_bytes * _CELLS_PER_JSON_BYTE)
    if count * (n_points + 1) > most:
        raise InvalidInputError(f"count asks for more than {most:,} numbers. Ask for fewer draws.")
    blended = stacking.blend_draws(stack, draws, count, request.seed or 0, group)
    return rows.answer(
        draws=(blended.draws.ravel() if is_flat else blended.draws).tolist(),
        sources=list(blended.sources),
        counts=blended.counts,
        **found,
    )


def weights_alone(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    return NewRows(fit, request, Dataset(fit.models, np.zeros((1, len(fit.models))))).answer()


def describe_mixture(request: PredictionRequest, mixture: Mixture) -> dict[str, Any]:
    found = _quantiles(request, mixture.quantiles)
    if request.count != 0:
        found["values"] = mixture.summary().tolist()
    return found | {"probability": request.range and _probability(request, mixture)}


def _rows(fit: FitSummary, request: PredictionRequest, sent: Dataset) -> NewRows:
    if fit.classes or fit.levels:
        raise InvalidInputError(f"This fit is for {fit.kind}. Send them in `values`.")
    return NewRows(fit, request, sent)


def _draws(model: str, rows: list[Any]) -> Floats:
    n_points = len(rows[0]) if rows and isinstance(rows[0], list) else 1
    return read_rows(f"draws.{model}", rows, [f"point {i + 1}" for i in range(n_points)])


def _ends(request: PredictionRequest) -> tuple[float, float]:
    low, high = request.range or (None, None)
    ends = -np.inf if low is None else low, np.inf if high is None else high
    if not ends[0] <= ends[1]:
        raise InvalidInputError("`range` is its low end and then its high end. Either may be null.")
    return ends


def _probability(request: PredictionRequest, mixture: Any) -> list[float]:
    """Both ends are inside, also for a normal whose spread stands for none."""
    ends = np.clip(_ends(request), -1e150, 1e150)
    ends += (np.spacing(np.abs(ends)) + 50 / MAX_MAGNITUDE) * [-1, 1]
    low, high = (np.full(len(mixture.values), end) for end in ends)
    return list((mixture.ranks(high)[:, 1] - mixture.ranks(low)[:, 0]).clip(0).tolist())


def _quantiles(request: PredictionRequest, at: Callable[[list[float]], Floats]) -> dict[str, Any]:
    found = {}
    if request.quantiles is not None:
        found["quantiles"] = at(request.quantiles).tolist()
    if request.interval is not None:
        found["interval"] = at([(1 - request.interval) / 2, (1 + request.interval) / 2]).tolist()
    return found
