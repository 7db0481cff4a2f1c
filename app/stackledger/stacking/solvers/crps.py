"""The CRPS of a mixture is a quadratic form in its weights.

It is the integral of (F - H)^2, where H steps from 0 to 1 at the outcome. On the simplex F - H is
the weighted sum of the models' own F - H, so each row has a Gram matrix of those.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.normal import parameters
from stackledger.stacking.parallel import gram, spans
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

    A sum over the gaps between neighbours is the integral. Up to a sign that all models share,
    F - H is the share of a model's draws that lie beyond the gap, as seen from the outcome.
    """
    n_rows, n_models, n_draws = cells.shape
    points, owners = _in_order(cells, y)
    roots, is_past = np.sqrt(np.diff(points, axis=1)), points[:, :-1] >= 0
    # Several models are counted at once, each in its own part of a 64-bit word.
    lane = np.dtype(np.uint16 if n_draws < 2**16 else np.uint32)
    per_word, grams = 8 // lane.itemsize, np.zeros((n_rows, n_models, n_models))
    n_lanes = -(-n_models // per_word) * per_word
    ticks, totals = np.eye(n_models + 1, n_lanes, dtype=lane), np.zeros((n_rows, n_lanes), lane)
    ticks[-1], totals[:, :n_models] = 0, n_draws - np.isnan(cells).sum(axis=2)
    reached = np.zeros((n_rows, n_lanes // per_word), dtype=np.uint64)
    for span in spans(roots.shape[1], NUMBERS_AT_ONCE // (n_rows * n_models)):
        words = ticks.view(np.uint64).take(owners[:, span], axis=0)
        words[:, 0] += reached
        reached = np.cumsum(words, axis=1, out=words)[:, -1].copy()
        for line, total in zip(words.T, totals.view(np.uint64).T, strict=True):
            np.subtract(total, line, out=line, where=is_past[:, span].T)
        lines = words.view(lane)[..., :n_models].swapaxes(1, 2).astype(np.float64, order="C")
        lines *= roots[:, None, span]
        grams += np.array([gram(each) for each in lines])
    sizes = totals[:, :n_models, None].clip(1).astype(np.float64)
    return np.asarray(grams / sizes / sizes.swapaxes(1, 2))


def _in_order(cells: Floats, y: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each row's draws less its outcome, sorted, and the model of each. The outcome itself and any
    draw that is lacking are zeros of a model beyond the last.

    A draw carries its model in its last few bits, since sorting numbers is several times as fast as
    sorting their positions.
    """
    n_rows, n_models, n_draws = cells.shape
    points = np.zeros((n_rows, n_models * n_draws + 1))
    np.subtract(cells, y[:, None, None], out=points[:, 1:].reshape(cells.shape))
    owners = np.append(n_models, np.repeat(np.arange(n_models), n_draws))
    if (lacking := np.isnan(points)).any():
        points[lacking], owners = 0.0, np.where(lacking, n_models, owners)
    bits, last_bits = points.view(np.int64), 2 ** n_models.bit_length() - 1
    bits &= ~last_bits
    bits |= owners
    points.sort(axis=1)
    owners = bits & last_bits
    bits ^= owners
    return points, owners


def roots_of(grams: Floats) -> Floats:
    """A vector for each model, with these inner products. A wild model blurs no other's."""
    lengths = np.sqrt(np.einsum("...mm->...m", grams).clip(0))[..., None]
    units = np.where(lengths > 0, lengths, 1.0)
    sizes, vectors = np.linalg.eigh(grams / units / units.swapaxes(-1, -2))
    return np.asarray(lengths * vectors * np.sqrt(sizes.clip(0))[..., None, :])


def least_on_simplex(form: Floats) -> tuple[Floats, Floats, Certificate]:
    """The weights that minimise w' form w, the gradient there, and the certificate."""
    lengths = np.sqrt(form.diagonal().clip(0))
    if not lengths.all():
        weights = (lengths == 0) / np.count_nonzero(lengths == 0)
    else:
        # The form is homogeneous, so a soft penalty on the total changes only the scale.
        shortness = lengths.min() / lengths
        matrix = np.vstack([roots_of(form).T / lengths, shortness])
        weights = shortness * nonnegative_least_squares(matrix, np.append(0 * lengths, 1.0))
        weights /= weights.sum()
    gradient = 2 * form @ weights
    # No weights on the simplex lie further below the tangent plane than the best corner does.
    gap = max(0.0, float(weights @ gradient - gradient.min()))
    size = float(weights @ lengths)
    tolerance = RELATIVE_TOLERANCE * size**2 + 1e-14 * size * float(lengths[gradient.argmin()])
    return weights, gradient, Certificate(gap, tolerance, "duality_gap", 1)
