"""A fit's forecast from its models' forecasts, and each model's part in it."""

from typing import Any

from stackledger import stacking
from stackledger.domain.fits.applying import stacking_set_of
from stackledger.domain.fits.mixtures import describe_mixture
from stackledger.domain.fits.new_rows import NewRows, read_values
from stackledger.domain.fits.prediction_scale import require_log_densities
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.matrices.classes import positions_of
from stackledger.domain.matrices.parts import named_parts, require_stated_for, settle_parts
from stackledger.domain.matrices.stored_matrix import read_matrix_row
from stackledger.errors import InvalidInputError, LimitExceededError
from stackledger.schemas.fits import FitSummary, Prediction, ShapleyValues
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.recorded import average_cells
from stackledger.stacking.explanation import cells_per_row
from stackledger.stacking.predicting.combining import forecast
from stackledger.storage import Store

# Half a minute or so.
MOST_EXPLAINED_CELLS = 500_000_000
_OF_MIXTURES = ("quantiles", "interval", "range", "count")


def combine_values(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    scale = request.scale or fit.scale
    cell_type = stacking.CELL_TYPES[scale]
    # Weights that mix distributions can mix them in any form, and average their means.
    mixes = fit.weights and (fit.kind == "scores" or stacking.CELL_TYPES[fit.scale].is_mixed)
    if fit.kind != cell_type.kind and not (mixes and scale != "quantiles"):
        raise InvalidInputError(f"This fit weights {fit.kind}, so it cannot mix {cell_type.kind}.")
    require_stated_for(scale, request)
    asked = [name for name in _OF_MIXTURES if getattr(request, name) is not None]
    if ignored := ["explain"] * bool(request.explain) if cell_type.is_mixed else asked:
        raise InvalidInputError(
            f"`{ignored[0]}` would be ignored with scale={scale}; leave it out."
        )
    if request.count:
        raise InvalidInputError("With `values`, `count` can only be 0, to leave them out.")
    values = read_values(request, "values", store.settings, cell_type)
    classes = request.classes or fit.classes or (["0", "1"] if values.ndim == 2 else None)
    stating = request.model_copy(
        update={"classes": classes, "levels": request.levels or fit.levels}
    )
    sent = settle_parts(Dataset(request.models or [], values, scale=scale), stating, _row)
    cell_type.check(sent.values, sent.models, _row, sent.parts)
    rows = NewRows(fit, request, sent)
    data, combined = rows.data, forecast(rows.combiner, rows.data)
    if isinstance(combined, stacking.Mixture):
        return rows.answer(scale=scale, **describe_mixture(request, combined))
    if cell_type.is_log and cell_type.bounds[0] < 0 and request.confirm is None:
        require_log_densities(store, fit, data.values, scale)

    def as_sent(numbers: Floats) -> list[Any]:
        """In the caller's order of classes; only the second's, if only that was sent."""
        if scale == "probabilities":
            order = positions_of(sent.parts, data.parts)
            numbers = numbers[..., order if values.ndim == 3 else order[1]]
        return list(numbers.tolist())

    answer = rows.answer(
        values=as_sent(cell_type.from_working(combined)), scale=scale, **named_parts(sent)
    )
    if request.explain:
        found = _explain(store, fit, rows)
        answer.contributions = ShapleyValues(
            scale=found.scale,
            base=as_sent(found.base),
            values=as_sent(found.contributions),
            overall=found.overall,
            exact=found.exact,
        )
    return answer


def _row(row: int) -> str:
    return f"row {row + 1}"


def _explain(store: Store, fit: FitSummary, rows: NewRows) -> stacking.Explanation:
    combiner, data = rows.combiner, rows.data
    if data.n_rows > (most := MOST_EXPLAINED_CELLS // cells_per_row(combiner, data)):
        raise LimitExceededError(f"This fit can explain {most:,} rows at a time. Send fewer.")
    if combiner.background:
        return stacking.explain(combiner, data)
    if fit.matrix_id is None or data.kind != fit.kind:
        raise InvalidInputError(
            f"Contributions are measured from a stacking set of {data.kind}, and this fit has none."
        )
    with store.database.read() as connection:
        matrix = read_matrix_row(connection, fit.matrix_id)
    with store.heavy_slot(matrix.n_bytes):
        background = average_cells(stacking_set_of(fit, matrix.load(store)))
    return stacking.explain(combiner, data, background)
