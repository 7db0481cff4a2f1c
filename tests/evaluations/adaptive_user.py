"""A user who tunes each challenger by the answers so far. The benchmark runs it too."""

import numpy as np

from stackledger.stacking import Dataset, Options
from stackledger.stacking.challenge import chance_of_gain, level_of
from tests.harness import names

N_MODELS = 20
NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3),
    "with rare large losses": lambda rng, shape: (1 - rng.gamma(0.5, 2, shape)) / np.sqrt(2),
}


def wins_any(rng, n_rows, noise, gain=0.0, level=None, budget=20, wins=3):
    """Each model differs from the champion by noise with mean `gain` and deviation 1, so with no
    gain every challenger is exactly as good as the champion. Challengers blend the models: a
    winner is kept and added to, and a loser's newest model is turned round."""
    champion = -rng.gamma(2, size=n_rows)
    edges = gain + noise(rng, (n_rows, N_MODELS))
    data = Dataset(tuple(names(1)), champion[:, None])
    blend, n_won = np.zeros(N_MODELS), 0
    for question in range(budget):
        blend[question % N_MODELS] = 1
        challenger = champion + edges @ blend / np.abs(blend).sum()
        if chance_of_gain(data, Options(), challenger, champion) < (
            level or level_of(budget, wins)
        ):
            n_won += 1
        else:
            blend[question % N_MODELS] = rng.choice([0, -1 if gain == 0 else 0])
        if n_won == wins:
            break
    return n_won > 0
