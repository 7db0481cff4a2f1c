"""A fitted smoother, as plain numbers. Points are rows x variables, each between 0 and 1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.parallel import spans

Kernel = Literal["rbf", "polynomial"]


def _finite(listed: Any) -> Floats:
    return np.asarray_chkfinite(listed, dtype=np.float64)


Numbers = Annotated[Floats, PlainValidator(_finite), PlainSerializer(np.ndarray.tolist)]
"""An array, which JSON holds as lists."""


@dataclass(frozen=True, eq=False)
class KernelAverage:
    width: float
    knots: Numbers
    counts: Numbers
    sums: Numbers

    def __call__(self, x: Floats) -> Floats:
        distances = _half_squares(x, self.knots, self.width)
        kernel: Floats = np.exp((distances.min(axis=1, keepdims=True) - distances).clip(-200))
        return np.asarray(kernel @ self.sums / (kernel @ self.counts))


@dataclass(frozen=True, eq=False)
class KernelSum:
    kernel: Kernel
    shape: float
    level: float
    knots: Numbers
    coefficients: Numbers

    def __call__(self, x: Floats) -> Floats:
        return self.level + KERNELS[self.kernel](x, self.knots, self.shape) @ self.coefficients


Curve = KernelAverage | KernelSum


def evaluate(curves: list[Curve], x: Floats) -> Floats:
    """Rows x curves."""
    points, position = distinct_points(x)
    parts = spans(len(points), 2048)
    lines = [np.concatenate([curve(points[part]) for part in parts])[position] for curve in curves]
    return np.array(lines).reshape(len(curves), len(x)).T


def distinct_points(x: Floats) -> tuple[Floats, Indices]:
    """In order, and the position of each row among them."""
    if x.shape[1] > 1:
        return np.unique(x, axis=0, return_inverse=True)
    values, position = np.unique(x[:, 0], return_inverse=True)  # Many times faster.
    return values[:, None], position


def _half_squares(first: Floats, second: Floats, width: float) -> Floats:
    pairs = zip(first.T, second.T, strict=True)
    return np.asarray(reduce(np.add, (((a[:, None] - b) / width) ** 2 / 2 for a, b in pairs)))


def rbf(first: Floats, second: Floats, width: float) -> Floats:
    return np.exp(-_half_squares(first, second, width))


def _polynomial(first: Floats, second: Floats, degree: float) -> Floats:
    return np.asarray((1 + (2 * first - 1) @ (2 * second - 1).T) ** int(degree))


KERNELS: dict[Kernel, Callable[[Floats, Floats, float], Floats]] = {
    "rbf": rbf,
    "polynomial": _polynomial,
}
