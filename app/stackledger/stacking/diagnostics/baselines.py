"""The stack beside each model and equal weights, on the rows that it was fitted to."""

from dataclasses import dataclass

import numpy as np

from stackledger.schemas.common import Number
from stackledger.stacking.arrays import Floats, largest
from stackledger.stacking.combiners.linear import equal_stack
from stackledger.stacking.dataset import Units
from stackledger.stacking.fitting import Fitted

BINS = 40
LARGEST_LISTED = 10


@dataclass(frozen=True)
class Baselines:
    """Totals on the stacking set. They flatter the stack, whose weights were chosen there."""

    stack: Number
    equal: Number
    models: dict[str, Number]
    in_sample: bool = True


@dataclass(frozen=True)
class Contribution:
    unit: str
    difference: Number


@dataclass(frozen=True)
class Contributions:
    """Stack minus `against`, unit by unit: a histogram of the finite differences, the number of
    the others, and the largest in size."""

    against: str
    edges: list[Number]
    counts: list[int]
    not_finite: int
    largest: list[Contribution]


def baselines(fitted: Fitted) -> Baselines:
    data, rule, optimum = fitted.data, fitted.rule, fitted.solution.optimum
    totals, equal = optimum.baselines(data) if optimum else (None, None)
    if equal is None:
        equal = float(rule.row_scores(data, equal_stack(data.models).combine(data)).sum())
    totals = rule.model_totals(data) if totals is None else totals
    return Baselines(fitted.objective, equal, data.by_model(totals))


def contributions(fitted: Fitted, best: int) -> tuple[Contributions, Contributions | None]:
    """For each unit; and, where their numbers of records differ, for each of a unit's records.

    Only the rows that the best model forecast count.
    """
    data = fitted.data.forecast_by(best)
    units, ours = data.units, np.where(data.mass > 0, fitted.row_scores, 0.0)
    with np.errstate(invalid="ignore"):
        differences = units.sums(ours - fitted.rule.row_scores(data, data.values[:, best]))
    by_unit = _summary(data.models[best], differences, units)
    if data.record_counts is None and units.are_rows:
        return by_unit, None
    counts = np.ones(data.n_rows) if data.record_counts is None else data.record_counts.clip(1)
    if not np.ptp(units.sums(counts * (data.mass > 0))):
        return by_unit, None
    return by_unit, _summary(by_unit.against, differences / units.sums(counts * data.mass), units)


def _summary(against: str, differences: Floats, units: Units) -> Contributions:
    is_finite = np.isfinite(differences)
    finite = differences if is_finite.all() else differences[is_finite]
    return Contributions(
        against,
        *_histogram(finite),
        not_finite=len(differences) - len(finite),
        largest=_largest(differences, units),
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
