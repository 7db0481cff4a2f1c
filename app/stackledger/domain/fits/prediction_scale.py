"""Whether the values sent for a prediction can be on the scale that they are taken for."""

import numpy as np

from stackledger.domain.guard import refusals
from stackledger.domain.guard.samples import stored_sample
from stackledger.domain.matrices.stored_matrix import read_matrix_row
from stackledger.errors import ImplausibleScaleError
from stackledger.schemas.fits import FitSummary
from stackledger.stacking.arrays import Floats
from stackledger.stacking.diagnostics.sign import are_probabilities
from stackledger.storage import Store

_CHANCE = 1e-6
# By the largest value: what lies between zero and it, and so is often taken for a log density.
_SUSPECTS = {
    1.0: "all between 0 and 1, as probabilities are",
    np.inf: "all positive, as densities and losses are",
}


def require_log_densities(store: Store, fit: FitSummary, cells: Floats, scale: str) -> None:
    """`cells` are on the working scale. A single row is enough, if the fit saw none like it."""
    known = cells[~np.isnan(cells)]
    if not known.size or known.min() < 0 or not known.any():
        return
    fitted = _fitted_cells(store, fit)
    for most, likeness in _SUSPECTS.items():
        if fitted is None:
            is_unlike = most == 1 and are_probabilities(np.nan_to_num(cells))
        else:
            is_unlike = ((fitted >= 0) & (fitted <= most) & (fitted != 0)).mean() ** len(
                cells
            ) < _CHANCE
        if is_unlike and known.max() <= most:
            raise refusals.refusal(
                ImplausibleScaleError,
                f"Read as {scale}, these values give log densities that are {likeness}"
                f"{', and unlike those of the stacking set' * (fitted is not None)}.",
                {
                    "scale": "Say what they are in `scale`, such as density.",
                    "confirm": "If they are right, repeat the request with `confirm` and a reason.",
                },
            )


def _fitted_cells(store: Store, fit: FitSummary) -> Floats | None:
    if fit.matrix_id is None:
        return None
    with store.database.read() as connection:
        matrix = read_matrix_row(connection, fit.matrix_id)
    if matrix.erased:
        return None
    cells = stored_sample(store, matrix, tuple(fit.models)).values
    return np.asarray(cells[~np.isnan(cells)])
