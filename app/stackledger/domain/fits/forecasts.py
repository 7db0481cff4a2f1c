"""A fit's forecast from its models' forecasts, and each model's part in it."""

from stackledger import stacking
from stackledger.domain.fits.applying import dataset_for, outside_warnings, stacking_set_of
from stackledger.domain.fits.new_rows import read_attributes, read_values
from stackledger.domain.fits.prediction_scale import require_log_densities
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.matrices.classes import positions_of, settle_classes
from stackledger.domain.matrices.json_arrays import read_labels
from stackledger.domain.matrices.stored_matrix import read_matrix_row
from stackledger.errors import InvalidInputError, LimitExceededError
from stackledger.schemas.fits import FitSummary, Prediction, ShapleyValues
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import combiner_of
from stackledger.stacking.combiners.recorded import average_cells
from stackledger.stacking.explanation import cells_per_row
from stackledger.stacking.predicting.combining import forecast
from stackledger.storage import Store

# Half a minute or so.
MOST_EXPLAINED_CELLS = 500_000_000


def combine_values(store: Store, fit: FitSummary, request: PredictionRequest) -> Prediction:
    scale = request.scale or fit.scale
    cell_type = stacking.CELL_TYPES[scale]
    # Simplex weights for densities also average the models' predictions.
    if fit.kind != cell_type.kind and not (fit.kind == "scores" and fit.weights):
        raise InvalidInputError(f"This fit weights {fit.kind}, so it cannot mix {cell_type.kind}.")
    values = read_values(request, "values", store.settings, cell_type.has_parts)
    columns = read_attributes(fit, request, len(values))
    sent = Dataset(request.models or [], values, scale=scale, columns=columns)
    if cell_type.has_parts:
        stated = request.classes or fit.classes or (["0", "1"] if values.ndim == 2 else [])
        sent = settle_classes(sent, read_labels("classes", stated, len(stated)).to_list(), _row)
    elif request.classes is not None:
        raise InvalidInputError("`classes` is for scale=probabilities. Leave it out.")
    cell_type.check(sent.values, sent.models, _row, sent.parts)
    data = dataset_for(fit, sent)
    combined = forecast(combiner_of(fit), data)
    if cell_type.is_log and cell_type.bounds[0] < 0 and request.confirm is None:
        require_log_densities(store, fit, data.values, scale)

    def as_sent(numbers: Floats) -> list[float]:
        """In the caller's order of classes; only the second's, if only that was sent."""
        order = positions_of(sent.parts, data.parts)
        chosen = numbers[..., order if values.ndim == 3 else order[1]] if order else numbers
        return list(chosen.tolist())

    answer = Prediction(
        values=as_sent(cell_type.from_working(combined)),
        scale=scale,
        classes=list(sent.parts) or None,
        warnings=outside_warnings(fit, sent),
    )
    if request.explain:
        found = _explain(store, fit, data)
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


def _explain(store: Store, fit: FitSummary, data: Dataset) -> stacking.Explanation:
    combiner = combiner_of(fit)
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
