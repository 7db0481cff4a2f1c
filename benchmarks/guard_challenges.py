"""How often a user who adapts 20 challengers to the answers wins, without a true gain and with."""

import numpy as np

from benchmarks.timing import report_limit
from tests.evaluations.adaptive_user import NOISES, wins_any, wins_at_once

N_TRIALS = 2000
SIZES = (30, 200, 2000)


def main() -> None:
    seed = int(np.random.default_rng().integers(10**6))
    rng = np.random.default_rng(seed)
    print(f"Trials of {N_TRIALS:,} with any win, and no true gain (budget 20, wins 3; seed {seed})")
    for name, noise in NOISES.items():
        for n_units in SIZES:
            share = np.mean([wins_any(rng, n_units, noise) for _ in range(N_TRIALS)])
            report_limit(f"{n_units:,} units, {name}", 100 * share, 5, "%")
    naive = np.mean([wins_any(rng, 200, NOISES["normal"], 0.05) for _ in range(N_TRIALS)])
    print(f"With each question at the 5% level instead: {naive:.0%}")

    print("Power of one challenge, by its true gain in standard errors")
    for n_units in SIZES:
        shares = (
            f"{gain}: {np.mean([wins_at_once(rng, n_units, gain) for _ in range(N_TRIALS)]):.0%}"
            for gain in (3, 4, 5, 6)
        )
        print(f"{n_units:>5,} units ", *shares, sep="  ")


if __name__ == "__main__":
    main()
