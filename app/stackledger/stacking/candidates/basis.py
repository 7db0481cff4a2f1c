"""An orthonormal basis of smoothers fitted to bootstrap samples, and linear models on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.candidates.curves import Curve, Numbers, evaluate
from stackledger.stacking.candidates.smoothers import Smoother

# A curve is practically one that the basis has when less than this share of it is new.
LEAST_NEW = 1e-3
DRAWS_PER_CURVE = 3
GRID_POINTS = {1: 101, 2: 21}  # Along each variable, by their number.


@dataclass(frozen=True, eq=False)
class Functions:
    """Each is a mixture of the curves, given by a column of `mixing`."""

    low: Numbers
    high: Numbers
    curves: list[Curve]
    mixing: Numbers

    def at(self, x: Floats) -> Floats:
        """Rows x functions, from rows x variables."""
        # In one layout, whether fitted or loaded, so that both round in the same way.
        mixing = np.asfortranarray(self.mixing.reshape(len(self.curves), len(self.curves)))
        return evaluate(self.curves, _scaled(x, self.low, self.high)) @ mixing


@dataclass(frozen=True, eq=False)
class Regression:
    """On an intercept and the first functions, one for each coefficient."""

    functions: Functions
    centre: Numbers
    level: float
    coefficients: Numbers
    limits: tuple[float, float] | None

    def predict(self, x: Floats) -> Floats:
        return self.predict_from(self.functions.at(x))

    def predict_from(self, functions: Floats) -> Floats:
        used = (functions - self.centre)[:, : len(self.coefficients)]
        return (self.level + used @ self.coefficients).clip(*self.limits or (None, None))


class Basis:
    """At most `size` functions of x, rows x variables: few distinct points support fewer.

    They are in order of how close their arc length, or surface area, is to the smoother's.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        smoother: Callable[[Floats, Floats], Smoother],
        size: int,
        generator: np.random.Generator,
    ) -> None:
        low, high, n_variables = x.min(axis=0), x.max(axis=0), x.shape[1]
        scaled = _scaled(x, low, high)
        fitter = smoother(scaled, y)
        curves: list[Curve] = []
        columns = np.empty((len(x), 0))
        triangle = np.empty((0, 0))
        for _ in range(DRAWS_PER_CURVE * size):
            drawn = np.bincount(generator.integers(len(x), size=len(x)), minlength=len(x))
            curve = fitter.fit(drawn.astype(float))
            grown = np.column_stack([columns, evaluate([curve], scaled)[:, 0]])
            if grown.shape[1] > len(x):
                break
            root = np.linalg.qr(grown / np.sqrt(len(x)))[1]
            if abs(root[-1, -1]) > LEAST_NEW * y.std() > 0:
                curves.append(curve)
                columns, triangle = grown, root
            if len(curves) == size:
                break
        mixing = np.asarray(np.linalg.inv(triangle), dtype=np.float64)
        whole = [fitter.fit(np.ones(len(x)))]
        norm = np.sqrt((evaluate(whole, scaled) ** 2).mean()) or 1.0
        own = graph_sizes(lambda grid: evaluate(curves, grid) @ mixing, n_variables)
        wanted = graph_sizes(lambda grid: evaluate(whole, grid) / norm, n_variables)
        mixing = mixing[:, np.argsort(np.abs(own - wanted), kind="stable")]
        self.functions = Functions(low, high, curves, mixing)
        self._training, self._y = columns @ mixing, y
        # Two variables can each be in range where no row has both, and a surface is wild there.
        self.limits = None if n_variables == 1 else (float(y.min()), float(y.max()))

    def regressions(self, sizes: range) -> list[Regression]:
        """For each size, least squares on an intercept and that many of the functions."""
        centre, level = self._training.mean(axis=0), float(self._y.mean())
        design = self._training - centre
        # The functions have unit norm, so one that is left this small is the intercept again.
        products = design.T @ design / len(design) + 1e-10 * np.eye(len(centre))
        moments = design.T @ (self._y - level) / len(design)
        fits = (np.linalg.solve(products[:k, :k], moments[:k]) for k in sizes)
        return [Regression(self.functions, centre, level, fit, self.limits) for fit in fits]


def graph_sizes(functions: Callable[[Floats], Floats], n_variables: int) -> Floats:
    """The arc length of each function over the unit interval, or its area over the unit square."""
    steps = np.linspace(0, 1, GRID_POINTS[n_variables])
    grid = np.stack(np.meshgrid(*[steps] * n_variables, indexing="ij"), axis=-1)
    flat, axes = functions(grid.reshape(-1, n_variables)), tuple(range(n_variables))
    heights = flat.reshape(*grid.shape[:-1], flat.shape[1])
    cells = (slice(len(steps) - 1),) * n_variables
    slopes = np.array([np.diff(heights, axis=axis)[cells] / steps[1] for axis in axes])
    return np.asarray(np.sqrt(1 + (slopes**2).sum(axis=0)).mean(axis=axes))


def _scaled(x: Floats, low: Floats, high: Floats) -> Floats:
    """Beyond the training range the curves stay level, since their differences are wild."""
    return np.asarray((x - low) / np.where(high > low, high - low, 1.0)).clip(0, 1)
