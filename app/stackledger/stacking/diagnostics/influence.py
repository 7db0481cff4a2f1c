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
REFITTED_UNITS = 8
# One Newton step can be several times off where it is large, or rests on few rows.
WORTH_REFITTING = 0.04
SMALL_MATRIX = 2000
# With so few units any of them can matter, and a refit of this many cells takes a millisecond.
FEW_UNITS, CELLS_OF_FEW_UNITS = 25, 100_000


@dataclass(frozen=True)
class InfluentialUnit:
    """Without `unit`, the weight that moves most is that of `model`, by `change`.

    Unless `refitted`, the change is small, and that of one Newton step.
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
    changes[surface.free] = steps
    if surface.constraint.nonnegative:
        changes = _within_bounds(surface, changes, gradients)
    top = largest(np.abs(changes).max(axis=0), count)
    return chosen[top], changes.T[top]


def _within_bounds(surface: Surface, changes: Floats, gradients: Floats) -> Floats:
    """No weight falls by more than it has, and one that is held at zero may enter."""
    falls = np.maximum(changes.clip(max=0), -surface.weights[:, None])
    allowed = falls.sum(axis=0) / changes.clip(max=0).sum(axis=0).clip(max=-1e-300)
    changes = np.asarray(falls + changes.clip(0) * (1.0 if surface.anchor is None else allowed))
    held, moves = ~surface.free, surface.compensated_rises
    slopes, bends = (part[held, None] for part in surface.slope_and_bend(moves))
    freed = gradients[held] + moves.changes[:, held].T @ gradients[surface.free]
    gains = (freed - slopes).clip(0)
    changes[held] = gains / np.maximum(bends, gains).clip(1e-300)
    return changes


def weights_without(data: Dataset, recipe: Recipe, unit: int) -> Floats:
    return recipe.solve(data.reweighted(1.0 * (data.units.of_row != unit))).weights


def most_influential(surface: Surface) -> list[InfluentialUnit]:
    data = surface.data
    if data.units.count < 2:
        return []
    everyone = data.units.count <= FEW_UNITS and data.values.size <= CELLS_OF_FEW_UNITS
    units, changes = screen(surface, data.units.count if everyone else REFITTED_UNITS)
    sizes = np.abs(changes).max(axis=1)
    is_cheap = everyone or data.values.size <= SMALL_MATRIX
    if refitted := is_cheap or bool(sizes.max() >= WORTH_REFITTING):
        units = units if is_cheap else units[sizes >= WORTH_REFITTING / 2]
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
