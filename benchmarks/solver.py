"""The log-score solver against SLSQP, R's loo and mixsqp, and ArviZ, on fresh random input."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.families import FAMILIES, distinct
from benchmarks.peers import run_peer, slsqp
from benchmarks.timing import best_seconds, report
from stackledger.stacking import Stack, mix_log_densities, stack_log_scores
from stackledger.stacking.arrays import Floats

TARGETS = {(3_000, 10): 3, (100_000, 20): 15, (20_000, 200): 50, (1_000_000, 50): 40}
DRAWS = dict(zip(TARGETS, (21, 7, 3, 3), strict=True))
FAMILY_SIZES = ((3_000, 10), (100_000, 20), (20_000, 200))
PEER_SECONDS = 20
# A peer that loses more log score than this has not found the optimum.
RIGHT_ANSWER = 0.01


def main() -> None:
    seed = np.random.SeedSequence().entropy
    generator = np.random.default_rng(seed)
    print(f"seed {seed}")
    given_up: set[str] = set()
    for shape, target in TARGETS.items():
        matrix = _typical(generator, shape)
        work = f"solve {shape[0]:,} x {shape[1]}"
        ours, _ = _against_slsqp(work, matrix, target)
        # NumPy and SciPy each bring a pool of BLAS threads, and on few cores the two fight.
        with threadpool_limits(1):
            tuned = best_seconds(partial(slsqp, matrix, tuned=True), repeats=50, budget=1)
        report(work, ours, "SLSQP, tuned, 1 thread", tuned)
        print(f"    the solve costs {ours / best_seconds(partial(np.exp, matrix)):.1f} exp passes")
        for peer in ("mixsqp", "loo", "stacking"):
            if peer not in given_up and not _against_peer(work, matrix, ours, peer):
                given_up.add(peer)
    print("each family, with one BLAS thread, which is quicker for SLSQP here")
    for shape in FAMILY_SIZES:
        size = f"{shape[0]:,} x {shape[1]}"
        with threadpool_limits(1):
            ratios = {
                name: _against_slsqp(f"{name}, {size}", family(generator, *shape), None)[1]
                for name, family in FAMILIES.items()
            }
        if right := {name: ratio for name, ratio in ratios.items() if ratio is not None}:
            worst = min(right, key=right.__getitem__)
            print(f"    worst at {size} where SLSQP is right: {worst}, {right[worst]:.1f}x")


def _typical(generator: np.random.Generator, shape: tuple[int, int]) -> Floats:
    """SLSQP's time varies severalfold with the draw, so take the draw with the median ratio."""

    def ratio(matrix: Floats) -> float:
        ours = best_seconds(partial(stack_log_scores, matrix), repeats=10, budget=0.2)
        return best_seconds(partial(slsqp, matrix), repeats=10, budget=0.2) / ours

    draws = [distinct(generator, *shape) for _ in range(DRAWS[shape])]
    return sorted(draws, key=ratio)[len(draws) // 2]


def _against_slsqp(work: str, matrix: Floats, target: float | None) -> tuple[float, float | None]:
    """Our seconds, and how many times faster that is, if SLSQP got the right answer."""
    ours = best_seconds(partial(stack_log_scores, matrix), repeats=50, budget=1)
    answers: list[Floats] = []
    theirs = best_seconds(lambda: answers.append(slsqp(matrix)), repeats=50, budget=1)
    report(work, ours, "SLSQP", theirs, target)
    shortfall = _shortfall(matrix, answers[0])
    if shortfall <= RIGHT_ANSWER:
        return ours, theirs / ours
    print(f"    SLSQP falls {shortfall:.3g} short of our objective")
    return ours, None


def _against_peer(work: str, matrix: Floats, ours: float, peer: str) -> bool:
    name = "arviz.compare" if peer == "stacking" else peer
    outcome = run_peer(peer, matrix, PEER_SECONDS)
    if isinstance(outcome, str):
        print(f"{work}: {name}: {outcome}; it is left out of the larger sizes")
        return False
    report(work, ours, f"{name} {outcome.version}", outcome.seconds, 2)
    print(f"    our objective minus theirs: {_shortfall(matrix, outcome.weights):+.2g}")
    return True


def _shortfall(matrix: Floats, weights: Floats) -> float:
    weights = np.nan_to_num(weights).clip(0)
    if not weights.any():
        return np.inf
    models = [str(model) for model in range(len(weights))]
    stack = Stack(dict(zip(models, weights / weights.sum(), strict=True)))
    theirs = mix_log_densities(stack, models, matrix).sum()
    return float(stack_log_scores(matrix).objective - theirs)


if __name__ == "__main__":
    main()
