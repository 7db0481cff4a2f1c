"""Evidence from order: even coarse rows are telling when a long run of them recurs in sequence."""

import math

import numpy as np

from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.precision import resolution
from stackledger.domain.overlap.screen import cell_keys
from stackledger.domain.overlap.signature import ROUNDING, points_of
from stackledger.stacking.cell_types.predictions import OUTCOME

_CHANCE = 1e-6
_SAMPLE = 64
_LONGEST_PATTERN = 32


def match_run(one: ComparedMatrix, other: ComparedMatrix, names: tuple[str, ...]) -> Links | None:
    """The shorter matrix standing whole and in order inside the longer, as after an append."""
    if one.n_rows > other.n_rows:
        links = match_run(other, one, names)
        return links.flipped() if links else None
    keys, other_keys = cell_keys(one, other, names)
    start, misaligned = divmod(other_keys.tobytes().find(keys.tobytes()), keys.itemsize)
    if start < 0 or misaligned or information(keys) < math.log(other.n_rows / _CHANCE):
        return None
    rows = np.arange(one.n_rows)
    blocks = one.signature.block(names), other.signature.block(names)
    points, other_points = (points_of(block, centred=len(names) > 1) for block in blocks)
    slack = one.signature.slack(blocks[0]) + other.signature.slack(blocks[1])[start + rows]
    if (np.abs(points - other_points[start + rows]).max(axis=1) > slack).any():
        return None
    return Links(rows, rows, start + rows, rows)


def same_outcomes(one: ComparedMatrix, other: ComparedMatrix) -> bool:
    """The same y in the same order: the same units, scored again by refitted models."""
    if not one.is_prediction or one.n_rows != other.n_rows:
        return False
    y = one.signature.columns[OUTCOME]
    if one.layout.outcomes_sha256 != other.layout.outcomes_sha256:
        if not other.has_levels:
            return False
        (other_y,) = other.cached("y", lambda: (other.signature.columns[OUTCOME].copy(),))
        if not np.allclose(y, other_y, rtol=2 * ROUNDING, atol=0):
            return False
    elif other.has_levels:
        other_y = other.signature.columns[OUTCOME]
    else:
        other_y = y
    # Outcomes that vary by little more than rounding would agree with any others.
    if np.abs(y - other_y).mean() > 0.01 * y.std():
        return False
    step = float(np.median(resolution(y[:_SAMPLE], is_log=False)))
    return information(y, float(np.ptp(y)) / step) > -math.log(_CHANCE)


def information(sequence: np.ndarray, possible_values: float = 0.0) -> float:
    """Roughly minus the log chance that another sample repeats it. Runs and cycles tell little."""
    lags = range(1, min(_LONGEST_PATTERN, len(sequence) // 2) + 1)
    changes = [1 + np.count_nonzero(sequence[lag:] != sequence[:-lag]) for lag in lags]
    # A long lag compares few places, so it counts only as an exact cycle.
    changes = [n for lag, n in enumerate(changes, 1) if n == 1 or 4 * lag <= len(sequence)]
    choices = float(len(np.unique(sequence)))
    if choices == len(sequence):
        choices = max(choices, possible_values)
    return float(min(changes, default=len(sequence)) * math.log(choices))
