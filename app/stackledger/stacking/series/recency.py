"""Sums that fade, and stacking on them."""

from abc import abstractmethod

import numpy as np
import scipy
from pydantic import Field

from stackledger.stacking.arrays import Floats
from stackledger.stacking.series.learner import Learner, Sums
from stackledger.stacking.series.lessons import Lesson
from stackledger.stacking.solvers.quadratic import nonnegative_least_squares

# A lesson's losses are measured against its usual loss, so that a peak does not drown the rounds
# around it. In a lesson of few rows that is mostly noise, so the recent past counts as more rows.
_PAST_ROWS, _PAST_HALF_LIFE = 8, 4
# One wild outcome, or one row that most models get exactly, must not set the scale for long.
_WILD = 16


class Fading(Learner):
    """The first axis of each sum runs over the half-lives."""

    @property
    @abstractmethod
    def half_lives(self) -> Floats:
        """In rounds."""

    def blank(self, n_models: int) -> Sums:
        n = len(self.half_lives)
        return {
            "newest": np.zeros(1),
            "usual": np.zeros(1),
            "rounds": np.zeros(n),
            "noise": np.zeros(n),
            "excess": np.zeros((n, n_models)),
            "slopes": np.zeros((n, n_models)),
            "products": np.zeros((n, n_models, n_models)),
        }

    def learn(self, sums: Sums, lesson: Lesson) -> None:
        if not (scale := _scale(sums["usual"], lesson)):
            return
        elapsed = max(lesson.number - sums["newest"][0], 0.0)
        sums["newest"] += elapsed
        for name in sums.keys() - {"newest", "usual"}:
            sums[name] = (sums[name].T * 0.5 ** (elapsed / self.half_lives)).T
        counts = lesson.share * 0.5 ** ((sums["newest"] - lesson.number) / self.half_lives)
        sums["rounds"] += counts
        for name, added in self.evidence(lesson).items():
            own = (slice(None), *map(slice, added.shape))
            sums[name][own] += np.multiply.outer(counts, added / scale)

    def evidence(self, lesson: Lesson) -> Sums:
        slopes, products, noise = lesson.quadratic()
        return {
            "excess": lesson.excess,
            "slopes": slopes,
            # An absent model stands in as the mean, with errors of its own of the usual size. So
            # every model is charged that noise, and those that were present get it back.
            "noise": np.asarray(noise.mean()),
            "products": products - np.diag(lesson.here @ noise) / len(noise),
        }


class Stacking(Fading):
    """The weights that would have done best, with older rounds counting for less."""

    name = "stacking"

    half_life: float = Field(
        default=16.0,
        ge=0.1,
        le=1e9,
        description="For method=stacking: the rounds after which a loss counts half.",
    )

    @property
    def half_lives(self) -> Floats:
        return np.array([self.half_life])

    def advise(self, sums: Sums, n_models: int) -> Floats:
        return stacked(sums, 0, ridge=0.03)[None]


def stacked(sums: Sums, memory: int, ridge: float) -> Floats:
    """The optimum on the simplex, drawn toward equal weights by so much of a model's own noise."""
    slopes, noise = sums["slopes"][memory], sums["noise"][memory]
    identity = np.eye(len(slopes))
    products = sums["products"][memory] + noise * identity
    # Rounding in the sums is in proportion to the largest, which the ridge must outweigh. And a
    # loss with corners is straight where all models err to one side.
    least = max(1e-9 * products.max(), 1e-9 * noise, 1e-4 * np.ptp(slopes))
    size = max(np.median(products.diagonal()), least)
    if size <= 1e-200:
        return np.full(len(slopes), 1 / len(slopes))
    root = np.linalg.cholesky(products / size + ridge * identity)
    target = scipy.linalg.solve_triangular(root, (slopes.mean() - slopes) / size / 2, lower=True)
    # Where weights sum to one, |Rw - t| is |(R - t1')w|: the nearest point of a convex hull.
    corners = root.T - target[:, None]
    corners /= np.linalg.norm(corners, axis=0).min()
    weights = nonnegative_least_squares(
        np.vstack([corners, np.ones(len(slopes))]), np.append(np.zeros(len(slopes)), 1.0)
    )
    return np.asarray(weights / weights.sum())


def _scale(past: Floats, lesson: Lesson) -> float:
    """It also moves `past` on."""
    usual = lesson.usual.mean()
    own = max(usual + np.median(lesson.excess), (usual + lesson.excess.mean()) / _WILD)
    before, n_rows = past[0] or own, len(lesson.y)
    step = 1 - 0.5 ** (lesson.share / _PAST_HALF_LIFE)
    past[0] = before + step * (min(own, _WILD * before) - before)
    return float((n_rows * own + _PAST_ROWS * before) / (n_rows + _PAST_ROWS))
