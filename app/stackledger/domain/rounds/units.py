"""The unit of a series is a subject at a target. Rounds and outcomes meet by its key."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stackledger.domain.matrices.times import in_order
from stackledger.domain.rounds.packing import Arrays, from_json_array, json_array
from stackledger.readers import without_case
from stackledger.stacking.arrays import Indices, Mask

Keys = NDArray[np.int64]
Span = tuple[int, int]


def time_keys(times: pl.Series) -> Keys:
    """Integers in the order of stored times: the ledger hashes no floats."""
    bits = (in_order(times) + 0.0).view(np.int64)
    return np.where(bits < 0, -(bits & np.iinfo(np.int64).max), bits)


def time_key(time: str) -> int:
    return int(time_keys(pl.Series([time]))[0])


@dataclass(frozen=True, eq=False)
class Units:
    """As they are stored: sorted by `keys`, which are 64 bits of a hash."""

    arrays: Arrays

    @classmethod
    def of(cls, targets: pl.Series, subjects: pl.Series | None) -> tuple["Units", Indices]:
        """And where each stored row was among those given."""
        names = targets if subjects is None else targets + " " + without_case(subjects)
        hashes = (hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names)
        keys = np.frombuffer(b"".join(hashes), "<i8")
        order = np.argsort(keys, kind="stable")
        labels = [None if each is None else each[order].to_list() for each in (targets, subjects)]
        times = time_keys(targets)[order]
        return cls({"keys": keys[order], "times": times, "labels": json_array(labels)}), order

    @property
    def keys(self) -> Keys:
        return self.arrays["keys"]

    @property
    def times(self) -> Keys:
        return self.arrays["times"]

    @cached_property
    def labels(self) -> tuple[list[str], list[str] | None]:
        """Targets and subjects."""
        targets, subjects = from_json_array(self.arrays["labels"])
        return targets, subjects

    def name(self, row: int) -> str:
        targets, subjects = self.labels
        return targets[row] if subjects is None else f"{subjects[row][:80]} at {targets[row]}"

    def find(self, keys: Keys) -> tuple[Mask, Indices]:
        """Which of `keys` are here, and the rows of those."""
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        found = self.keys[rows] == keys
        return found, rows[found]


def span_of(times: Keys) -> Span:
    return int(times.min()), int(times.max())
