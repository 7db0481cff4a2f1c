"""Work on a matrix in blocks of rows that stay in cache, on several cores.

BLAS is held to one thread meanwhile. Its own threads spin while they wait, which stalls a busy
server, and they would make sums depend on the number of cores. Here the blocks depend only on the
shape of the matrix, and are combined in order.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, suppress
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from stackledger.stacking.arrays import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_CELLS = 2**18
FEWEST_BLOCK_ROWS = 512
MOST_THREADS = 8  # The passes are bound by memory bandwidth well before this.


class _SerialBlas(ContextDecorator):
    """The thread limit is global to the process: the first caller in sets it, the last restores."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limits: list[int] = []

    @cached_property
    def _libraries(self) -> list[Any]:
        import_module("scipy.linalg")  # It has a BLAS of its own, and is loaded only on use.
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limits = [library.get_num_threads() for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)
            self._callers += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                for library, limit in zip(self._libraries, self._limits, strict=True):
                    library.set_num_threads(limit)


serial_blas = _SerialBlas()

_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_helpers = min(_cores, MOST_THREADS) - 1
_pool = ThreadPoolExecutor(max(_helpers, 1), thread_name_prefix="stacking")


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. The caller works too, so a busy pool cannot hold it up."""
    if len(items) == 1:
        return [work(items[0])]
    pending = iter(range(len(items)))
    results: dict[int, Result] = {}

    def drain() -> None:
        for index in pending:
            results[index] = work(items[index])

    helpers = []
    # While the interpreter exits, the pool takes no more work, and the caller finishes alone.
    with suppress(RuntimeError):
        for _ in range(min(_helpers, len(items) - 1)):
            helpers.append(_pool.submit(drain))
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(items))]


def spans(count: int, longest: int) -> list[slice]:
    """`count` items in slices of nearly equal length."""
    parts = max(1, -(-count // max(1, longest)))
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    longest = max(FEWEST_BLOCK_ROWS, BLOCK_CELLS // max(n_columns, 8))
    return [slice(0, n_rows)] if n_rows <= longest else spans(n_rows, longest)


def sum_over_blocks(work: Callable[[slice], Floats], n_rows: int, n_columns: int) -> Floats:
    """The sum of `work` over blocks of rows."""
    blocks = row_blocks(n_rows, n_columns)
    if len(blocks) == 1:
        return work(blocks[0])

    def total(run: slice) -> Floats:
        first, *rest = blocks[run]
        return sum(map(work, rest), start=work(first))

    # A term can be a whole Gram matrix, so wide input keeps only a few partial sums alive.
    runs = spans(len(blocks), 1 if n_columns <= 64 else -(-len(blocks) // MOST_THREADS))
    first, *rest = parallel_map(total, runs)
    return sum(rest, start=first)


def gram(lines: Floats) -> Floats:
    """`lines @ lines.T`. The operator keeps the GIL when its result is small; `dot` does not."""
    product: Floats = np.dot(lines, lines.T)
    return product
