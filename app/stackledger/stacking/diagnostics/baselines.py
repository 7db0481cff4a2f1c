"""The stack beside each model and equal weights, on the rows that it was fitted to."""

from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats, largest
from stackledger.stacking.dataset import Units
from stackledger.stacking.fitting import Fitted
from stackledger.stacking.parallel import BLOCK_CELLS, parallel_map, row_blocks
from stackledger.stacking.scoring import combined, equal_stack, model_totals, row_scores

BINS = 40
LARGEST_LISTED = 10


@dataclass(frozen=True)
class Baselines:
    """Totals on the stacking set. They flatter the stack, whose weights were chosen there."""

    stack: float
    equal: float
    models: dict[str, float]
    in_sample: bool = True


@dataclass(frozen=True)
class Contribution:
    unit: str
    difference: float


@dataclass(frozen=True)
class Contributions:
    """Stack minus `against`, unit by unit: a histogram of the finite differences, the number of
    the others, and the largest in size."""

    against: str
    edges: list[float]
    counts: list[int]
    not_finite: int
    largest: list[Contribution]


def baselines(fitted: Fitted) -> Baselines:
    data, triangle = fitted.data, fitted.solution.triangle
    n_models = len(data.models)
    # On few rows the passes are free, and give the very digits that an evaluation would.
    if triangle is not None and data.values.size > BLOCK_CELLS:
        totals = triangle.squared_errors(np.eye(n_models))
        equal = float(triangle.squared_errors(np.full((n_models, 1), 1 / n_models))[0])
    else:
        totals = model_totals(data, fitted.options)
        equal = float(row_scores(data, fitted.options, _equally_combined(fitted)).sum())
    return Baselines(fitted.objective, equal, data.by_model(totals))


def _equally_combined(fitted: Fitted) -> Floats:
    data, optimum = fitted.data, fitted.solution.optimum
    if optimum is None:
        return combined(data, equal_stack(data.models))
    relative, weights = optimum.densities.relative, np.full(len(data.models), 1 / len(data.models))
    means = parallel_map(lambda rows: weights @ relative[:, rows], row_blocks(*data.values.shape))
    return np.asarray(np.log(np.concatenate(means)) + optimum.densities.row_maxima)


def contributions(fitted: Fitted, best: int) -> Contributions:
    data = fitted.data
    with np.errstate(invalid="ignore"):
        theirs = row_scores(data, fitted.options, data.values[:, best])
        differences = data.units.sums(fitted.row_scores - theirs)
    is_finite = np.isfinite(differences)
    finite = differences if is_finite.all() else differences[is_finite]
    return Contributions(
        data.models[best],
        *_histogram(finite),
        not_finite=len(differences) - len(finite),
        largest=_largest(differences, data.units),
    )


def _histogram(values: Floats) -> tuple[list[float], list[int]]:
    if not len(values):
        return [], []
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-12 * max(abs(low), abs(high), 1e-280):
        return [low, high], [len(values)]
    bins = min(BINS, len(values))
    counts = np.bincount(
        ((values - low) * (bins / (high - low))).astype(np.intp), minlength=bins + 1
    )
    counts[bins - 1] += counts[bins]
    return np.linspace(low, high, bins + 1).tolist(), counts[:bins].tolist()


def _largest(differences: Floats, units: Units) -> list[Contribution]:
    sizes = np.abs(differences)
    sizes[np.isnan(sizes)] = 0.0
    return [
        Contribution(units.name(unit), float(differences[unit]))
        for unit in largest(sizes, LARGEST_LISTED)
        if sizes[unit]
    ]
