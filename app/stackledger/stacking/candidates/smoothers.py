"""Smoothers of y on one variable, whose values lie between 0 and 1.

Rows are pooled at knots, so the cost is linear in their number. A smoother tunes itself once on its
training rows, and then fits a curve to any resample of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from stackledger.stacking.arrays import Floats

Curve = Callable[[Floats], Floats]

MOST_KNOTS = 101
WIDTHS = np.geomspace(0.02, 0.64, 6)
DEGREES = np.arange(1.0, 5.0)
NOISE_RATIOS = np.geomspace(1e-3, 1e3, 13)


class Smoother(ABC):
    def __init__(self, x: Floats, y: Floats) -> None:
        self.y = y
        if len(np.unique(x)) > MOST_KNOTS:
            x = np.round(x * (MOST_KNOTS - 1)) / (MOST_KNOTS - 1)
        self.knots, self.knot_of_row = np.unique(x, return_inverse=True)

    def fit(self, multiplicities: Floats) -> Curve:
        """The curve when each training row is counted so many times."""
        counts = np.bincount(self.knot_of_row, multiplicities).astype(np.float64)
        sums, used = np.bincount(self.knot_of_row, multiplicities * self.y), counts > 0
        return self._curve(self.knots[used], counts[used], sums[used] / counts[used])

    @abstractmethod
    def _curve(self, knots: Floats, counts: Floats, means: Floats) -> Curve: ...


class NadarayaWatson(Smoother):
    """A Gaussian kernel, with the bandwidth of least leave-one-out error."""

    def __init__(self, x: Floats, y: Floats) -> None:
        super().__init__(x, y)
        self.width = float(min(WIDTHS[::-1], key=self._leave_one_out_error))

    def _leave_one_out_error(self, width: float) -> float:
        kernel = _rbf(self.knots, self.knots, width)
        np.fill_diagonal(kernel, 0.0)
        counts, sums = np.bincount(self.knot_of_row), np.bincount(self.knot_of_row, self.y)
        # A row's own knot is kept apart, or subtracting the row would cancel its far neighbours.
        mass = (kernel @ counts + (counts - 1))[self.knot_of_row]
        total = (kernel @ sums)[self.knot_of_row] + (sums[self.knot_of_row] - self.y)
        others = np.divide(total, mass, out=np.full(len(mass), self.y.mean()), where=mass > 0)
        return float(((self.y - others) ** 2).sum())

    def _curve(self, knots: Floats, counts: Floats, means: Floats) -> Curve:
        def curve(x: Floats) -> Floats:
            distances = ((x[:, None] - knots) / self.width) ** 2 / 2
            kernel: Floats = np.exp((distances.min(axis=1, keepdims=True) - distances).clip(-200))
            return np.asarray(kernel @ (counts * means) / (kernel @ counts))

        return curve


class GaussianProcess(Smoother):
    """The posterior mean, with the kernel's parameter and noise of greatest marginal likelihood."""

    def __init__(self, x: Floats, y: Floats, kernel: str) -> None:
        super().__init__(x, y)
        self.kernel, shapes = KERNELS[kernel]
        _, self.shape, self.noise = min(
            (float(deviance), float(shape), float(noise))
            for shape in shapes
            for deviance, noise in zip(self._deviances(shape), NOISE_RATIOS, strict=True)
        )

    def _deviances(self, shape: float) -> Floats:
        """Minus twice the log marginal likelihood of each noise ratio, with the scale profiled."""
        centred, roots = self.y - self.y.mean(), np.sqrt(np.bincount(self.knot_of_row))
        covariance = self.kernel(self.knots, self.knots, shape) * np.outer(roots, roots)
        eigenvalues, vectors = np.linalg.eigh(covariance)
        along = (vectors.T @ (np.bincount(self.knot_of_row, centred) / roots)) ** 2
        inflation = 1 + eigenvalues.clip(0) / NOISE_RATIOS[:, None]
        squares = max(centred @ centred - along.sum(), 0.0) + (along / inflation).sum(axis=1)
        return np.asarray(len(centred) * np.log(squares.clip(1e-300)) + np.log(inflation).sum(1))

    def _curve(self, knots: Floats, counts: Floats, means: Floats) -> Curve:
        level = np.average(means, weights=counts)
        covariance = self.kernel(knots, knots, self.shape) + np.diag(self.noise / counts)
        coefficients = np.linalg.solve(covariance, means - level)
        return lambda x: level + self.kernel(x, knots, self.shape) @ coefficients


def _rbf(first: Floats, second: Floats, width: float) -> Floats:
    return np.exp(-(((first[:, None] - second) / width) ** 2) / 2)


def _polynomial(first: Floats, second: Floats, degree: float) -> Floats:
    return (1 + np.outer(2 * first - 1, 2 * second - 1)) ** int(degree)


KERNELS: dict[str, tuple[Callable[[Floats, Floats, float], Floats], Floats]] = {
    "rbf": (_rbf, WIDTHS),
    "polynomial": (_polynomial, DEGREES),
}
