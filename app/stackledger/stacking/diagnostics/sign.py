"""Signs that the cells are not log densities at all, but losses or probabilities.

Positive log densities are right only for outcomes in small units, so their shape has to vouch for
them. A log density has its long tail below: a surprising outcome or a poor model falls far, and
nothing rises far. A loss is its mirror image.
"""

import math
from typing import Literal

import numpy as np

from stackledger.stacking.arrays import Floats, evenly_spread, median_of_present
from stackledger.stacking.dataset import Dataset

Likeness = Literal["probabilities", "losses", "unclear"]

SAMPLED_ROWS = 1000
FEWEST_PROBABILITIES = 8
FEWEST_ROWS = 8
# Shares of the cells that are not negative.
NEARLY_ALL, MANY = 0.95, 0.25
# How far a tail leans upward, in standard errors.
SLIGHT, CLEAR, STRONG = 1.5, 2.5, 4.0
# As L-skewness. That of a squared normal error is 0.46, and record counts seldom reach this.
LONG_TAIL = 0.35


def likeness(data: Dataset) -> Likeness | None:
    """What the cells look like, if not log densities."""
    if not data.cell_type.is_log:
        return None
    rows = evenly_spread(data.n_counted_rows, SAMPLED_ROWS)
    rows = rows if data.row_weights is None else np.flatnonzero(data.row_weights)[rows]
    cells = data.values[rows]
    if data.present is not None:
        cells = np.where(data.present[rows], cells, median_of_present(cells, axis=1)[:, None])
    share = float((cells >= 0).mean())
    if share < MANY or cells.max() <= 0 or np.isinf(cells).any():
        return None
    if are_probabilities(cells):
        return "probabilities"
    if data.record_counts is not None:
        cells = cells / np.maximum(data.record_counts[rows], 1)[:, None]
    sums_records = data.row_noun == "subject" and data.record_counts is None
    lean, other = _leans(cells, sums_records)
    if lean >= (SLIGHT if share >= NEARLY_ALL else STRONG):
        return "losses"
    return "unclear" if share >= NEARLY_ALL and (lean > -CLEAR or other >= CLEAR) else None


def are_probabilities(cells: Floats) -> bool:
    is_enough = cells.size >= FEWEST_PROBABILITIES and len(cells) >= FEWEST_PROBABILITIES / 2
    return bool(is_enough and cells.min() >= 0 and 0 < cells.max() <= 1)


def _leans(cells: Floats, sums_records: bool) -> tuple[float, float]:
    """The evidence that counts, and that which it overrules.

    A subject's sum grows with its records, which gives the rows a tail of their own.
    """
    if len(cells) < FEWEST_ROWS:
        return 0.0, 0.0
    levels = np.median(cells, axis=1)
    skewness = _l_skewness(levels)
    # Its standard error in a normal sample, and what unequal precision adds however many rows.
    of_rows = skewness / math.hypot(0.43 / math.sqrt(len(cells)), 0.04)
    # Positive where one model stands far above the others, and negative where one falls below.
    lopsided = cells.max(axis=1) + cells.min(axis=1) - 2 * levels
    spread = lopsided.std() if cells.shape[1] > 2 else 0.0
    of_models = float(lopsided.mean() * math.sqrt(len(cells)) / spread) if spread else 0.0
    trusts_rows = not sums_records or abs(skewness) >= LONG_TAIL
    first, second = (of_rows, of_models) if trusts_rows else (of_models, of_rows)
    if abs(first) >= CLEAR:
        return first, second
    return (first + second) / (math.sqrt(2) if spread else 1), 0.0


def _l_skewness(values: Floats) -> float:
    ordered = np.sort(values) - np.median(values)
    place = (np.arange(len(values)) + 0.5) / len(values)
    scale = float(ordered @ (2 * place - 1))
    return float(ordered @ (6 * place * (place - 1) + 1)) / scale if scale else 0.0
