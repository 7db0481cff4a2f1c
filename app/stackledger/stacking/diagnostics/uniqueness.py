"""Whether other weights give exactly the same mixture or predictions."""

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.diagnostics.surface import Surface
from stackledger.stacking.parallel import sum_over_blocks

# On the scale of squares: columns that agree to six digits count as dependent.
DEPENDENT = 1e-12


def rank(surface: Surface) -> int:
    """The number of independent columns; under a fixed total, of affinely independent ones."""
    scaled = _scaled_hessian(surface, np.arange(len(surface.weights)))
    independent = (
        scipy.linalg.lapack.dpstrf(scaled, tol=DEPENDENT)[2] if scaled.max() > DEPENDENT else 0
    )
    return int(independent) + (surface.anchor is not None)


def is_unique(surface: Surface) -> bool | None:
    """None where independent columns can still tie, as along an edge of a linear programme."""
    if surface.counts or surface.ridge:
        return True
    if _has_idle_direction(surface):
        return False
    return None if surface.rule.can_tie else True


def _scaled_hessian(surface: Surface, models: Indices) -> Floats:
    sizes = surface.sizes[models]
    return surface.data_hessian[np.ix_(models, models)] / sizes / sizes[:, None]


def _has_idle_direction(surface: Surface) -> bool:
    """Is there a feasible move that changes no row? It can involve only models with no slope."""
    slope_scale = surface.sizes * np.sqrt(surface.data.mass.sum() * _typical_loss(surface))
    tied = surface.free | (surface.gradient <= 1e-6 * slope_scale)
    models = surface.movable(np.flatnonzero(tied))
    if not len(models):
        return False
    eigenvalues, vectors = np.linalg.eigh(_scaled_hessian(surface, models))
    idle = vectors[:, eigenvalues < DEPENDENT * max(1.0, eigenvalues[-1] / 100)]
    if idle.size and surface.is_sampled:
        idle = _idle_on_every_row(surface, models, idle)
    entering = idle[~surface.free[models]]
    if not idle.size or not entering.size:
        return bool(idle.size)
    if np.linalg.matrix_rank(entering, tol=1e-6) < idle.shape[1]:
        return True
    limits = np.append(np.ones(len(entering)), np.zeros(len(entering)))
    best = scipy.optimize.linprog(
        -entering.sum(axis=0), np.vstack([entering, -entering]), limits, bounds=(None, None)
    )
    return best.fun is not None and bool(best.fun < -0.5)


def _typical_loss(surface: Surface) -> float:
    """Slope squared over curvature, which is in the objective's units for any loss."""
    y, fitted = surface.y[surface.rows], surface.fitted[surface.rows]
    bend = surface.rule.curvature(y, fitted).mean()
    return float((surface.rule.slope(y, fitted) ** 2).mean() / bend) if bend else 0.0


def _idle_on_every_row(surface: Surface, models: Indices, idle: Floats) -> Floats:
    """Columns can agree on the sample and differ in a rare row."""
    directions = idle / surface.sizes[models, None]
    bend = surface.data.mass * surface.rule.curvature(surface.y, surface.fitted)

    def product(rows: slice) -> Floats:
        lines = surface.lines_at(np.arange(rows.start, rows.stop))[models]
        changes = directions.T @ lines * np.sqrt(bend[rows])
        return np.asarray(changes @ changes.T)

    eigenvalues, vectors = np.linalg.eigh(sum_over_blocks(product, *surface.data.values.shape))
    return np.asarray(idle @ vectors[:, eigenvalues < 100 * DEPENDENT])
