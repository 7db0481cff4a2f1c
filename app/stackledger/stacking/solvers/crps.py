"""The CRPS of a mixture is a quadratic form in its weights.

It is the integral of (F - H)^2, where H steps from 0 to 1 at the outcome. On the simplex F - H is
the weighted sum of the models' own F - H, so each row has a Gram matrix of those.
"""

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.draws import counts
from stackledger.stacking.cell_types.normal import parameters
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.quadratic import nonnegative_least_squares

NUMBERS_AT_ONCE = 2**17


def normal_grams(cells: Floats, y: Floats) -> Floats:
    """Rows x models x models, from E|X - y| and E|X - X'| in closed form."""
    means, sds = parameters(cells)
    to_outcome = _mean_size(means - y[:, None], sds)
    first, second = np.triu_indices(cells.shape[1])
    apart = _mean_size(means[:, first] - means[:, second], np.hypot(sds[:, first], sds[:, second]))
    grams = np.empty((*means.shape, cells.shape[1]))
    grams[:, first, second] = (to_outcome[:, first] + to_outcome[:, second] - apart) / 2
    grams[:, second, first] = grams[:, first, second]
    return grams


def _mean_size(mean: Floats, sd: Floats) -> Floats:
    z = (mean / sd).clip(-40, 40) / np.sqrt(2)
    return np.asarray(mean * scipy.special.erf(z) + sd * np.sqrt(2 / np.pi) * np.exp(-z * z))


def draw_grams(cells: Floats, y: Floats) -> Floats:
    """Rows x models x models, from one sort of all of a row's draws.

    A sum over the gaps between neighbours is the integral. Each draw carries its model in its last
    few bits, since sorting numbers is several times as fast as sorting their positions.
    """
    n_rows, n_models, n_draws = cells.shape
    points = np.zeros((n_rows, n_models * n_draws + 1))
    points[:, 1:] = (cells - y[:, None, None]).reshape(n_rows, -1)
    # The outcome itself belongs to no model, nor does a draw that is lacking.
    owners = np.append(n_models, np.repeat(np.arange(n_models), n_draws))
    if (lacking := np.isnan(points)).any():
        points[lacking], owners = 0.0, np.where(lacking, n_models, owners)
    bits, last_bits = points.view(np.int64), 2 ** n_models.bit_length() - 1
    bits &= ~last_bits
    bits |= owners
    points.sort(axis=1)
    owners = bits & last_bits
    bits ^= owners
    roots, is_past = np.sqrt(np.diff(points, axis=1)), points[:, :-1] + points[:, 1:] > 0
    steps, grams = 1 / counts(cells), np.zeros((n_rows, n_models, n_models))
    reached, rows = np.zeros((n_rows, n_models)), np.arange(n_rows)[:, None]
    length = max(1, NUMBERS_AT_ONCE // (n_rows * n_models))
    for start in range(0, roots.shape[1], length):
        span = slice(start, min(start + length, roots.shape[1]))
        seen = np.zeros((n_rows, n_models + 1, span.stop - start), dtype=np.int32)
        seen[rows, owners[:, span], np.arange(span.stop - start)] = 1
        seen[:, :-1, 0] += reached.astype(np.int32)
        reached = np.cumsum(seen, axis=2, out=seen)[:, :-1, -1]
        lines = seen[:, :-1] * steps[:, :, None]
        lines -= is_past[:, None, span].astype(np.float64)
        lines *= roots[:, None, span]
        grams += lines @ lines.swapaxes(1, 2)
    return grams


def roots_of(grams: Floats) -> Floats:
    """A vector for each model, with these inner products. A wild model blurs no other's."""
    lengths = np.sqrt(np.einsum("...mm->...m", grams).clip(0))[..., None]
    units = np.where(lengths > 0, lengths, 1.0)
    sizes, vectors = np.linalg.eigh(grams / units / units.swapaxes(-1, -2))
    return np.asarray(lengths * vectors * np.sqrt(sizes.clip(0))[..., None, :])


def least_on_simplex(gram: Floats) -> tuple[Floats, Floats, Certificate]:
    """The weights that minimise w' gram w, the gradient there, and the certificate."""
    lengths = np.sqrt(gram.diagonal().clip(0))
    if not lengths.all():
        weights = (lengths == 0) / np.count_nonzero(lengths == 0)
    else:
        # The form is homogeneous, so a soft penalty on the total changes only the scale.
        shortness = lengths.min() / lengths
        matrix = np.vstack([roots_of(gram).T / lengths, shortness])
        weights = shortness * nonnegative_least_squares(matrix, np.append(0 * lengths, 1.0))
        weights /= weights.sum()
    gradient = 2 * gram @ weights
    # No weights on the simplex lie further below the tangent plane than the best corner does.
    gap = max(0.0, float(weights @ gradient - gradient.min()))
    size = float(weights @ lengths)
    tolerance = RELATIVE_TOLERANCE * size**2 + 1e-14 * size * float(lengths[gradient.argmin()])
    return weights, gradient, Certificate(gap, tolerance, "duality_gap", 1)
