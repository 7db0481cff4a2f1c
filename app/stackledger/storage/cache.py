"""Results kept in memory, within a budget. A key must name all that its result depends on."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import RRCache

Parts = TypeVar("Parts", bound=tuple[Any, ...])

_ENTRY_OVERHEAD = 1000


class Cache:
    """Eviction is random: a search that walks more than the cache holds would find nothing in one
    that drops the least recently used."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: RRCache[Hashable, Any] = RRCache(max_bytes, getsizeof=_size)
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], Parts]) -> Parts:
        with self._lock:
            parts: Parts | None = self._entries.get(key)
        if parts is None:
            parts = compute()
            if _size(parts) <= self._entries.maxsize // 4:
                with self._lock:
                    self._entries[key] = parts
        return parts


def _size(parts: tuple[Any, ...]) -> int:
    return _ENTRY_OVERHEAD + sum(
        len(part) if isinstance(part, bytes) else getattr(part, "nbytes", 0) for part in parts
    )
