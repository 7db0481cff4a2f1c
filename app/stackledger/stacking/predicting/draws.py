"""A mixture whose models are given as draws: one line per draw, one column per point."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveInt

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Seed
from stackledger.stacking.arrays import Floats, Indices, as_floats
from stackledger.stacking.combiners.linear import Stack, weighted_columns
from stackledger.stacking.options import OptionSet
from stackledger.stacking.parallel import BLOCK_CELLS, spans
from stackledger.stacking.predicting.columns import require_groups_as_fitted, require_mixture
from stackledger.stacking.predicting.normal_mixture import checked_probabilities

MOST_BLENDED_CELLS = 50_000_000


class Blend(NamedTuple):
    draws: Floats
    sources: list[str]
    counts: dict[str, int]


class _Counts(OptionSet):
    count: PositiveInt
    seed: Seed


def blend_draws(
    stack: Stack, draws: Mapping[str, ArrayLike], count: int, seed: int, group: str | None = None
) -> Blend:
    """Exactly `count` draws in random order, each a whole line of one model.

    A draw is used again only once its model has no unused one left.
    """
    models, weights, pools = _pools(stack, draws, group)
    _Counts.of({"count": count, "seed": seed})
    if count > (most := MOST_BLENDED_CELLS // pools[0].shape[1]):
        raise InvalidInputError(f"`count` can be at most {most:,} with this many points.")
    generator = np.random.default_rng(seed)
    shares = _largest_remainder(weights, count)
    chosen = [
        pool[np.resize(generator.permutation(len(pool)), share)]
        for pool, share in zip(pools, shares, strict=True)
    ]
    order = generator.permutation(count)
    sources = np.repeat(np.arange(len(models)), shares)[order]
    counts = dict.fromkeys(stack.weights, 0) | dict(zip(models, shares.tolist(), strict=True))
    return Blend(np.concatenate(chosen)[order], [models[source] for source in sources], counts)


def draw_quantiles(
    stack: Stack, draws: Mapping[str, ArrayLike], probabilities: ArrayLike, group: str | None = None
) -> Floats:
    """Points by probabilities: the least draw at which the mixture's CDF reaches each."""
    levels = checked_probabilities(probabilities)
    _, weights, pools = _pools(stack, draws, group)
    sizes = [len(pool) for pool in pools]
    mass = np.repeat(weights / weights.sum() / sizes, sizes)
    quantiles = np.empty((pools[0].shape[1], len(levels)))
    for points in spans(len(quantiles), BLOCK_CELLS // len(mass)):
        pooled = np.hstack([pool[:, points].T for pool in pools])
        order = pooled.argsort(axis=1)
        cumulative, lines = mass[order].cumsum(axis=1), np.arange(len(pooled))
        for index, level in enumerate(levels):
            # The allowance keeps rounding in the running sum from passing over an exact hit.
            rank = (cumulative[:, :-1] < level * (1 - 1e-11)).sum(axis=1)
            quantiles[points, index] = pooled[lines, order[lines, rank]]
    return quantiles


def draw_probability(
    stack: Stack, draws: Mapping[str, ArrayLike], low: float, high: float, group: str | None = None
) -> Floats:
    """For each point, that of the range with both of its ends."""
    _, weights, pools = _pools(stack, draws, group)
    inside = np.array([((pool >= low) & (pool <= high)).mean(axis=0) for pool in pools])
    return np.asarray(weights / weights.sum() @ inside)


def _largest_remainder(weights: Floats, count: int) -> Indices:
    exact = weights / weights.sum() * count
    shares: Indices = exact.astype(np.intp)
    shares[np.argsort(shares - exact, kind="stable")[: count - shares.sum()]] += 1
    return shares


def _pools(
    stack: Stack, draws: Mapping[str, ArrayLike], group: str | None
) -> tuple[list[str], Floats, list[Floats]]:
    """The models that have weight, those weights, and their draws."""
    require_mixture(stack)
    require_groups_as_fitted(stack, group is not None)
    given = list(draws)
    # In order of name, so that a seed gives one blend however the weights were stored.
    columns, weights = weighted_columns(
        dict(sorted(stack.levels.get(group or "", stack.weights).items())), given
    )
    models = [given[column] for column in columns]
    pools = [as_floats(draws[model], f"The draws of {model!r}") for model in models]
    pools = [pool[:, None] if pool.ndim == 1 else pool for pool in pools]
    for model, pool in zip(models, pools, strict=True):
        if pool.ndim != 2 or not pool.size or not np.isfinite(pool).all():
            raise InvalidInputError(
                f"Model {model!r} has weight, so it needs finite draws: one list of points each."
            )
        if pool.shape[1] != pools[0].shape[1]:
            raise InvalidInputError(
                f"A draw of {model!r} has {pool.shape[1]} points, and one of {models[0]!r} has "
                f"{pools[0].shape[1]}. Draw the same points from every model."
            )
    return models, weights, pools
