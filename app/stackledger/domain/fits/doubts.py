"""Findings where the scores are themselves estimates, and their error could move the weights."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stackledger import stacking
from stackledger.schemas.common import Finding
from stackledger.stacking import Dataset, Recipe
from stackledger.stacking.arrays import Floats
from stackledger.stacking.resampling import stream

# Beyond this, importance sampling is unreliable however many draws there are.
HIGH_PARETO_K = 0.7
NOTABLE_MOVE, MANY_ROWS = 0.05, 0.05
# What a score with a high k may well be too good by.
OPTIMISM = 1.0
REDRAWS = 8


def doubts_about_scores(
    fit: stacking.Fit, data: Dataset, recipe: Recipe, provenance: dict[str, Any]
) -> Iterator[Finding]:
    counts = _high_pareto_k(fit, data, recipe, provenance)
    if counts := {model: counts[model] for model in fit.stack.needed_models if counts.get(model)}:
        worst = sorted(counts, key=lambda model: -fit.weights.get(model, 0))
        named = ", ".join(f"{counts[model]:,} for {model!r}" for model in worst[:3])
        yield Finding(
            code="high-pareto-k",
            message=f"Some of the {data.n_rows:,} scores of {len(counts):,} of the weighted models "
            f"have a Pareto k that is too high ({named}). Such scores are usually too good, and so "
            "is the weight. Score those rows by refitting, or use K-fold cross-validation.",
        )
    if (errors := _by_cell(data, "monte_carlo_error")) is not None and errors.max() > 1e-3:
        noise = (errors * stream(0, draw).normal(size=errors.shape) for draw in range(REDRAWS))
        moves = np.sqrt(np.mean([_moves(fit, data, recipe, each) ** 2 for each in noise], axis=0))
        if moves.max() >= NOTABLE_MOVE:
            yield Finding(
                code="monte-carlo-error",
                message=f"Other draws would move the weight of {data.models[moves.argmax()]!r} by "
                f"about {moves.max():.2f}: the scores' Monte Carlo errors are up to "
                f"{errors.max():.2f}. Four times the draws halve them.",
            )


def _high_pareto_k(
    fit: stacking.Fit, data: Dataset, recipe: Recipe, provenance: dict[str, Any]
) -> dict[str, int]:
    """By model. Where each k is known, a few that cannot matter are passed over."""
    if (k := _by_cell(data, "pareto_k")) is None:
        stated = provenance.get("pareto_k")
        return (
            {m: _count_high(each) for m, each in stated.items()} if isinstance(stated, dict) else {}
        )
    is_high = k > HIGH_PARETO_K
    if not is_high.any() or (
        is_high.mean(axis=0).max() < MANY_ROWS
        and np.abs(_moves(fit, data, recipe, np.where(is_high, -OPTIMISM, 0.0))).max()
        < NOTABLE_MOVE
    ):
        return {}
    return dict(zip(data.models, is_high.sum(axis=0).tolist(), strict=True))


def _count_high(stated: Any) -> int:
    """From the ArviZ adapter's summary, or from a list of k. Provenance may hold anything."""
    if isinstance(stated, dict):
        return count if type(count := stated.get("n_above")) is int else 0
    ks = stated if isinstance(stated, list) else []
    return sum(k == "Infinity" or (type(k) in (int, float) and k > HIGH_PARETO_K) for k in ks)


def _by_cell(data: Dataset, family: str) -> Floats | None:
    if not (by_model := data.family(family)):
        return None
    return np.asarray(
        np.nan_to_num([by_model.get(model, np.zeros(data.n_rows)) for model in data.models])
    ).T


def _moves(fit: stacking.Fit, data: Dataset, recipe: Recipe, change: Floats) -> Floats:
    refit = stacking.fit(replace(data, values=data.values + change), recipe.pooled()).weights
    return np.array([refit.get(model, 0) - fit.weights.get(model, 0) for model in data.models])
