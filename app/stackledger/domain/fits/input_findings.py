"""Findings about what a fit was given, which the numbers in its matrix cannot show."""

from collections.abc import Iterator
from typing import Any

from stackledger.domain.matrices.levels import merged_spellings
from stackledger.schemas.common import Finding
from stackledger.stacking import Combiner, Dataset
from stackledger.wording import listing

# Beyond this, importance sampling is unreliable however many draws there are.
HIGH_PARETO_K = 0.7


def input_findings(
    combiner: Combiner, data: Dataset, provenance: dict[str, Any]
) -> Iterator[Finding]:
    by_model = provenance.get("pareto_k")
    counts = {
        model: count
        for model in (combiner.needed_models if isinstance(by_model, dict) else ())
        if (count := _count_high(provenance["pareto_k"].get(model)))
    }
    if counts:
        worst = sorted(counts, key=lambda model: -combiner.weights.get(model, 0))
        named = ", ".join(f"{counts[model]:,} for {model!r}" for model in worst[:3])
        yield Finding(
            code="high-pareto-k",
            message=f"Some of the {data.n_rows:,} scores of {len(counts):,} of the weighted models "
            f"have a Pareto k that is too high ({named}). Such scores are usually too good, and so "
            "is the weight. Score those rows by refitting, or use K-fold cross-validation.",
        )
    if (by := combiner.needed_attribute) and (merged := merged_spellings(data.attributes[by])):
        yield Finding(
            code="levels-merged",
            message=f"The labels {listing(merged[0])} of {by!r} are taken for one level"
            f"{', and others likewise' * (len(merged) > 1)}. If they differ, rename them.",
        )


def _count_high(stated: Any) -> int:
    """From the ArviZ adapter's summary, or from a list of k. Provenance may hold anything."""
    if isinstance(stated, dict):
        return count if type(count := stated.get("n_above")) is int else 0
    ks = stated if isinstance(stated, list) else []
    return sum(k == "Infinity" or (type(k) in (int, float) and k > HIGH_PARETO_K) for k in ks)
