"""What a test result amounts to, beside the baselines that were chosen without the test set."""

from collections.abc import Iterable, Sequence
from typing import Literal

Conclusion = Literal["better", "worse", "no_clear_difference"]
BASELINES = ("best", "equal")


def judge(interval: Sequence[float] | None, better: str) -> Conclusion:
    """From the interval of the stack minus a rival."""
    if interval is None or interval[0] <= 0 <= interval[1]:
        return "no_clear_difference"
    return "better" if (interval[0] > 0) == (better == "higher") else "worse"


def overall(against_each: Iterable[Conclusion]) -> Conclusion | None:
    """Better than every baseline, or worse than any. None if there is no baseline."""
    found = set(against_each)
    if len(found) > 1:
        return "worse" if "worse" in found else "no_clear_difference"
    return next(iter(found), None)
