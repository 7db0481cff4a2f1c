"""The units whose removal would move the weights most."""

from dataclasses import dataclass

import numpy as np

from stackledger.schemas.common import Number
from stackledger.stacking.arrays import Floats, Indices, largest
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.diagnostics.surface import Surface
from stackledger.stacking.recipes import Recipe

REPORTED_UNITS = 5
SCREENED_UNITS = 256
# Up to these sizes a refit costs about a millisecond, and one Newton step can be far off.
MOST_REFITTED_CELLS = 2000
ALL_REFITTED_UP_TO = 25


@dataclass(frozen=True)
class InfluentialUnit:
    """Without `unit`, the weight that moves most is that of `model`, by `change`.

    Unless `refitted`, the change is that of one Newton step.
    """

    unit: str
    model: str
    change: Number
    refitted: bool


def screen(surface: Surface, count: int) -> tuple[Indices, Floats]:
    """The `count` most influential units, and the estimated change in weights without each."""
    units = surface.data.units
    chosen = largest(units.sums(surface.pull), max(SCREENED_UNITS, 2 * count))
    gradients = units.block_sums(
        chosen, lambda rows: surface.lines_at(rows) * surface.slopes[rows], len(surface.weights)
    )
    steps, changes = surface.response @ gradients[surface.free], np.zeros(gradients.shape)
    changes[surface.free] = steps * surface.room(steps).clip(max=1)
    top = largest(np.abs(changes).max(axis=0), count)
    return chosen[top], changes.T[top]


def weights_without(data: Dataset, recipe: Recipe, unit: int) -> Floats:
    return recipe.solve(data.reweighted(1.0 * (data.units.of_row != unit))).weights


def most_influential(surface: Surface) -> list[InfluentialUnit]:
    data = surface.data
    if data.units.count < 2:
        return []
    refitted = data.values.size <= MOST_REFITTED_CELLS
    everyone = refitted and data.units.count <= ALL_REFITTED_UP_TO
    units, changes = screen(surface, data.units.count if everyone else REPORTED_UNITS)
    if refitted:
        refits = [weights_without(data, surface.recipe, unit) for unit in units]
        changes = np.array(refits) - surface.weights
    models = np.abs(changes).argmax(axis=1)
    moved = changes[np.arange(len(units)), models]
    return [
        InfluentialUnit(
            data.units.name(units[i]), data.models[models[i]], float(moved[i]), refitted
        )
        for i in largest(np.abs(moved), REPORTED_UNITS)
        if abs(moved[i]) > 1e-12
    ]
