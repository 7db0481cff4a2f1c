"""The log loss and the CRPS of a mixture of normal distributions, or of draws."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
import scipy

from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats, Forecast
from stackledger.stacking.cell_types.draws import DRAWS, staircase
from stackledger.stacking.cell_types.mixture import BLOCK_NUMBERS, Distributions, Mixture
from stackledger.stacking.cell_types.normal import NORMAL, log_densities
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.parallel import parallel_map, spans
from stackledger.stacking.scoring_rules.log_score import LogScore
from stackledger.stacking.scoring_rules.rule import SMALL_LOSS, Optimum, ScoringRule, Terms
from stackledger.stacking.scoring_rules.vectors import SquaredLength, Vectors
from stackledger.stacking.solvers import crps

MOST_PARTIAL_SUMS = 64


class MixtureRule(ScoringRule):
    constraints = ("simplex",)

    @property
    def cell_type(self) -> Distributions:
        return NORMAL if self.kind == NORMAL.kind else DRAWS

    @abstractmethod
    def mixed_loss(self, y: Floats, cells: Floats, shares: Floats) -> Floats: ...

    def loss(self, y: Floats, fitted: Forecast) -> Floats:
        mixture = Mixture.of(self.cell_type, fitted)
        return mixture.by_blocks(lambda cells, own, rows: self.mixed_loss(y[rows], cells, own))

    def model_scores(self, data: Dataset, rows: slice) -> Floats:
        return np.array([self.loss(data.outcomes[rows], one) for one in data.forecasts[:, rows]])

    def metrics(self, test: Dataset, combined: Forecast) -> dict[str, float] | None:
        """Of the mixture's mean."""

        def mean(cells: Floats, shares: Floats, rows: slice) -> Floats:
            means = self.cell_type.reduce(cells, test.outcomes[rows])
            return np.asarray((means * shares).sum(axis=1, where=shares > 0))

        return super().metrics(test, Mixture.of(self.cell_type, combined).by_blocks(mean))


class NormalLogLoss(MixtureRule):
    name, label, kind, seconds = "log", "log loss", "normal", (5e-4, 2e-8)

    def linearised(self, data: Dataset) -> tuple[Dataset, ScoringRule]:
        values = log_densities(data.values, data.outcomes)
        scores = replace(data, values=values, scale="log_density", parts=())
        return scores.with_columns({"y": None}), LogScore()

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        found = LogScore().solve(self.linearised(data)[0], terms)
        return Optimum(found.weights, found.certificate, found.gradient, None)

    def mixed_loss(self, y: Floats, cells: Floats, shares: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            logs = np.where(shares > 0, log_densities(cells, y) + np.log(shares), -np.inf)
        return -np.asarray(scipy.special.logsumexp(logs, axis=1))

    def small_loss(self, mean_score: float) -> float:
        return SMALL_LOSS


@dataclass(frozen=True, eq=False)
class CrpsOptimum(Optimum):
    gram: Floats
    grams: Floats | None
    """Each row's, where they take less room than the matrix. They save sorting it again."""

    def row_scores(self, data: Dataset) -> Floats | None:
        if self.grams is None:
            return None
        return np.asarray(data.mass * (self.grams @ self.weights @ self.weights))

    def baselines(self, data: Dataset) -> tuple[Floats, float]:
        return self.gram.diagonal(), float(self.gram.mean())


class Crps(MixtureRule):
    name, label = "crps", "CRPS"

    @abstractmethod
    def grams(self, cells: Floats, y: Floats) -> Floats:
        """Rows x models x models: a mixture's CRPS is the quadratic form of its weights."""

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        counted = np.flatnonzero(data.mass)
        blocks, square = _blocks(data, len(counted)), (len(data.models),) * 2
        kept = np.zeros((data.n_rows, *square)) if len(data.models) < len(data.parts) else None

        def total(run: slice) -> Floats:
            gram = np.zeros(square)
            for rows in (counted[block] for block in blocks[run]):
                progress.report()
                grams = self.grams(data.values[rows], data.outcomes[rows])
                gram += np.tensordot(data.mass[rows], grams, 1)
                if kept is not None:
                    kept[rows] = grams
            return gram

        runs = spans(len(blocks), -(-len(blocks) // MOST_PARTIAL_SUMS))
        gram = np.sum(parallel_map(total, runs), axis=0)
        weights, gradient, certificate = crps.least_on_simplex(gram)
        weights = shared_among_copies(weights, data)
        return CrpsOptimum(weights, certificate, gradient, None, gram, kept)

    def linearised(self, data: Dataset) -> tuple[Dataset, ScoringRule]:
        """So whatever refits many times sorts the draws only once."""
        n_models = len(data.models)
        vectors = np.empty((data.n_rows, n_models, n_models), order="F")

        def fill(rows: slice) -> None:
            progress.report()
            vectors[rows] = crps.roots_of(self.grams(data.values[rows], data.outcomes[rows]))

        parallel_map(fill, _blocks(data, data.n_rows))
        if data.present is not None:
            vectors[~data.present] = np.nan
        return Vectors.standing_for(data, vectors), SquaredLength()


class NormalCrps(Crps):
    kind, seconds = "normal", (3e-4, 2e-7)

    def grams(self, cells: Floats, y: Floats) -> Floats:
        return crps.normal_grams(cells, y)

    def mixed_loss(self, y: Floats, cells: Floats, shares: Floats) -> Floats:
        return np.asarray(np.einsum("imk,im,ik->i", self.grams(cells, y), shares, shares))


class DrawsCrps(Crps):
    kind, seconds = "draws", (3e-4, 5e-8)

    def grams(self, cells: Floats, y: Floats) -> Floats:
        return crps.draw_grams(cells, y)

    def mixed_loss(self, y: Floats, cells: Floats, shares: Floats) -> Floats:
        points, reached = staircase(cells, shares, y)
        heights = reached[:, :-1] - (points[:, :-1] >= 0)
        return np.asarray(np.einsum("ij,ij,ij->i", heights, heights, np.diff(points, axis=1)))


def _blocks(data: Dataset, n_rows: int) -> list[slice]:
    n_models = len(data.models)
    return spans(n_rows, BLOCK_NUMBERS // (n_models * max(n_models, len(data.parts))))
