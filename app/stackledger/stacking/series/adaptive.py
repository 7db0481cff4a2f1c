"""The default: many simple advisers, each trusted as far as its own past forecasts were good.

An adviser has a memory, and either favours the models with the least loss, at some rate, or stacks
them, with some ridge. The first kind needs little data, and the second finds errors that cancel.
"""

import numpy as np
from scipy.special import softmax

from stackledger.stacking.arrays import Floats, median_of_present
from stackledger.stacking.series.learner import Sums
from stackledger.stacking.series.lessons import Lesson, present
from stackledger.stacking.series.recency import Fading, stacked

# These are part of the stored format: a round keeps one line of weights for each adviser.
HALF_LIVES = (2, 4, 16, 128)
RATES = (8, 16, 32)
RIDGES = (1, 0.1)
TRUST = 2
# Stacking estimates more, so it starts with less trust.
STACKING_PRIOR = 0.25
# Among so many models, one that is suddenly this many times further from their median than the
# others are has most likely blundered, and an average would carry the blunder.
CROWD, BLUNDER = 8, 10


class Adaptive(Fading):
    name = "adaptive"

    @property
    def half_lives(self) -> Floats:
        return np.array(HALF_LIVES, dtype=np.float64)

    def blank(self, n_models: int) -> Sums:
        n_advisers = 1 + len(HALF_LIVES) * (len(RATES) + len(RIDGES))
        advisers = np.zeros((len(HALF_LIVES), n_advisers))
        own = {"advisers": advisers, "own": np.zeros(len(HALF_LIVES)), "apart": np.zeros(n_models)}
        return super().blank(n_models) | own

    def learn(self, sums: Sums, lesson: Lesson) -> None:
        apart = sums.pop("apart")
        super().learn(sums, lesson)
        own = apart[: len(lesson.models)]
        own += lesson.share / 2 * (_apartness(lesson.values) - own)
        sums["apart"] = apart

    def credence(self, sums: Sums, values: Floats) -> Floats:
        """A model that always stands apart may be the one that is right, and is left alone."""
        limit = BLUNDER + 2 * sums["apart"]
        return np.asarray((limit / np.maximum(_apartness(values), limit)) ** 2)

    def evidence(self, lesson: Lesson) -> Sums:
        losses = lesson.pool_losses
        return super().evidence(lesson) | {"own": np.asarray(losses[0]), "advisers": losses[1:]}

    def advise(self, sums: Sums, n_models: int) -> Floats:
        rounds = sums["rounds"].clip(1e-200)
        lines = [np.full(n_models, 1 / n_models)]
        for memory, excess in enumerate(sums["excess"] / rounds[:, None]):
            lines += [softmax(-rate * excess) for rate in RATES]
            lines += [stacked(sums, memory, ridge) for ridge in RIDGES]
        # In units of the series' own loss in one round, over the longest memory.
        own = max(sums["own"][-1] / rounds[-1], 1e-9)
        prior = [1.0, *([1.0] * len(RATES) + [STACKING_PRIOR] * len(RIDGES)) * len(HALF_LIVES)]
        trust = softmax(np.log(prior) - TRUST * sums["advisers"][-1] / own)
        return np.vstack([trust @ lines, lines])


def _apartness(values: Floats) -> Floats:
    """Each model's distance from the median forecast, over that of the median model."""
    cells = values.reshape(*values.shape[:2], -1)
    distances = np.abs(cells - median_of_present(cells, axis=1)[:, None]).mean(axis=2)
    counts = ~np.isnan(distances) & (present(values).sum(axis=1) >= CROWD)[:, None]
    own, usual = (
        np.where(counts, distances, 0).sum(axis=0),
        median_of_present(distances, 1) @ counts,
    )
    return np.asarray(own / np.where(usual > 1e-9 * own, usual, np.inf))
