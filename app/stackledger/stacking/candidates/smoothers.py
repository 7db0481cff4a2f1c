"""Smoothers of y on x, which is rows x one or two variables, each between 0 and 1.

Rows are pooled at knots, so the cost is linear in their number. A smoother tunes itself once on its
training rows, and then fits a curve to any resample of them.
"""

from abc import ABC, abstractmethod

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.candidates.curves import (
    KERNELS,
    Curve,
    Kernel,
    KernelAverage,
    KernelSum,
    distinct_points,
    rbf,
)

# By the number of variables: the knots along each, and widths that reach from one to the next.
MOST_KNOTS = {1: 101, 2: 16}
WIDTHS = {1: np.geomspace(0.02, 0.64, 6), 2: np.geomspace(0.08, 0.64, 4)}
DEGREES = np.arange(1.0, 5.0)
NOISE_RATIOS = np.geomspace(1e-3, 1e3, 13)


class Smoother(ABC):
    def __init__(self, x: Floats, y: Floats) -> None:
        self.y, self.widths, side = y, WIDTHS[x.shape[1]], MOST_KNOTS[x.shape[1]]
        if len(distinct_points(x)[0]) > side ** x.shape[1]:
            x = np.round(x * (side - 1)) / (side - 1)
        self.knots, self.knot_of_row = distinct_points(x)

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
        self.width = float(min(self.widths[::-1], key=self._leave_one_out_error))

    def _leave_one_out_error(self, width: float) -> float:
        kernel = rbf(self.knots, self.knots, width)
        np.fill_diagonal(kernel, 0.0)
        counts, sums = np.bincount(self.knot_of_row), np.bincount(self.knot_of_row, self.y)
        # A row's own knot is kept apart, or subtracting the row would cancel its far neighbours.
        mass = (kernel @ counts + (counts - 1))[self.knot_of_row]
        total = (kernel @ sums)[self.knot_of_row] + (sums[self.knot_of_row] - self.y)
        others = np.divide(total, mass, out=np.full(len(mass), self.y.mean()), where=mass > 0)
        return float(((self.y - others) ** 2).sum())

    def _curve(self, knots: Floats, counts: Floats, means: Floats) -> Curve:
        return KernelAverage(self.width, knots, counts, counts * means)


class GaussianProcess(Smoother):
    """The posterior mean, with the kernel's parameter and noise of greatest marginal likelihood."""

    def __init__(self, x: Floats, y: Floats, kernel: Kernel) -> None:
        super().__init__(x, y)
        self.kernel, shapes = kernel, self.widths if kernel == "rbf" else DEGREES
        _, self.shape, self.noise = min(
            (float(deviance), float(shape), float(noise))
            for shape in shapes
            for deviance, noise in zip(self._deviances(shape), NOISE_RATIOS, strict=True)
        )

    def _deviances(self, shape: float) -> Floats:
        """Minus twice the log marginal likelihood of each noise ratio, with the scale profiled."""
        centred, roots = self.y - self.y.mean(), np.sqrt(np.bincount(self.knot_of_row))
        covariance = KERNELS[self.kernel](self.knots, self.knots, shape) * np.outer(roots, roots)
        eigenvalues, vectors = np.linalg.eigh(covariance)
        along = (vectors.T @ (np.bincount(self.knot_of_row, centred) / roots)) ** 2
        inflation = 1 + eigenvalues.clip(0) / NOISE_RATIOS[:, None]
        squares = max(centred @ centred - along.sum(), 0.0) + (along / inflation).sum(axis=1)
        return np.asarray(len(centred) * np.log(squares.clip(1e-300)) + np.log(inflation).sum(1))

    def _curve(self, knots: Floats, counts: Floats, means: Floats) -> Curve:
        level = np.average(means, weights=counts)
        covariance = KERNELS[self.kernel](knots, knots, self.shape) + np.diag(self.noise / counts)
        coefficients = np.asarray(np.linalg.solve(covariance, means - level), dtype=np.float64)
        return KernelSum(self.kernel, self.shape, float(level), knots, coefficients)
