"""The same rows after a model was rescored, or given an offset, under its old name."""

from itertools import combinations

import numpy as np

from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.hashing import Keys, KeySet, hash_rows

_WITNESSES = 64
_MOSTLY = 0.8

Pairs = tuple[tuple[str, str], ...]


def unchanged_columns(one: ComparedMatrix, other: ComparedMatrix, shared: list[str]) -> list[str]:
    """The columns that agree, on rows where some two columns are equal as float32."""
    if len(shared) < 3 or not (one.has_levels and other.has_levels):
        return []
    # Whichever one column changed, one of these pairs is without it.
    pairs = tuple(combinations(shared, 2))
    if len(shared) > 3:
        pairs = ((shared[0], shared[1]), (shared[-2], shared[-1]))
    keys, other_keys = _keys(one, pairs), _keys(other, pairs)
    hits = one.for_this_search(("pair set", pairs), lambda: KeySet(keys)).members(other_keys)
    if not len(hits):
        return []
    hits = hits[:: len(hits) // _WITNESSES + 1]
    order = one.for_this_search(("pair order", pairs), lambda: np.argsort(keys))
    partners = order[np.searchsorted(keys, other_keys[hits], sorter=order)]
    here = one.signature.block(shared, partners % one.n_rows)
    there = other.signature.block(shared, hits % other.n_rows)
    agree = np.isclose(here, there, rtol=1e-5, atol=1e-5 * one.signature.is_log).mean(axis=0)
    return [name for name, share in zip(shared, agree, strict=True) if share >= _MOSTLY]


def _keys(matrix: ComparedMatrix, pairs: Pairs) -> Keys:
    """A key for each row, pair after pair."""

    def compute() -> tuple[Keys]:
        keys = []
        for salt, pair in enumerate(pairs):
            with np.errstate(over="ignore"):
                lines = matrix.signature.block(pair).T.astype(np.float32) + np.float32(0)
            bits = lines.view(np.uint32)
            keys.append(hash_rows([bits[0] + np.uint32(salt), bits[1]], bits.shape[1]))
        return (np.concatenate(keys),)

    return matrix.cached(("pairs", pairs), compute)[0]
