"""The one way that benchmarks time work and print a ratio."""

import time
from collections.abc import Callable


def best_seconds(work: Callable[[], object], *, repeats: int = 5, budget: float = 10.0) -> float:
    """The fastest of up to `repeats` runs, stopping early once `budget` seconds are used."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    """Print both times, how many times faster we are, and whether that meets the target."""
    ratio = theirs / ours
    verdict = (
        "" if target is None else f"  target {target:g}x {'met' if ratio >= target else 'MISSED'}"
    )
    print(
        f"{work:<52} {ours * 1e3:>10.2f} ms | {peer:<26} {theirs * 1e3:>10.2f} ms | "
        f"{ratio:6.1f}x{verdict}",
        flush=True,
    )


def report_limit(what: str, value: float, limit: float, unit: str) -> None:
    verdict = "met" if value <= limit else "MISSED"
    print(f"{what:<68} {value:>9.2f} {unit:<2} | at most {limit:g}: {verdict}", flush=True)
