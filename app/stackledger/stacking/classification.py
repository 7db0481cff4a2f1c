"""Accuracy, AUC, the Brier score, log loss and reliability of a forecast, rows x classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.cell_types.probabilities import PROBABILITIES, indicators
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.paired import Paired, paired_difference

# A measure's value, and how far each row moves it. The latter sums to zero.
Estimate = tuple[float, Floats]


@dataclass(frozen=True)
class ReliabilityBin:
    """The rows whose probability is above `low`, up to `high`: its mean, and how often it held."""

    low: float
    high: float
    n_rows: int
    forecast: float
    observed: float


def log_losses(y: Floats, forecast: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(PROBABILITIES.reduce(forecast, y))


def brier_factor(n_classes: int) -> float:
    """Two classes have the same error, which is counted once, as in scikit-learn."""
    return 0.5 if n_classes == 2 else 1.0


def brier_scores(y: Floats, forecast: Floats) -> Floats:
    squares = np.square(forecast - indicators(y, forecast))
    return np.asarray(squares.sum(axis=-1) * brier_factor(forecast.shape[-1]))


def measures(test: Dataset, forecast: Floats) -> dict[str, float]:
    """`accuracy`, `auc`, `brier` and `log_loss`. There is no `auc` if only one class occurs."""
    return {name: value for name, (value, _) in _estimates(test, forecast)}


def compare_measures(test: Dataset, first: Floats, second: Floats) -> dict[str, Paired]:
    """First minus second, with standard errors and 95% intervals that keep each unit whole."""
    differences = {}
    both = zip(_estimates(test, first), _estimates(test, second), strict=True)
    for (name, (ours, our_pulls)), (_, (theirs, their_pulls)) in both:
        gap = ours - theirs
        _, error, around = paired_difference(our_pulls, their_pulls, test.units)
        interval = None if around is None else (gap + around[0], gap + around[1])
        differences[name] = Paired(None if np.isnan(gap) else gap, error, interval)
    return differences


def reliability(test: Dataset, forecast: Floats, n_bins: int = 10) -> list[ReliabilityBin]:
    """Of the second of two classes, or else of each row's likeliest. Empty bins are left out."""
    named = np.ones(test.n_rows) if len(test.parts) == 2 else forecast.argmax(axis=1) * 1.0
    stated, edges = PROBABILITIES.reduce(forecast, named), np.linspace(0, 1, n_bins + 1)
    bins = np.searchsorted(edges[1:-1], stated)
    rows, held = np.bincount(bins[test.mass > 0]), named == test.outcomes
    mass, said, seen = (np.bincount(bins, test.mass * each) for each in (1.0, stated, held))
    return [
        ReliabilityBin(
            low=int(each) / n_bins,
            high=int(each + 1) / n_bins,
            n_rows=int(rows[each]),
            forecast=float(said[each] / mass[each]),
            observed=float(seen[each] / mass[each]),
        )
        for each in np.flatnonzero(rows)
    ]


def _estimates(test: Dataset, forecast: Floats) -> Iterator[tuple[str, Estimate]]:
    y, shares = test.outcomes, test.mass / test.mass.sum()
    yield "accuracy", _mean(1.0 * (forecast.argmax(axis=1) == y), shares)
    present = np.unique(y[shares > 0]).astype(np.intp)
    if len(present) > 1:
        classes = [1] if len(test.parts) == 2 else present
        area, pulls = 0.0, np.zeros(test.n_rows)
        for own_area, own_pulls in (_auc(forecast[:, k], shares, y == k) for k in classes):
            area, pulls = area + own_area, pulls + own_pulls
        yield "auc", (area / len(classes), pulls / len(classes))
    yield "brier", _mean(brier_scores(y, forecast), shares)
    yield "log_loss", _mean(log_losses(y, forecast), shares)


def _mean(per_row: Floats, shares: Floats) -> Estimate:
    parts = weighted(per_row, shares)
    with np.errstate(invalid="ignore"):
        return float(parts.sum()), parts - shares * parts.sum()


def _auc(stated: Floats, shares: Floats, is_positive: Mask) -> Estimate:
    """A row pulls by the share of the other class that it outranks, as in DeLong's test."""
    positives, negatives = (shares * side / (shares @ side) for side in (is_positive, ~is_positive))
    rank = np.unique(stated, return_inverse=True)[1]

    def share_below(side: Floats) -> Floats:
        tied = np.bincount(rank, side)
        return np.asarray((np.cumsum(tied) - tied / 2)[rank])

    beaten, beating = share_below(negatives), 1 - share_below(positives)
    area = float(positives @ beaten)
    return area, positives * (beaten - area) + negatives * (beating - area)
