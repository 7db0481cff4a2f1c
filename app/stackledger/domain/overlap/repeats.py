"""Rows that a matrix repeats. They may be the nature of coarse data, or copies of precise rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, gammaln

from stackledger.domain.overlap.hashing import hash_rows
from stackledger.stacking.arrays import Floats, Indices

# Asked on top of the evidence that distinct rows need anyway.
_CHANCE = 1e-4


@dataclass(frozen=True)
class Repeats:
    first_rows: Indices
    kind_of_row: Indices
    counts: Indices

    @classmethod
    def of(cls, block: Floats) -> "Repeats":
        keys = hash_rows((column.view(np.uint64) for column in block.T + 0.0), len(block))
        return cls(*np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:])

    @property
    def n_pairs(self) -> int:
        return int((self.counts * (self.counts - 1)).sum()) // 2


def too_many_shared(one: Repeats, other: Repeats, n_shared: int) -> bool:
    """Whether so many distinct rows in common are more than the repeats can account for."""
    a, b = len(one.kind_of_row), len(other.kind_of_row)
    share_across = 2 * a * b / ((a + b) * (a + b - 1))
    n_pairs = n_shared + one.n_pairs + other.n_pairs
    chances = [float(bdtrc(n_shared - 1, n_pairs, share_across))]
    for plain, repeating in ((one, other), (other, one)):
        if not plain.n_pairs:
            chances.append(_chance_if_coarse(len(plain.counts), len(repeating.counts), n_shared))
    return bool(min(chances) < _CHANCE)


def _chance_if_coarse(n_plain: int, n_others: int, n_shared: int) -> float:
    """Few possible rows would repeat within the plain matrix, and many would seldom be shared.

    This is the chance of neither, for the number of possible rows that makes it largest.
    """
    possible = (n_plain + n_others - n_shared) * np.geomspace(1, 10 * n_plain, 200)
    log_orders = gammaln(possible + 1) - gammaln(possible - n_plain + 1)
    no_repeat = np.exp(log_orders - n_plain * np.log(possible))
    return float((no_repeat * bdtrc(n_shared - 1, n_others, n_plain / possible)).max())
