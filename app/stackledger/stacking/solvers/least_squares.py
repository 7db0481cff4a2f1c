"""Minimise sum_i r[i] (y[i] - b - F[i] w)^2 + penalty |w|^2 under a constraint.

The rows are first compressed to a triangle with the same sums of squares, and every constraint is
solved on that.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats
from stackledger.stacking.parallel import gram, parallel_map, row_blocks, spans, sum_over_blocks
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.constraints import Constraint
from stackledger.stacking.solvers.quadratic import nonnegative_least_squares

# A Gram matrix squares the condition number; up to here it still leaves ten digits.
WORST_GRAM_CONDITION = 1e6
RANK_TOLERANCE = 1e-13


@dataclass(frozen=True, eq=False)
class Triangle:
    """The objective is scale^2 |matrix w - target|^2; `centre` is what was taken off F and y."""

    matrix: Floats
    target: Floats
    centre: Floats
    scale: float
    mass: float
    data_rows: int

    def intercept(self, weights: Floats) -> float:
        return float(self.centre[-1] - self.centre[:-1] @ weights)

    def squared_errors(self, weights: Floats) -> Floats:
        """The sum for each column of `weights`, with neither intercept nor penalty."""
        errors = (self.matrix @ weights - self.target[:, None])[: self.data_rows] * self.scale
        bias = self.centre[-1] - self.centre[:-1] @ weights
        return np.asarray((errors**2).sum(axis=0) + self.mass * bias**2)

    def gradient(self, weights: Floats) -> Floats:
        return 2 * self.scale**2 * self._half_gradient(weights)

    def _half_gradient(self, weights: Floats) -> Floats:
        return self.matrix.T @ (self.matrix @ weights - self.target)

    def certify(self, weights: Floats, constraint: Constraint) -> Certificate:
        gradient = self._half_gradient(weights)
        norms = np.linalg.norm(self.matrix, axis=0)
        reach = np.linalg.norm(self.target) + (norms + 1e-6 * norms.max()) @ np.abs(weights)
        residual = constraint.residual(weights, gradient, norms * reach)
        return Certificate(residual, RELATIVE_TOLERANCE, "kkt_residual", 1)


def compress(values: Floats, y: Floats, mass: Floats, *, centred: bool, ridge: float) -> Triangle:
    n_rows, n_models = values.shape
    total, root_mass = mass.sum(), np.sqrt(mass)
    centre = np.zeros(n_models + 1)
    if centred:
        # Measured from one of its own cells, a constant column is centred to exactly zero.
        row = int(mass.argmax())
        centre = np.append(values[row], y[row])
        centre[:-1] += (
            sum_over_blocks(
                lambda rows: mass[rows] @ (values[rows] - centre[:-1]), n_rows, n_models
            )
            / total
        )
        centre[-1] += mass @ (y - centre[-1]) / total
    is_weighted = bool((mass != 1).any())

    def lines(rows: slice) -> Floats:
        block = np.empty((n_models + 1, rows.stop - rows.start))
        block[:-1], block[-1] = values[rows].T, y[rows]
        if centred:
            block -= centre[:, None]
        if is_weighted:
            block *= root_mass[rows]
        return block

    def gram_of_differences(rows: slice) -> Floats:
        # Predictions of one outcome are nearly collinear; their differences are much less so.
        block = lines(rows)
        block[1:] -= block[0]
        return gram(block)

    def factor(run: slice) -> Floats:
        triangle = np.empty((0, n_models + 1))
        for rows in blocks[run]:
            triangle = _triangle(np.hstack([triangle.T, lines(rows)]).T)
        return triangle

    blocks = row_blocks(n_rows, n_models)
    root = None
    if len(blocks) > 1 and n_rows > n_models:
        root = _accurate_root(sum_over_blocks(gram_of_differences, n_rows, n_models))
    if root is None:
        parts = parallel_map(factor, spans(len(blocks), max(8, len(blocks) // 4)))
        root = parts[0] if len(parts) == 1 else _triangle(np.vstack(parts))
    else:
        root[:, 1:] += root[:, :1]
    data_rows = len(root)
    if ridge:
        penalty = ridge_penalty(y, mass, ridge)
        root = np.vstack([root, np.sqrt(penalty) * np.eye(n_models, n_models + 1)])
    scale = float(np.abs(root).max() or 1.0)
    return Triangle(root[:, :-1] / scale, root[:, -1] / scale, centre, scale, total, data_rows)


def ridge_penalty(y: Floats, mass: Floats, ridge: float) -> float:
    """The multiple of |w|^2. Relative to the variance of y, it does not depend on y's unit."""
    return ridge * float(np.average((y - np.average(y, weights=mass)) ** 2, weights=mass))


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _accurate_root(products: Floats) -> Floats | None:
    norms = np.sqrt(products.diagonal())
    if not (np.isfinite(products).all() and norms.min() > 1e-140):
        return None
    correlation = products / np.outer(norms, norms)
    root, failed = scipy.linalg.lapack.dpotrf(correlation)
    if (
        failed
        or scipy.linalg.lapack.dpocon(root, np.abs(correlation).sum(axis=0).max())[0]
        * WORST_GRAM_CONDITION
        < 1
    ):
        return None
    return np.asarray(root * norms)


def constrained_least_squares(matrix: Floats, target: Floats, constraint: Constraint) -> Floats:
    if not constraint.nonnegative:
        return _signed(matrix, target, constraint.total)
    if constraint.total is None:
        norms = _column_norms(matrix)
        return nonnegative_least_squares(matrix / norms, target) / norms
    # On the simplex the residual is E w, with E = F - y 1'. For u = s w, |E u|^2 + (1 - s)^2 is
    # least at the same w whatever s is, so this NNLS solves the quadratic programme exactly.
    errors = matrix - target[:, None]
    errors /= _column_norms(errors).min()
    system = np.vstack([errors, np.ones(matrix.shape[1])])
    norms = _column_norms(system)
    scaled = nonnegative_least_squares(system / norms, np.append(np.zeros(len(errors)), 1)) / norms
    return np.asarray(scaled / scaled.sum())


def _column_norms(matrix: Floats) -> Floats:
    norms = np.linalg.norm(matrix, axis=0)
    return np.where(norms > 0, norms, norms.max() or 1.0)


def _signed(matrix: Floats, target: Floats, total: float | None) -> Floats:
    """The solution of least norm. Rank is judged with each column at unit length."""
    norms = _column_norms(matrix)
    start, moves = np.zeros(len(norms)), np.diag(1 / norms)
    if total is not None:
        # The shortest column takes up whatever the others leave of the total.
        slack = int(norms.argmin())
        start[slack] = total
        moves[slack] -= 1 / norms
        moves = np.delete(moves, slack, axis=1)
    if not moves.size:
        return start
    left, singular, right = np.linalg.svd(matrix @ moves)
    rank = int((singular > RANK_TOLERANCE * max(singular[0], 1.0)).sum())
    along = left[:, :rank].T @ (target - matrix @ start) / singular[:rank]
    weights: Floats = start + moves @ (right[:rank].T @ along)
    if rank < len(right):
        idle, _ = np.linalg.qr(moves @ right[rank:].T)
        weights -= idle @ (idle.T @ weights)
    return weights
