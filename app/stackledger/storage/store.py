"""Everything that one service keeps, opened together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from stackledger.errors import BusyError
from stackledger.settings import Settings
from stackledger.storage.blobs import Blobs
from stackledger.storage.cache import Cache
from stackledger.storage.database import Database, database_url
from stackledger.storage.migration import migrate


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(database_url(settings.database_url, settings.data_dir))
        self.blobs = (
            Blobs.at(settings.blob_url)
            if settings.blob_url
            else Blobs.in_folder(settings.data_dir.resolve() / "blobs")
        )
        # Apart, so that answers, which each write outdates, do not push the summaries out.
        self.summaries = Cache(settings.cache_bytes * 7 // 8)
        self.answers = Cache(settings.cache_bytes // 8)
        self.projects_to_recheck: set[str] = set()
        self._heavy_slots = threading.BoundedSemaphore(settings.max_heavy_requests)

    @classmethod
    def open(cls, settings: Settings) -> "Store":
        """With the schema brought up to date."""
        store = cls(settings)
        migrate(store.database)
        return store

    @contextmanager
    def heavy_slot(self, n_bytes: int) -> Iterator[None]:
        """Bounds memory: only so many requests may hold large data at once."""
        if n_bytes <= self.settings.heavy_bytes:
            yield
            return
        if not self._heavy_slots.acquire(blocking=False):
            raise BusyError(
                f"{self.settings.max_heavy_requests} large requests are running, which is the "
                "limit (STACKLEDGER_MAX_HEAVY_REQUESTS). Try again shortly."
            )
        try:
            yield
        finally:
            self._heavy_slots.release()

    def close(self) -> None:
        self.database.close()
