"""Choosing among ever more flexible fits, by cross-validation inside the stacking set."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import Dataset, Labels
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.resampling import deal_folds
from stackledger.stacking.scoring_rules.rule import ScoringRule

Path = Callable[[Dataset], Iterator[Solution]]
"""Fits in the order of preference. Each may start from the one before."""

FOLDS = 5
FEWEST_ROWS = 10
# Beyond these, a sample of the units tells the combiners apart well enough.
MOST_ROWS, MOST_CELLS, SMALLEST_SAMPLE = 50_000, 1_500_000, 5_000
PATIENCE = 2


class Trial(NamedTuple):
    """The best step of a path, and each row's forecast from that step fitted without the row."""

    step: int
    forecast: Floats


class Folds:
    """`data` is the stacking set, or a sample of its units if it is large."""

    def __init__(self, data: Dataset, seed: int) -> None:
        most = min(MOST_ROWS, max(MOST_CELLS // data.values[0].size, SMALLEST_SAMPLE))
        dealt = min(max(FOLDS, FOLDS * data.n_rows // most), data.units.most_folds)
        fold_of_row = balanced_folds(data, dealt, seed)
        self.data = data.only_rows(fold_of_row < FOLDS)
        self.fold_of_row = fold_of_row[fold_of_row < FOLDS]
        self.rows = [np.flatnonzero(self.fold_of_row == k) for k in range(min(FOLDS, dealt))]
        self._training = [self.data.only_rows(self.fold_of_row != k) for k in range(len(self.rows))]
        self._held_out = [self.data.take_rows(rows) for rows in self.rows]

    @staticmethod
    def suit(data: Dataset) -> bool:
        return data.units.most_folds > 1 and data.n_rows >= FEWEST_ROWS

    def tune(self, path: Path, rule: ScoringRule) -> Trial:
        """The folds go along the path together, until it has stopped improving."""
        paths = [path(training) for training in self._training]
        best, most = None, -np.inf
        for step in count():
            forecast = np.empty(self.data.forecasts.shape[1:], order="F")
            for fold, rows in enumerate(self.rows):
                if (solution := next(paths[fold], None)) is None:
                    assert best
                    return best
                forecast[rows] = solution.combiner.combine(self._held_out[fold])
                progress.report(1 - 0.7 ** (step + (fold + 1) / len(paths)))
            gain = rule.sign * float(rule.row_scores(self.data, forecast).sum())
            if best is None or gain > most + 1e-9 * abs(gain):
                best, most = Trial(step, forecast), gain
            elif step >= best.step + PATIENCE:
                break
        assert best
        return best


def follow(path: Path, data: Dataset, last_step: int) -> Solution:
    solutions = path(data)
    for step in range(last_step + 1):
        with progress.stage(step / (last_step + 1), (step + 1) / (last_step + 1)):
            solution = next(solutions)
    return solution


def tuned(path: Path, data: Dataset, rule: ScoringRule, seed: int) -> Solution:
    """The step that cross-validates best, fitted on all rows; the first if they are too few."""
    with progress.stage(0.0, 0.7):
        step = Folds(data, seed).tune(path, rule).step if Folds.suit(data) else 0
    with progress.stage(0.7, 1.0):
        return follow(path, data, step)


def counted_rows(data: Dataset, most_mean: float = np.inf) -> Dataset:
    """Those with weight. Penalties count in rows, so the mean weight is brought up to 1, and down
    to `most_mean`."""
    if data.row_weights is None:
        return data
    data = data.only_rows(data.mass > 0)
    mean = float(data.mass.mean())
    return data.with_columns({"row_weights": data.mass / mean * min(max(mean, 1.0), most_mean)})


def balanced_folds(data: Dataset, folds: int, seed: int) -> Indices:
    """As `deal_folds`, with each class spread evenly unless there are groups to spread."""
    reduced = data.reduced().on_working_scale()
    if data.kind == "probabilities" and data.groups is None:
        classes = Labels(data.outcomes.astype(np.intp), data.parts)
        reduced = reduced.with_columns({"groups": classes})
    return deal_folds(reduced, folds, seed)
