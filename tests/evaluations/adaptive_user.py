"""A user who tunes each challenger by the answers so far. The benchmark runs it too."""

import numpy as np

from stackledger.stacking import Dataset
from stackledger.stacking.challenge import chance_of_gain, level_of
from stackledger.stacking.scoring_rules.log_score import LogScore

NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3),
    "with rare large losses": lambda rng, shape: (1 - rng.gamma(0.5, 2, shape)) / np.sqrt(2),
}


BUDGET, WINS = 20, 3
LEVEL = level_of(BUDGET, WINS)


def wins(gains, level=LEVEL):
    champion = np.full(len(gains), -1.0)
    data = Dataset(("champion",), champion[:, None])
    return chance_of_gain(data, LogScore(), champion + gains, champion) < level


def wins_any(rng, n_units, noise, level=LEVEL):
    """Each model differs from the champion by noise of mean 0, so every blend of them is exactly
    as good as the champion. A change that loses is turned round in the next blend, which is how
    an ordinary holdout is overfitted."""
    edges, blend = noise(rng, (n_units, BUDGET)), np.zeros(BUDGET)
    for question in range(BUDGET):
        blend[question] = 1
        if wins(edges @ blend / (question + 1), level):
            return True
        blend[question] = rng.choice([0, -1])
    return False


def wins_at_once(rng, n_units, standard_errors):
    return wins(rng.normal(standard_errors / np.sqrt(n_units), 1, n_units))
