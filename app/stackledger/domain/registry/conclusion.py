"""One conclusion from the evaluations of a fit on separate units."""

import math
from collections import Counter
from collections.abc import Sequence

import scipy

from stackledger.schemas.conclusions import BASELINES, Conclusion, judge, overall
from stackledger.schemas.evaluations import BatchScore, Evaluation
from stackledger.stacking.periods import Spread
from stackledger.stacking.verdict import IMPOSSIBLE, NO_BASELINE, lead


def pooled_conclusion(
    counted: Sequence[tuple[Evaluation, BatchScore]],
) -> tuple[Conclusion | None, str]:
    """And a sentence. An evaluation that repeats some of another's units is left out."""
    n_batches = Counter(evaluation.id for evaluation, _ in counted)
    whole = list({e.id: e for e, _ in counted if n_batches[e.id] == len(e.batches)}.values())
    if any(evaluation.impossible_rows for evaluation, _ in counted):
        return "worse", f"{IMPOSSIBLE}."
    judged = {kind: each for kind in BASELINES if (each := _against(kind, whole))}
    if not judged:
        return None, f"{NO_BASELINE}."
    said = lead(judged, whole[0].best_model)
    if len(whole) < len(n_batches):
        said += f", on {sum(evaluation.n_rows for evaluation in whole):,} of the rows"
    return overall(judged.values()), f"{said}."


def _against(kind: str, evaluations: Sequence[Evaluation]) -> Conclusion | None:
    """Sums over separate units add up, and so do their variances."""
    parts = [c.capped or c for each in evaluations for c in each.comparisons if c.kind == kind]
    if not parts or len(parts) < len(evaluations):
        return None
    errors = [part.standard_error for part in parts if part.standard_error is not None]
    if len(errors) < len(parts):
        return "no_clear_difference"
    total = sum(part.difference or 0.0 for part in parts)
    # Each interval tells its own degrees of freedom, which are few where a model skipped most rows.
    freedom = sum(
        scipy.special.stdtridf(0.975, (part.interval[1] - part.interval[0]) / 2 / error)
        for part, error in zip(parts, errors, strict=True)
        if part.interval and error
    )
    margin = Spread(math.hypot(*errors), max(1.0, float(freedom))).margin()
    return judge((total - margin, total + margin), evaluations[0].better)
