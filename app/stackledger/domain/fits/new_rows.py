"""The rows of a request for predictions."""

from typing import Any

from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.matrices.drafts import require_size
from stackledger.domain.matrices.json_arrays import read_cells, read_labels, read_rows
from stackledger.errors import InvalidInputError
from stackledger.schemas.fits import FitSummary
from stackledger.settings import Settings
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import combiner_of
from stackledger.stacking.dataset import as_columns
from stackledger.wording import listing


def read_values(
    request: PredictionRequest, field: str, settings: Settings, has_parts: bool = False
) -> Floats:
    """A null becomes NaN."""
    rows, models = getattr(request, field), request.models
    if not models:
        raise InvalidInputError("models is empty. Name each column.")
    require_size(len(rows), len(models), settings)
    return (read_cells if has_parts else read_rows)(field, rows, models, nullable=True)


def read_attributes(fit: FitSummary, request: PredictionRequest, n_rows: int) -> dict[str, Any]:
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
