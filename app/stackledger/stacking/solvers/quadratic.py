"""The Newton step under lower bounds: minimise d'Hd / 2 + g'd subject to d >= lowest."""

import numpy as np
import scipy

from stackledger.errors import NotCertifiedError
from stackledger.stacking.arrays import Floats, Mask

# Dependent columns make H singular. Damping the step, rather than penalising the weights, leaves
# the optimum where it is.
DAMPINGS = (1e-12, 1e-9, 1e-6, 1e-3)
PIVOTING_PAYS_FROM = 48
MOST_PIVOTS = 12
CLOSE = 1e-4
ROUNDING = 1e-13


def bounded_step(hessian: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """A coordinate that ends on its bound equals `lowest` exactly.

    NNLS always finds which those are, and is quickest on a small problem. But it solves for the
    point and not the step, so the last digits need pivoting.
    """
    size, is_close = len(gradient), gradient[gradient.argmin()] > -CLOSE
    for damping in DAMPINGS:
        damped = hessian.copy()
        diagonal = damped.reshape(-1)[:: size + 1]
        diagonal += damping * (1 + diagonal)
        if is_close or size >= PIVOTING_PAYS_FROM:
            step = _pivot(damped, gradient, lowest, (lowest < 0) | (gradient < 0))
            if step is not None:
                return step
        root, failed = scipy.linalg.lapack.dpotrf(damped)
        if not failed:
            target, _ = scipy.linalg.lapack.dtrtrs(root, -gradient - damped @ lowest, trans=1)
            above = nonnegative_least_squares(root, target)
            step = _pivot(damped, gradient, lowest, above > 0) if is_close else None
            return lowest + above if step is None else step
    raise NotCertifiedError("The curvature is not finite. Look for row weights of extreme size.")


def nonnegative_least_squares(matrix: Floats, target: Floats) -> Floats:
    try:
        solution: Floats = scipy.optimize.nnls(matrix, target, maxiter=30 * matrix.shape[1])[0]
    except RuntimeError as error:
        raise NotCertifiedError(
            "The active-set search did not settle. Leave out near-duplicate models."
        ) from error
    return solution


def _pivot(hessian: Floats, gradient: Floats, lowest: Floats, free: Mask) -> Floats | None:
    """Move every misplaced coordinate at once, where NNLS moves one. It can cycle: then None."""
    for _ in range(MOST_PIVOTS):
        chosen, step = free.nonzero()[0], lowest * ~free
        if not len(chosen):
            return None
        rows = hessian.take(chosen, 0)
        _, step[chosen], failed = scipy.linalg.lapack.dposv(
            rows.take(chosen, 1), -gradient[chosen] - rows @ step
        )
        if failed:
            return None
        misplaced = np.where(free, step < lowest, gradient + hessian @ step < -ROUNDING)
        if not np.count_nonzero(misplaced):
            return step
        free = free ^ misplaced
    return None


def bounded_steps(hessians: Floats, gradients: Floats, lowest: Floats) -> Floats:
    """`bounded_step` for a stack of small problems, which pivot together."""
    identity = np.eye(gradients.shape[1])
    damped = hessians + DAMPINGS[0] * identity * (1 + hessians)
    steps, lines = np.empty_like(gradients), np.arange(len(gradients))
    free = (lowest < 0) | (gradients < 0)
    for _ in range(MOST_PIVOTS):
        hessian, gradient, bound = damped[lines], gradients[lines], lowest[lines]
        # A bound coordinate's equation is replaced by one that holds it there.
        system = np.where(free[:, :, None], hessian, identity)
        try:
            step = np.linalg.solve(system, np.where(free, -gradient, bound)[..., None])
        except np.linalg.LinAlgError:
            break
        steps[lines] = np.where(free, step[..., 0], bound)
        misplaced = np.where(
            free, step[..., 0] < bound, gradient + (hessian @ step)[..., 0] < -ROUNDING
        )
        unsettled = misplaced.any(axis=1)
        lines, free = lines[unsettled], (free ^ misplaced)[unsettled]
        if len(lines) <= 2:
            break
    for line in lines:
        steps[line] = bounded_step(hessians[line], gradients[line], lowest[line])
    return steps
