"""An upload of `log_likelihood_draws` is stored as log densities, each with its doubt."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking import Dataset, likelihood_draws
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import MAX_MAGNITUDE
from stackledger.stacking.dataset import as_columns
from stackledger.stacking.parallel import row_blocks

# What reduces them, the fewest draws that it takes, and what its doubts are called.
_WAYS = {
    "psis": (likelihood_draws.psis, likelihood_draws.FEWEST_FOR_PSIS, "pareto_k"),
    "integrate": (likelihood_draws.integrate, 2, "monte_carlo_error"),
}


def check_draws(draws: Dataset, way: str, locate: Callable[[int], str]) -> None:
    """A posterior draw cannot rule out a row that it was fitted to."""
    for model, cells in zip(draws.models, draws.forecasts, strict=True):
        own = _own_draws(cells)
        if 0 < own.shape[1] < (fewest := _WAYS[way][1]):
            raise InvalidInputError(
                f"Model {model!r} has {own.shape[1]} draws, and reduce={way} needs {fewest}."
            )
        is_good = (np.abs(own) <= MAX_MAGNITUDE) | ((own == -np.inf) & (way == "integrate"))
        is_missing = np.asarray(np.isnan(own).all(axis=1) & draws.has_missing)
        if len(bad := np.argwhere(~is_good & ~is_missing[:, None])):
            row, draw = bad[0].tolist()
            raise InvalidInputError(
                f"{locate(row)}, column {model!r}, draw {draw + 1} is missing or not finite. A "
                "model needs the same draws for every row.",
                row=row + 1,
                column=model,
            )


def add_reduced(scores: Dataset, draws: Floats, way: str) -> Dataset:
    """`scores` has what is added to every draw of a cell, which passes through either way."""
    reduce, _, family = _WAYS[way]
    values, doubts = np.full((2, *scores.values.T.shape), np.nan)
    for column, cells in enumerate(draws.swapaxes(0, 1)):
        own = _own_draws(cells)
        made = np.flatnonzero(~np.isnan(own).all(axis=1))
        for block in row_blocks(len(made), own.shape[1]) if len(made) else ():
            values[column, made[block]], doubts[column, made[block]] = reduce(own[made[block]])
    by_model = as_columns(family, dict(zip(scores.models, doubts, strict=True)))
    return replace(scores, values=scores.values + values.T).with_columns(by_model)


def _own_draws(cells: Floats) -> Floats:
    """Without the room that only other models' draws fill."""
    return cells[:, : int((~np.isnan(cells)).any(axis=0).sum())]
