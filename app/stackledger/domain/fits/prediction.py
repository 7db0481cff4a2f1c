"""Applying a fit to new output of its models. Nothing is stored."""

from collections.abc import Callable

from stackledger.domain.access import Caller
from stackledger.domain.fits.forecasts import combine_values
from stackledger.domain.fits.mixtures import blend, mix_normals, weights_alone
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.matrices.validation import check_model_names
from stackledger.errors import InvalidInputError
from stackledger.schemas.fits import FitSummary, Prediction
from stackledger.storage import Store

_Apply = Callable[[Store, FitSummary, PredictionRequest], Prediction]
_OF_A_DISTRIBUTION = {"quantiles", "interval", "range"}
# For each kind of input: what applies it, the fields it needs, and those it may take.
_MODES: dict[str, tuple[_Apply, set[str], set[str]]] = {
    "values": (
        combine_values,
        {"models"},
        {"scale", "classes", "levels", "explain", "confirm", "count", *_OF_A_DISTRIBUTION},
    ),
    "means": (mix_normals, {"models", "variances"}, _OF_A_DISTRIBUTION),
    "draws": (blend, set(), {"count", "seed", *_OF_A_DISTRIBUTION}),
    "log_densities": (weights_alone, set(), set()),
}
_ABOUT_THE_ROWS = {"groups", "attributes", "missing", "log_densities"}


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
    if ignored := given - required - optional - _ABOUT_THE_ROWS - {mode}:
        raise InvalidInputError(f"`{min(ignored)}` would be ignored with `{mode}`; leave it out.")
    check_model_names(request.models or [])
    return apply(store, fit, request)
