"""How far each weight can move while the objective loses only a little.

Each weight is moved along two straight lines, and the longer move counts: one on which all other
free weights make up for it, and one that trades with a single model. A path that bends at a bound
can go further, so the true ranges are at least this wide.
"""

from dataclasses import dataclass

import numpy as np

from stackledger.schemas.common import Number
from stackledger.stacking.arrays import Floats
from stackledger.stacking.diagnostics.surface import Moves, Surface

MOST_EXACT_CELLS = 50_000
BISECTIONS = 14


@dataclass(frozen=True)
class NearEquivalent:
    """Each weight's range among the weights that lose at most `allowance` of the objective."""

    allowance: Number
    ranges: dict[str, tuple[Number, Number]]


def near_equivalent(surface: Surface, objective: float) -> NearEquivalent:
    data, weights = surface.data, surface.weights
    allowance = surface.rule.small_loss(objective / float(data.mass.sum()))
    up, down = np.zeros((2, len(weights)))
    if surface.free.any():
        rises, falls = zip(_compensated(surface), _traded(surface, allowance), strict=True)
        parts = zip(*rises, *falls, strict=True)
        lengths = _lengths(surface, Moves(*(np.concatenate(p, axis=-1) for p in parts)), allowance)
        up = lengths[: 2 * len(up)].reshape(2, -1).max(axis=0)
        down[surface.free] = lengths[2 * len(up) :].reshape(2, -1).max(axis=0)
    low, high = weights - down, weights + up
    if surface.constraint.nonnegative:
        low, high = low.clip(0), np.minimum(high, surface.constraint.total or np.inf)
    bounds = zip(low.tolist(), high.tolist(), strict=True)
    return NearEquivalent(allowance, dict(zip(data.models, bounds, strict=True)))


def _compensated(surface: Surface) -> tuple[Moves, Moves]:
    """The moves of least curvature that raise each weight by 1, and lower each free one."""
    rises, free = surface.compensated_rises, surface.free_models
    return rises, Moves(-rises.changes[:, free], free, np.zeros(len(free)))


def _traded(surface: Surface, allowance: float) -> tuple[Moves, Moves]:
    """The trade with one other model that raises each weight furthest, and lowers each free one."""
    hessian, gradient, free = surface.hessian, surface.gradient, surface.free_models
    bend = hessian.diagonal()[:, None] + hessian.diagonal()[free] - 2 * hessian[:, free]
    lengths = _quadratic_reach(gradient[:, None] - gradient[free], bend, allowance)
    if surface.constraint.nonnegative:
        lengths = np.minimum(lengths, surface.weights[free])
    lengths[free, np.arange(len(free))] = -1.0
    donors, takers = free[lengths.argmax(axis=1)], lengths.argmax(axis=0)
    return (
        surface.raising(np.arange(len(gradient)), -surface.selector(donors)),
        surface.raising(takers, -surface.selector(free)),
    )


def _quadratic_reach(slope: Floats, bend: Floats, allowance: float) -> Floats:
    """The t at which slope t + bend t^2 / 2 reaches the allowance."""
    slope = slope.clip(0)
    pace = slope + np.hypot(slope, np.sqrt(2 * bend.clip(0)) * np.sqrt(allowance))
    flat = (slope == 0) & (bend <= 0)
    with np.errstate(over="ignore"):
        reach = 2 * allowance / np.maximum(pace, np.finfo(float).tiny)
    return np.where(flat, np.inf, reach)


def _lengths(surface: Surface, moves: Moves, allowance: float) -> Floats:
    slope, bend = surface.slope_and_bend(moves)
    flat = bend < 1e-14 * (surface.sizes[surface.free] ** 2 @ moves.changes**2)
    if not surface.constraint.nonnegative:
        slope[:] = 0.0  # Only rounding, which would close a range that is unbounded.
    reach = _quadratic_reach(slope, np.where(flat, 0.0, bend), allowance)
    room = np.where(moves.changes.any(axis=0) | (moves.gains > 0), surface.room(moves.changes), 0.0)
    if surface.is_sampled or len(surface.rows) * len(reach) > MOST_EXACT_CELLS:
        return np.minimum(reach, room)
    # On few rows the objective is far from quadratic, and cheap to compute.
    rise, high = surface.rise_along(moves), np.minimum(4 * reach, room)
    unbounded = np.isinf(high)
    high[unbounded] = 0.0
    low = np.where(rise(high) <= allowance, high, 0.0)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        within = rise(middle) <= allowance
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return np.where(unbounded, np.inf, low)
