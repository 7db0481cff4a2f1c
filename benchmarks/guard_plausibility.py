"""How often the plausibility check stops an honest test set, and how often a wrong one."""

from collections import Counter, defaultdict
from itertools import combinations
from timeit import repeat

import numpy as np

from stackledger.domain.guard.plausibility import SAMPLED_ROWS, Sample, likely_mistake
from tests.guard import wrong_test_sets as sets

N_HONEST = 2000
N_WRONG = 40


def is_stopped(stacking: Sample, test: Sample) -> bool:
    return likely_mistake(stacking, test) is not None


def share(label: str, outcomes: list[bool], note: str = "") -> None:
    print(f"{label:<40} {sum(outcomes):>5} of {len(outcomes):<6} {note}".rstrip(), flush=True)


def honest_real(pairs: dict[str, tuple[Sample, Sample]]) -> None:
    print("Honest real pairs stopped, in both directions (target: none)")
    both_ways = [ordered for pair in pairs.values() for ordered in (pair, pair[::-1])]
    share("whole", [is_stopped(*pair) for pair in both_ways])
    subsets = [
        is_stopped(sets.with_models(one, columns), sets.with_models(other, columns))
        for one, other in both_ways
        for columns in combinations(range(len(one.models)), 2)
    ]
    share("their two-model subsets", subsets)
    splits = [sets.electric_load(day, n) for day in range(30, 390, 15) for n in (30, None)]
    outcomes = [is_stopped(*ordered) for pair in splits for ordered in (pair, pair[::-1])]
    share("electric_load, split at other dates", outcomes)


def wrong_real(pairs: dict[str, tuple[Sample, Sample]]) -> None:
    print("Wrong real test sets stopped, and the pairs missed (one model: up to 8 in turn)")
    outcomes, missed = defaultdict(list), defaultdict(Counter)
    for case, (stacking, test) in pairs.items():
        for column in range(min(len(test.models), 8)):
            for mistake, wrong in sets.wrong_versions(test, column).items():
                if column == 0 or mistake.endswith("one model"):
                    outcomes[mistake].append(is_stopped(stacking, wrong))
                    missed[mistake][case] += not outcomes[mistake][-1]
    for mistake in sorted(outcomes):
        cases = [case + (f" ({n})" if n > 1 else "") for case, n in missed[mistake].items() if n]
        share(mistake, outcomes[mistake], ", ".join(cases))


def simulated(rng: np.random.Generator) -> None:
    print("Honest simulated pairs stopped, 1 to 3,000 test rows (target: 1 in 1,000)")
    everything = []
    for family in sets.FAMILIES:
        stopped = [is_stopped(*sets.honest_pair(rng, family)) for _ in range(N_HONEST)]
        share(family.__name__.replace("_", " "), stopped)
        everything += stopped
    share("all", everything)

    print("Wrong simulated test sets stopped, 20 to 3,000 rows")
    outcomes = defaultdict(list)
    for family in sets.FAMILIES * N_WRONG:
        stacking, test = sets.honest_pair(rng, family, fewest_rows=20)
        for mistake, wrong in sets.wrong_versions(test, rng.integers(len(test.models))).items():
            outcomes[mistake].append(is_stopped(stacking, wrong))
    for mistake in sorted(outcomes):
        share(mistake, outcomes[mistake])


def cost(rng: np.random.Generator) -> None:
    print("Milliseconds for an honest pair: log densities, predictions")
    for n, m in ((300, 10), (SAMPLED_ROWS, 10), (SAMPLED_ROWS, 2000)):
        pairs = (family(rng, (n, n), m) for family in (sets.classifiers, sets.regression))
        times = [min(repeat(lambda p=p: likely_mistake(*p), number=1, repeat=3)) for p in pairs]
        print(f"{f'{n} x {m}':<40}", *(f"{1000 * seconds:7.1f}" for seconds in times))


def main() -> None:
    if pairs := sets.real_pairs():
        honest_real(pairs)
        wrong_real(pairs)
    seed = int(np.random.default_rng().integers(10**6))
    print(f"Seed {seed}")
    rng = np.random.default_rng(seed)
    simulated(rng)
    cost(rng)


if __name__ == "__main__":
    main()
