"""Sets of 64-bit keys. Hashes stay in memory and are never stored, so they are free to change."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stackledger.stacking.arrays import Indices

Keys = NDArray[np.uint64]

# Added before values are floored into cells, to keep round numbers away from the borders.
GRID_SHIFT = np.float32(0.381966)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def hash_rows(columns: Iterable[Keys], n_rows: int) -> Keys:
    keys = np.zeros(n_rows, dtype=np.uint64)
    for column in columns:
        keys ^= column
        keys ^= keys >> _HALF
        keys *= _MULTIPLIER
    return keys


class KeySet:
    """A table on the keys' top bits turns most strangers away before the exact search."""

    def __init__(self, keys: Keys) -> None:
        bits = min(len(keys).bit_length() + 4, 26)
        self._shift = np.uint64(64 - bits)
        self._sorted = np.sort(keys)
        self._seen = np.zeros(2**bits, dtype=bool)
        self._seen[self._slots(self._sorted)] = True

    def _slots(self, keys: Keys) -> NDArray[np.int64]:
        slots: NDArray[np.int64] = (keys >> self._shift).view(np.int64)
        return slots

    def members(self, keys: Keys) -> Indices:
        """The positions of those keys that are in the set."""
        likely = np.flatnonzero(self._seen.take(self._slots(keys)))
        likely = likely[np.argsort(keys[likely])]  # A search in order stays in the cache.
        nearest = self._sorted.take(np.searchsorted(self._sorted, keys[likely]), mode="clip")
        found: Indices = np.sort(likely[nearest == keys[likely]])
        return found


def shared_rows(keys: Keys, key_set: KeySet, other_keys: Keys) -> tuple[Indices, Indices] | None:
    """The rows on each side whose key is on both. `key_set` holds `keys`."""
    other_rows = key_set.members(other_keys)
    if not len(other_rows):
        return None
    return KeySet(other_keys[other_rows]).members(keys), other_rows
