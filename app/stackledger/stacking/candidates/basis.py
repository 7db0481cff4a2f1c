"""An orthonormal basis of smoothers fitted to bootstrap samples, and linear models on it."""

from collections.abc import Callable

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.candidates.smoothers import Curve, Smoother
from stackledger.stacking.parallel import spans

# A curve is practically one that the basis has when less than this share of it is new.
LEAST_NEW = 1e-3
DRAWS_PER_CURVE = 3
GRID = np.linspace(0, 1, 101)


class Basis:
    """At most `size` functions: a variable with few distinct values supports fewer."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        smoother: Callable[[Floats, Floats], Smoother],
        size: int,
        generator: np.random.Generator,
    ) -> None:
        self._low, self._high, self._y = x.min(), x.max(), y
        scaled = self._scaled(x)
        fitter = smoother(scaled, y)
        self._curves: list[Curve] = []
        columns = np.empty((len(x), 0))
        triangle = np.empty((0, 0))
        for _ in range(DRAWS_PER_CURVE * size):
            drawn = np.bincount(generator.integers(len(x), size=len(x)), minlength=len(x))
            curve = fitter.fit(drawn.astype(float))
            grown = np.column_stack([columns, _evaluate(curve, scaled)])
            if grown.shape[1] > len(x):
                break
            root = np.linalg.qr(grown / np.sqrt(len(x)))[1]
            if abs(root[-1, -1]) > LEAST_NEW * y.std() > 0:
                self._curves.append(curve)
                columns, triangle = grown, root
            if len(self._curves) == size:
                break
        self._mixing = np.linalg.inv(triangle)
        whole = fitter.fit(np.ones(len(x)))
        norm = np.sqrt((_evaluate(whole, scaled) ** 2).mean()) or 1.0
        misfit = _arc_lengths(self._functions(GRID)) - _arc_lengths(whole(GRID)[:, None] / norm)
        self._mixing = self._mixing[:, np.argsort(np.abs(misfit), kind="stable")]
        self._training = columns @ self._mixing

    def at(self, x: Floats) -> Floats:
        """A column per function, in order of how close its arc length is to the smoother's."""
        return self._functions(self._scaled(x))

    def predict(self, x: Floats, sizes: range) -> Floats:
        """A column per size: least squares on an intercept and that many of the functions."""
        centre, level = self._training.mean(axis=0), self._y.mean()
        design, new = self._training - centre, self.at(x) - centre
        # The functions have unit norm, so one that is left this small is the intercept again.
        products = design.T @ design / len(design) + 1e-10 * np.eye(len(centre))
        moments = design.T @ (self._y - level) / len(design)
        fits = [new[:, :k] @ np.linalg.solve(products[:k, :k], moments[:k]) for k in sizes]
        return np.asarray(level + np.column_stack(fits))

    def _scaled(self, x: Floats) -> Floats:
        """Beyond the training range the curves stay level, since their differences are wild."""
        return np.asarray((x - self._low) / (self._high - self._low or 1.0)).clip(0, 1)

    def _functions(self, scaled: Floats) -> Floats:
        curves = np.array([_evaluate(curve, scaled) for curve in self._curves])
        return curves.reshape(len(self._curves), len(scaled)).T @ self._mixing


def _evaluate(curve: Curve, x: Floats) -> Floats:
    distinct, position = np.unique(x, return_inverse=True)
    return np.concatenate([curve(distinct[part]) for part in spans(len(distinct), 2048)])[position]


def _arc_lengths(columns: Floats) -> Floats:
    return np.asarray(np.hypot(np.diff(columns, axis=0), GRID[1]).sum(axis=0))
