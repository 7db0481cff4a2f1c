"""Pairing up the columns of two matrices of equal length, whatever they are called.

The difference of two columns keeps its mean and spread when rows are shuffled or shifted, so two
pairs of columns that agree in both are worth comparing row by row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.signature import FLOOR, ROUNDING, Signature
from stackledger.stacking.arrays import Floats

_MAX_COLUMNS = 64
_MAX_TRIES = 6
_BLOCK_ROWS = 4096


class _Moments(NamedTuple):
    """Of column i minus column j. A last column of zeros makes levels differences too."""

    names: list[str]
    mean: Floats
    spread: Floats
    tolerance: Floats


def alignments(one: ComparedMatrix, other: ComparedMatrix) -> Iterator[list[tuple[str, str]]]:
    here = one.cached("moments", lambda: _moments(one.signature))
    there = other.cached("moments", lambda: _moments(other.signature))
    i, j = one.for_this_search("column pairs", lambda: np.triu_indices(len(here.mean), 1))
    loosest = here.tolerance[i, j, None] + there.tolerance.max()
    near = np.abs(here.spread[i, j, None] - there.spread.ravel()) <= loosest
    seeds, other_seeds = np.nonzero(near)
    i, j = i[seeds], j[seeds]
    k, m = np.divmod(other_seeds, len(there.mean))
    keep = _agree(here, (i, j), there, (k, m)) & (k != m)
    # Columns that differ most first: two duplicates would agree with any other two.
    order = np.argsort(-(here.spread[i, j] + np.abs(here.mean[i, j]))[keep], kind="stable")
    tried: list[list[tuple[str, str]]] = []
    for seed in np.flatnonzero(keep)[order][:_MAX_TRIES]:
        columns = _extend(here, int(i[seed]), there, int(k[seed]))
        if columns and columns not in tried:
            tried.append(columns)
            yield columns


def _agree(
    here: _Moments,
    at: tuple[np.ndarray, ...],
    there: _Moments,
    other_at: tuple[np.ndarray, ...],
) -> np.ndarray:
    tolerance = here.tolerance[at] + there.tolerance[other_at]
    agree: np.ndarray = (np.abs(here.mean[at] - there.mean[other_at]) <= tolerance) & (
        np.abs(here.spread[at] - there.spread[other_at]) <= tolerance
    )
    return agree


def _extend(here: _Moments, i: int, there: _Moments, k: int) -> list[tuple[str, str]]:
    """All the columns that stand to column i here as some column stands to column k there."""
    columns, other_columns = np.arange(len(here.names)), np.arange(len(there.names))
    agree = _agree(here, (np.array(i), columns[:, None]), there, (np.array(k), other_columns))
    pairs: dict[int, int] = {}
    for column, other_column in np.argwhere(agree).tolist():
        if column not in pairs and other_column not in pairs.values():
            pairs[column] = other_column
    return [(here.names[column], there.names[other]) for column, other in pairs.items()]


def _moments(signature: Signature) -> _Moments:
    names = list(signature.columns)
    if len(names) > _MAX_COLUMNS:
        # The best columns, which a copy picks alike whatever their names and order.
        names.sort(key=lambda name: -np.maximum(signature.block([name]), -1e3).sum())
        del names[_MAX_COLUMNS:]
    width = len(names) + 1
    count, total, square, product = np.zeros((4, width, width))
    for start in range(0, signature.n_rows, _BLOCK_ROWS):
        part = signature.block(names, slice(start, start + _BLOCK_ROWS))
        block = np.zeros((len(part), width), order="F")
        block[:, :-1] = part
        if part.min() > FLOOR:
            gram = block.T @ block
            count += len(block)
            total += block.sum(axis=0)[:, None]
            square += gram.diagonal()[:, None]
        else:
            # Each pair of columns is summed over the rows where both are finite.
            finite = (block > FLOOR).astype(np.float64)
            block[finite == 0] = 0.0
            gram = block.T @ block
            count += finite.T @ finite
            total += block.T @ finite
            square += (block * block).T @ finite
        product += gram
    count = np.maximum(count, 1)
    mean = (total - total.T) / count
    variance = (square + square.T - 2 * product) / count - mean**2
    size = np.sqrt(square / count) + signature.is_log
    error = ROUNDING * (size + size.T)
    if signature.known_slack is not None:
        error = np.maximum(error, np.sqrt(np.mean(signature.known_slack**2)))
    # Rounding errors partly cancel in a mean.
    tolerance = error * min(1.0, 0.02 + 10 / np.sqrt(signature.n_rows))
    return _Moments(names, mean, np.sqrt(np.maximum(variance, 0)), tolerance)
