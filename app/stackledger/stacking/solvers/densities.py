"""Densities relative to each row's largest, and the passes that a solver makes over them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.parallel import (
    BLOCK_CELLS,
    gram,
    parallel_map,
    row_blocks,
    sum_over_blocks,
)

# exp() is many times slower on -inf and where it underflows. At the optimum a row's relative
# mixture density is at least the row's share of the weight, so e^-200 is zero to every sum, and
# its inverse square is still finite.
LOG_FLOOR = -200.0
SMALL_PRODUCT = 10**6


@dataclass(frozen=True, eq=False)
class Densities:
    """`relative[m, i]` is exp(log_density[i, m] - row_maxima[i]): one contiguous line per model."""

    relative: Floats
    row_maxima: Floats

    @classmethod
    def from_logs(
        cls,
        log_density: Floats,
        row_weights: Floats | None,
        describe_row: Callable[[int], str],
        rows: Indices | None = None,
    ) -> "Densities":
        """The one exp pass of a solve, over all rows or those in `rows`."""
        logs = log_density.T
        n_models, n_rows = len(logs), len(log_density if rows is None else rows)
        relative, maxima = np.empty((n_models, n_rows)), np.empty(n_rows)

        def fill(block: slice) -> None:
            source = logs[:, block] if rows is None else logs[:, rows[block]]
            if source.strides[1] != source.itemsize:
                source = np.ascontiguousarray(source)
            top = np.maximum.reduce(source, axis=0, out=maxima[block])
            if not np.isfinite(top).all():
                numbers = np.arange(block.start, block.stop) if rows is None else rows[block]
                _excuse_weightless_rows(top, numbers, row_weights, describe_row)
            with np.errstate(over="ignore"):
                shifted = source - top
            if shifted.min() < LOG_FLOOR:
                shifted.clip(LOG_FLOOR, 0.0, out=shifted)
            np.exp(shifted, out=relative[:, block])

        parallel_map(fill, row_blocks(n_rows, n_models))
        return cls(relative, maxima)


def _excuse_weightless_rows(
    maxima: Floats, rows: Indices, row_weights: Floats | None, describe_row: Callable[[int], str]
) -> None:
    if (invalid := np.isnan(maxima) | (maxima == np.inf)).any():
        raise InvalidInputError(
            f"There is a NaN or +inf in {describe_row(int(rows[invalid.argmax()]))}. "
            "A log density must be a number or -inf."
        )
    impossible = maxima == -np.inf
    counted = impossible if row_weights is None else impossible & (row_weights[rows] > 0)
    if counted.any():
        raise impossible_row(describe_row(int(rows[counted.argmax()])))
    maxima[impossible] = 0.0


def impossible_row(row: str) -> InvalidInputError:
    return InvalidInputError(
        f"Every model of this fit gives zero density to {row}, so all weights score -inf. "
        "Include a model under which it is possible, or remove the row."
    )


def mixture_and_gradient(
    relative: Floats, shares: Floats, weights: Floats, chosen: Indices | None = None
) -> tuple[Floats, Floats]:
    """q[i], and sum_i shares[i] p[i,m] / q[i], reading each block from memory once.

    Given `chosen` models, which must include all that have weight, no others are read.
    """
    if relative.size <= BLOCK_CELLS and chosen is None:
        mixture = weights.dot(relative)
        return mixture, relative.dot(shares / mixture)
    mixture, used = np.empty(len(shares)), weights if chosen is None else weights[chosen]

    def sweep(block: slice) -> Floats:
        cells = relative[:, block] if chosen is None else relative[chosen, block]
        pull = shares[block] / np.matmul(used, cells, out=mixture[block])
        # `dot` releases the GIL, but would copy a block that is not contiguous.
        gradient: Floats = cells @ pull if chosen is None else cells.dot(pull)
        return gradient

    return mixture, sum_over_blocks(sweep, len(shares), len(used))


def scaled_gram(lines: Floats, chosen: Indices, row_scales: Floats) -> Floats:
    """X'X, where X holds the chosen models' values times a scale for each row."""
    if len(chosen) == len(lines) and len(lines) * lines.size <= SMALL_PRODUCT:
        # BLAS has kernels for small general products, but not for small symmetric ones.
        return np.asarray((lines * row_scales**2).dot(lines.T))

    def product(block: slice) -> Floats:
        if len(chosen) == len(lines):
            return gram(lines[:, block] * row_scales[block])
        scaled = lines[chosen, block]
        scaled *= row_scales[block]
        return gram(scaled)

    return sum_over_blocks(product, len(row_scales), len(chosen))
