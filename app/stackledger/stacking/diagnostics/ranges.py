"""How far each weight can move while the objective loses only a little.

Each weight is moved along two straight lines, and the longer move counts: one on which all other
free weights make up for it, and one that trades with a single model. A path that bends at a bound
can go further, so the true ranges are at least this wide.
"""

from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.diagnostics.surface import Surface

# In log-score units: a likelihood ratio of 0.9.
SMALL_LOSS = 0.1
MOST_EXACT_CELLS = 50_000
BISECTIONS = 14


@dataclass(frozen=True)
class NearEquivalent:
    """Each weight's range among the weights that lose at most `allowance` of the objective."""

    allowance: float
    ranges: dict[str, tuple[float, float]]


def near_equivalent(surface: Surface, objective: float) -> NearEquivalent:
    data, weights = surface.data, surface.weights
    allowance = SMALL_LOSS
    if data.y is not None:
        # The same likelihood ratio, if the errors were normal with this mean square.
        allowance *= 2 * objective / float(data.mass.sum())
    compensated = _compensated_moves(surface)
    directions = np.hstack([compensated, -compensated, *_best_trades(surface, allowance)])
    lengths = _lengths(surface, directions, allowance).reshape(2, 2, len(weights))
    up, down = lengths.max(axis=0)
    low, high = weights - down, weights + up
    if surface.constraint.nonnegative:
        low, high = low.clip(0), high.clip(max=surface.constraint.total)
    bounds = zip(low.tolist(), high.tolist(), strict=True)
    return NearEquivalent(allowance, dict(zip(data.models, bounds, strict=True)))


def _compensated_moves(surface: Surface) -> Floats:
    """Column m raises weight m by 1 at the least cost in curvature, or is zero if it cannot."""
    moves = surface.response.copy()
    idle = np.flatnonzero(~surface.free)
    entering = surface.moves(idle)
    moves[:, idle] = entering - surface.response @ (surface.hessian @ entering)
    own = moves.diagonal()
    return np.asarray(moves / np.where(own > 0, own, np.inf))


def _best_trades(surface: Surface, allowance: float) -> tuple[Floats, Floats]:
    """For each model, the trade with one other that raises it furthest, and that lowers it."""
    hessian, gradient = surface.hessian, surface.gradient
    bend = hessian.diagonal() + hessian.diagonal()[:, None] - 2 * hessian
    lengths = _quadratic_reach(gradient[:, None] - gradient, bend, allowance)
    if surface.constraint.nonnegative:
        lengths = np.minimum(lengths, surface.weights)
    np.fill_diagonal(lengths, -1.0)
    identity = np.eye(len(gradient))
    donors, takers = lengths.argmax(axis=1), lengths.argmax(axis=0)
    return identity - identity[:, donors], identity[:, takers] - identity


def _quadratic_reach(slope: Floats, bend: Floats, allowance: float) -> Floats:
    """The t at which slope t + bend t^2 / 2 reaches the allowance."""
    slope = slope.clip(0)
    pace = slope + np.hypot(slope, np.sqrt(2 * bend.clip(0)) * np.sqrt(allowance))
    flat = (slope == 0) & (bend <= 0)
    with np.errstate(over="ignore"):
        reach = 2 * allowance / np.maximum(pace, np.finfo(float).tiny)
    return np.where(flat, np.inf, reach)


def _lengths(surface: Surface, directions: Floats, allowance: float) -> Floats:
    bend = (directions * (surface.hessian @ directions)).sum(axis=0)
    flat = bend < 1e-14 * (surface.sizes**2 @ directions**2)
    slope = surface.gradient @ directions
    if not surface.constraint.nonnegative:
        slope[:] = 0.0  # Only rounding, which would close a range that is unbounded.
    reach = _quadratic_reach(slope, np.where(flat, 0.0, bend), allowance)
    room = np.where(directions.any(axis=0), surface.room(directions), 0.0)
    if surface.is_sampled or len(surface.rows) * len(reach) > MOST_EXACT_CELLS:
        return np.minimum(reach, room)
    # On few rows the objective is far from quadratic, and cheap to compute.
    high = np.minimum(4 * reach, room)
    unbounded = np.isinf(high)
    high[unbounded] = 0.0
    low = np.where(surface.rise(directions * high) <= allowance, high, 0.0)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        within = surface.rise(directions * middle) <= allowance
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return np.where(unbounded, np.inf, low)
