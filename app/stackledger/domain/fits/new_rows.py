"""The rows of a request for predictions."""

from dataclasses import replace
from typing import Any

from stackledger.domain.fits.applying import dataset_for, fallback_warnings, require_spelling
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.matrices.drafts import require_size
from stackledger.domain.matrices.json_arrays import read_cells, read_column, read_labels
from stackledger.errors import InvalidInputError
from stackledger.schemas.fits import FitSummary, Prediction
from stackledger.settings import Settings
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import CellType
from stackledger.stacking.cell_types.predictions import PREDICTION
from stackledger.stacking.combiners import combiner_of
from stackledger.stacking.dataset import as_columns
from stackledger.stacking.predicting.combining import as_levels
from stackledger.stacking.predicting.updating import update_weights
from stackledger.wording import listing


class NewRows:
    """`data` is as the fit wants it, and `combiner` the fit's, after any measurements."""

    def __init__(self, fit: FitSummary, request: PredictionRequest, sent: Dataset) -> None:
        self._fit, self._is_updated = fit, request.log_densities is not None
        sent = sent.with_columns(_attributes(fit, request, sent.n_rows))
        self._sent = replace(sent, has_missing=bool(request.missing or fit.missing))
        if self._sent.has_missing:
            require_spelling(fit, sent.models)
        self.data, self.combiner = dataset_for(fit, self._sent), combiner_of(fit)
        if request.log_densities is not None:
            self.combiner = update_weights(self.combiner, _summed(fit, request.log_densities))

    def answer(self, **fields: Any) -> Prediction:
        if self._is_updated:
            stack, groups = as_levels(self.combiner, self.data)
            if len(levels := set(groups or [""])) == 1:
                fields["weights"] = stack.levels.get(levels.pop(), stack.weights)
        return Prediction(**fields, warnings=fallback_warnings(self._fit, self._sent))


def _summed(fit: FitSummary, log_densities: dict[str, Any]) -> dict[str, float]:
    """A list has each measurement's log density, given the earlier ones."""
    if unknown := [model for model in log_densities if model not in fit.models]:
        raise InvalidInputError(f"`log_densities` names {listing(unknown)}, which is no model.")
    lists = {m: own if isinstance(own, list) else [own] for m, own in log_densities.items()}
    count = max(map(len, lists.values()), default=0)
    return {
        m: sum(read_column(f"log_densities.{m}", own, count).tolist()) for m, own in lists.items()
    }


def read_values(
    request: PredictionRequest, field: str, settings: Settings, cell_type: CellType = PREDICTION
) -> Floats:
    """A null becomes NaN."""
    rows, models = getattr(request, field), request.models
    if not models:
        raise InvalidInputError("models is empty. Name each column.")
    require_size(len(rows), len(models), settings)
    return read_cells(field, rows, models, cell_type, nullable=True)


def _attributes(fit: FitSummary, request: PredictionRequest, n_rows: int) -> dict[str, Any]:
    """Those that the fit needs, as columns. `groups` is short for the one that it was fitted by."""
    combiner, sent = combiner_of(fit), dict(request.attributes or {})
    by, fields = combiner.needed_attribute, {name: f"attributes.{name}" for name in sent}
    if request.groups is not None:
        if by is None:
            raise InvalidInputError("This fit has no weights per group (`by`). Leave `groups` out.")
        if by in sent:
            raise InvalidInputError(f"Give {by!r} in `groups` or in `attributes`, not both.")
        sent[by], fields[by] = request.groups, "groups"
    if by is not None and by not in sent:
        raise InvalidInputError(
            f"This fit has weights for each level of {by!r} ({listing(fit.group_weights or ())}). "
            "Give each row's level in `groups`, or fit without `by`."
        )
    if missing := [name for name in combiner.needed_attributes if name not in sent]:
        raise InvalidInputError(
            f"This fit's weights vary with {listing(missing)}. Give each row's in `attributes`."
        )
    needed = {n: read_labels(fields[n], sent[n], n_rows) for n in combiner.needed_attributes}
    return as_columns("attributes", needed)
