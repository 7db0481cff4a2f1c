"""The linear pool with weights that differ from row to row, as they do where some are missing."""

from collections.abc import Sequence

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Forecast, Mask
from stackledger.stacking.cell_types.mixture import Distributions, Mixture
from stackledger.stacking.combiners.recorded import columns_of
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.parallel import row_blocks


def renormalised(weights: Floats, present: Mask) -> Floats:
    """Rows x models. Where no model with weight is present, those present share equally, which is
    the limit of giving every model a little weight."""
    shares = weights * present
    shares = np.where(shares.any(axis=1, keepdims=True), shares, present)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def row_shares(data: Dataset, models: Sequence[str], weights: Floats) -> Floats:
    """From `weights`, rows x `models`, to those that apply to the data's own columns."""
    has_weight = np.asarray(weights.any(axis=0))
    columns_of(
        [m for m, has in zip(models, has_weight, strict=True) if has], data.models, "with weight"
    )
    own = {model: column for column, model in enumerate(models)}
    is_own = np.array([model in own for model in data.models])
    shares = np.zeros((data.n_rows, len(data.models)))
    shares[:, is_own] = weights[:, [own[model] for model in data.models if model in own]]
    if data.present is None or data.present[shares != 0].all():
        return shares
    if (weights < 0).any() or (np.abs(weights.sum(axis=1) - 1) > 1e-6).any():
        raise InvalidInputError(
            "Some forecasts are missing, and only nonnegative weights that sum to 1 can be "
            "renormalised. Give every model's forecast, or fit with constraint=simplex."
        )
    data.require_forecasts(models)
    return renormalised(shares, data.present & is_own)


def pool_rows(data: Dataset, shares: Floats) -> Forecast:
    """`shares` is rows x models, and zero wherever a cell is missing."""
    cell_type, columns = data.cell_type, np.flatnonzero(shares.any(axis=0))
    if not len(columns):
        columns = np.arange(1)
    if isinstance(cell_type, Distributions):
        return Mixture(cell_type, data.values, columns, shares[:, columns])

    def pool(rows: slice) -> Floats:
        # The pool takes one weight for each model, so the rows' weights go into the cells.
        lines, own = data.values.T[..., columns, rows], shares.T[columns, rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            lines = lines + np.log(own) if cell_type.is_log else lines * own
        np.copyto(lines, -np.inf if cell_type.is_log else 0.0, where=own == 0)
        return cell_type.pool(lines, np.ones(len(columns)))

    blocks = row_blocks(data.n_rows, len(columns) * max(1, len(data.parts)))
    return np.concatenate([pool(rows) for rows in blocks], axis=-1).T
