"""Why a combiner forecasts as it does: each model's Shapley contribution.

A coalition's value is the forecast when every model outside it gives its average cell of the
stacking set. That needs nothing of a combiner but `combine`, so all are explained in one way and
on the scale of their forecasts, where the contributions and the base add up to the forecast.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.combiners.recorded import RecordedCombiner, columns_of
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.parallel import serial_blas, spans
from stackledger.stacking.resampling import stream

MOST_EXACT_MODELS = 12
SAMPLED_COALITIONS = 2048
CELLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Explanation:
    """`contributions` has the shape of the data's values, and `base` that of a forecast.

    `overall` is each model's mean absolute contribution, over the rows and any classes. Unless
    `exact`, they come from a sample of the models' orders. They add up either way.
    """

    scale: str
    base: Floats
    contributions: Floats
    overall: dict[str, float]
    exact: bool


@serial_blas
def explain(
    combiner: RecordedCombiner, data: Dataset, background: Mapping[str, Any] | None = None
) -> Explanation:
    """`data` needs no outcomes. A combiner that keeps no `background` needs `average_cells`."""
    data, players = data.on_working_scale(), sorted(combiner.needed_models)
    if data.cell_type.is_mixed or data.present is not None:
        cause = "a mixture is no sum" if data.cell_type.is_mixed else "some forecasts are missing"
        raise InvalidInputError(f"There are no contributions, since {cause}. Leave `explain` out.")
    columns = columns_of(players, data.models, "that the fit uses")
    if not (background := background or combiner.background):
        raise InvalidInputError("This fit keeps no background. Give its models' average cells.")
    shape = data.values.shape[2:]
    absent = np.array([background[model] for model in players]).reshape(-1, *shape)
    if combiner.parts:
        absent = absent[:, np.argsort(combiner.part_positions(data))]
    is_additive = isinstance(combiner, Stack) and not data.cell_type.is_log
    exact = is_additive or len(players) <= MOST_EXACT_MODELS
    coalitions, factors = (
        _every_coalition(len(players))
        if len(players) <= (1 if is_additive else MOST_EXACT_MODELS)
        else _along_orders(len(players), 0 if is_additive else SAMPLED_COALITIONS)
    )
    present = coalitions.reshape(len(coalitions), 1, len(players), *[1] * len(shape))
    contributions, base = np.zeros(data.values.shape), np.empty((data.n_rows, *shape))
    own = Dataset(players, data.values[:, columns], scale=data.scale, parts=data.parts)
    own = own.with_columns(data.columns)
    for block in spans(data.n_rows, CELLS_AT_ONCE // max(1, len(coalitions) * absent.size)):
        rows = np.arange(block.start, block.stop)
        repeated = own.take_rows(np.tile(rows, len(coalitions)))
        cells = np.where(present, own.values[block], absent).reshape(repeated.values.shape)
        worth = combiner.combine(replace(repeated, values=cells)).reshape(-1, len(rows), *shape)
        if not (finite := np.isfinite(worth).all(axis=0)).all():
            row = data.describe_row(int(rows[np.argwhere(~finite)[0, 0]]))
            raise InvalidInputError(f"The forecast for {row} is not finite. Leave that row out.")
        base[block] = worth[0]
        contributions[block, columns] = np.tensordot(factors, worth - worth[0], 1).swapaxes(0, 1)
        progress.report(block.stop / data.n_rows)
    sizes = np.abs(contributions).reshape(data.n_rows, len(data.models), -1).mean(axis=2)
    overall = data.by_model(data.mass @ sizes / data.mass.sum())
    return Explanation(data.scale, base, contributions, overall, exact)


def cells_per_row(combiner: RecordedCombiner, data: Dataset) -> int:
    """How many numbers go through the combiner to explain one row."""
    n_players = len(combiner.needed_models)
    if isinstance(combiner, Stack) and not data.cell_type.is_log:
        n_coalitions = 2 * n_players + 2
    else:
        n_coalitions = 2**n_players if n_players <= MOST_EXACT_MODELS else SAMPLED_COALITIONS
    return n_coalitions * max(1, n_players) * max(1, len(data.parts))


def _every_coalition(n_players: int) -> tuple[Mask, Floats]:
    """Coalitions x players, the empty one first, and each one's factor in each player's value."""
    coalitions = (np.arange(2**n_players)[:, None] >> np.arange(n_players) & 1).astype(bool)
    chances = np.array([1 / (n_players * math.comb(n_players - 1, k)) for k in range(n_players)])
    others = coalitions.sum(axis=1, keepdims=True) - coalitions
    return coalitions, (np.where(coalitions, 1, -1) * chances[others]).T


def _along_orders(n_players: int, about: int) -> tuple[Mask, Floats]:
    """The same from random orders and their reverses, which is exact for pairwise interactions."""
    generator, sizes = stream(0), np.arange(n_players + 1)[:, None]
    drawn = [generator.permutation(n_players) for _ in range(max(1, about // (2 * n_players)))]
    places = np.array([*drawn, *(n_players - 1 - place for place in drawn)])[:, None]
    factors = (1.0 * (sizes == places + 1) - (sizes == places)) / len(places)
    return (places < sizes).reshape(-1, n_players), factors.reshape(-1, n_players).T
