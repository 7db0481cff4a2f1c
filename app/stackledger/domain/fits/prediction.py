"""Applying a fit's weights to new output of its models. Nothing is stored."""

from collections.abc import Callable
from typing import Any

from stackledger import stacking
from stackledger.domain.access import Caller
from stackledger.domain.fits.applying import unseen_among, unseen_levels
from stackledger.domain.fits.prediction_scale import require_log_densities
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.matrices.drafts import require_size
from stackledger.domain.matrices.json_arrays import read_labels, read_rows
from stackledger.domain.matrices.levels import spell_like
from stackledger.domain.matrices.validation import check_model_names
from stackledger.errors import InvalidInputError
from stackledger.schemas.fits import FitSummary, Prediction
from stackledger.settings import Settings
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import combiner_of
from stackledger.storage import Store

# What a response may hold: it is JSON, and a small request can ask for a great many draws.
_CELLS_PER_JSON_BYTE = 1 / 20


def apply_fit(store: Store, caller: Caller, fit_id: str, request: PredictionRequest) -> Prediction:
    with store.database.read() as connection:
        fit = find_fit(connection, caller, fit_id)
    given = {field for field, value in request if value is not None}
    mode = next((mode for mode in _MODES if mode in given), None)
    if mode is None:
        raise InvalidInputError("Send `values`, or `means` with `variances`, or `draws`.")
    apply, required, optional = _MODES[mode]
    if missing := required - given:
        raise InvalidInputError(f"`{mode}` needs `{min(missing)}` beside it.")
    if ignored := given - required - optional - {mode}:
        raise InvalidInputError(f"`{min(ignored)}` would be ignored with `{mode}`; leave it out.")
    check_model_names(request.models or [])
    prediction = apply(store, fit, request)
    if request.groups is not None:
        labels = read_labels("groups", request.groups, len(request.groups))
        prediction.warnings = unseen_levels(fit, unseen_among(fit, labels), len(labels))
    return prediction


def _combine_values(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    models, scale = request.models or [], request.scale or fit.scale
    values = _matrix("values", request.values, models, store.settings)
    cell_type, groups = stacking.CELL_TYPES[scale], _groups(fit, request, len(values))
    cell_type.check(values, models, lambda row: f"row {row + 1}")
    if cell_type.is_log and fit.kind != cell_type.kind:
        raise InvalidInputError(f"This fit weights {fit.kind}, so it cannot mix densities.")
    apply = stacking.mix_log_densities if cell_type.is_log else stacking.predict
    cells = cell_type.to_working(values)
    mixed = apply(_linear(fit), models, cells, groups)
    if cell_type.is_log and cell_type.bounds[0] < 0 and request.confirm is None:
        require_log_densities(store, fit, cells, scale)
    return Prediction(values=cell_type.from_working(mixed).tolist(), scale=scale)


def _linear(fit: FitSummary) -> stacking.Stack:
    if not isinstance(stack := combiner_of(fit), stacking.Stack):
        raise InvalidInputError("This needs a fit whose forecast is a weighted sum of its models'.")
    return stack


def _mix_normals(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    stack, models = _linear(fit), request.models or []
    means = _matrix("means", request.means, models, store.settings)
    variances = _matrix("variances", request.variances, models, store.settings)
    groups = _groups(fit, request, len(means))
    moments = stacking.mixture_moments(stack, models, means, variances, groups)
    return Prediction(
        mean=moments.mean.tolist(),
        variance=moments.variance.tolist(),
        within=moments.within.tolist(),
        between=moments.between.tolist(),
        **_quantiles(
            request,
            lambda levels: stacking.mixture_quantiles(
                stack, models, means, variances, levels, groups
            ),
        ),
    )


def _blend(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    sent = {model: rows for model, rows in (request.draws or {}).items() if rows is not None}
    # A flat list is the draws of a single point.
    is_flat = not any(rows and isinstance(rows[0], list) for rows in sent.values())
    draws = {
        model: _draws(model, [[draw] for draw in rows] if is_flat else rows)
        for model, rows in sent.items()
    }
    stack, group = _linear(fit), next(iter(_groups(fit, request, 1) or ()), None)
    count = request.count or min(map(len, draws.values()), default=1)
    n_points = max((pool.shape[1] for pool in draws.values()), default=1)
    most = int(store.settings.max_json_bytes * _CELLS_PER_JSON_BYTE)
    if count * (n_points + 1) > most:
        raise InvalidInputError(f"count asks for more than {most:,} numbers. Ask for fewer draws.")
    blend = stacking.blend_draws(stack, draws, count, request.seed or 0, group)
    return Prediction(
        draws=(blend.draws.ravel() if is_flat else blend.draws).tolist(),
        sources=list(blend.sources),
        counts=blend.counts,
        **_quantiles(request, lambda levels: stacking.draw_quantiles(stack, draws, levels, group)),
    )


def _draws(model: str, rows: list[Any]) -> Floats:
    n_points = len(rows[0]) if rows and isinstance(rows[0], list) else 1
    return read_rows(f"draws.{model}", rows, [f"point {i + 1}" for i in range(n_points)])


def _matrix(field: str, rows: list[Any] | None, models: list[str], settings: Settings) -> Floats:
    if not models:
        raise InvalidInputError("models is empty. Name each column.")
    require_size(len(rows or []), len(models), settings)
    return read_rows(field, rows or [], models, nullable=True)


def _groups(fit: FitSummary, request: PredictionRequest, n_rows: int) -> list[str] | None:
    if request.groups is None:
        return None
    labels = read_labels("groups", request.groups, n_rows)
    return spell_like(labels, fit.group_weights or ()).to_list()


def _quantiles(request: PredictionRequest, at: Callable[[list[float]], Floats]) -> dict[str, Any]:
    found = {}
    if request.quantiles is not None:
        found["quantiles"] = at(request.quantiles).tolist()
    if request.interval is not None:
        found["interval"] = at([(1 - request.interval) / 2, (1 + request.interval) / 2]).tolist()
    return found


_Apply = Callable[[Store, FitSummary, PredictionRequest], Prediction]
# For each kind of input: what applies it, the fields it needs, and those it may take.
_MODES: dict[str, tuple[_Apply, set[str], set[str]]] = {
    "values": (_combine_values, {"models"}, {"scale", "groups", "confirm"}),
    "means": (_mix_normals, {"models", "variances"}, {"quantiles", "interval", "groups"}),
    "draws": (_blend, set(), {"count", "seed", "quantiles", "interval", "groups"}),
}
