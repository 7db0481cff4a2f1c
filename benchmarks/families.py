"""Families of random input. Each takes a generator and a shape."""

from collections.abc import Callable

import numpy as np

from stackledger.stacking.arrays import Floats

Family = Callable[[np.random.Generator, int, int], Floats]


def _normal_scores(y: Floats, means: Floats, deviations: Floats) -> Floats:
    """Column-major, as the service stores a matrix."""
    scores = (y - means[:, None]) / deviations[:, None]
    scores *= scores
    scores *= -0.5
    scores -= np.log(deviations[:, None] * np.sqrt(2 * np.pi))
    return scores.T


def distinct(generator: np.random.Generator, n_rows: int, n_models: int) -> Floats:
    """Normal models of a skewed outcome, none of them right."""
    y = generator.normal(size=n_rows) + generator.exponential(size=n_rows) - 1
    return _normal_scores(y, generator.normal(0, 1, n_models), generator.uniform(0.6, 2, n_models))


def row_major(generator: np.random.Generator, n_rows: int, n_models: int) -> Floats:
    return np.ascontiguousarray(distinct(generator, n_rows, n_models))


def near_duplicates(generator: np.random.Generator, n_rows: int, n_models: int) -> Floats:
    originals = distinct(generator, n_rows, max(2, n_models // 4))
    scores = generator.normal(0, 1e-4, (n_models, n_rows))
    scores += originals.T[np.arange(n_models) % originals.shape[1]]
    return scores.T


def all_active(generator: np.random.Generator, n_rows: int, n_models: int) -> Floats:
    """Each model is the best on its own share of the rows."""
    scores = generator.normal(-3, 1, (n_models, n_rows))
    scores[generator.integers(n_models, size=n_rows), np.arange(n_rows)] += 3
    return scores.T


def heavy_tails(generator: np.random.Generator, n_rows: int, n_models: int) -> Floats:
    y = generator.standard_t(2, n_rows)
    return _normal_scores(y, generator.normal(0, 1, n_models), np.geomspace(0.5, 30, n_models))


def many_zeros(generator: np.random.Generator, n_rows: int, n_models: int) -> Floats:
    scores = distinct(generator, n_rows, n_models)
    ruled_out = generator.random((n_models, n_rows)) < 0.4
    ruled_out[generator.integers(n_models, size=n_rows), np.arange(n_rows)] = False
    scores.T[ruled_out] = -np.inf
    return scores


def subject_scale(generator: np.random.Generator, n_rows: int, n_models: int) -> Floats:
    """Joint densities of whole profiles: far from 1, and far apart."""
    scores = generator.normal(0, 5, (n_models, n_rows))
    scores += generator.normal(0, 3, (n_models, 1))
    scores += generator.normal(-80, 30, n_rows)
    return scores.T


FAMILIES: dict[str, Family] = {
    "distinct": distinct,
    "row-major": row_major,
    "near-duplicates": near_duplicates,
    "all active": all_active,
    "heavy tails": heavy_tails,
    "many -inf": many_zeros,
    "subject scale": subject_scale,
}


def predictions(
    generator: np.random.Generator, n_rows: int, n_models: int
) -> tuple[Floats, Floats]:
    """Correlated predictions of unequal quality, and their outcomes."""
    truth = generator.normal(10, 3, n_rows)
    lines = generator.normal(size=(n_models, n_rows))
    lines *= generator.uniform(0.5, 3, (n_models, 1))
    lines += generator.uniform(0.2, 1, (n_models, 1)) * generator.normal(size=n_rows)
    lines += truth
    return lines.T, truth + generator.standard_t(5, n_rows)
