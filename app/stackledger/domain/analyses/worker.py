"""The thread that hands stored analyses to the job engine, in a server or a worker process."""

import logging
import threading
from importlib import import_module
from typing import TYPE_CHECKING

from sqlalchemy import select

from stackledger.domain.analyses.stored_analyses import IS_UNFINISHED
from stackledger.storage import Store
from stackledger.storage.schema import analyses

if TYPE_CHECKING:
    from stackledger.domain.analyses.engine import Engine

_POLL_SECONDS = 0.25
_PAUSE_AFTER_ERROR_SECONDS = 2.0
_UNFINISHED = select(analyses.c.id).where(IS_UNFINISHED).order_by(analyses.c.created_at)
# DBOS is one per process, so a second app in the same process waits for its turn.
_engine_turn = threading.Lock()

log = logging.getLogger("stackledger.jobs")


class Worker:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="analyses", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            if _engine_turn.acquire(timeout=_POLL_SECONDS):
                try:
                    self._run_engine()
                finally:
                    _engine_turn.release()

    def _run_engine(self) -> None:
        # Imported here, in the background, since it would add most of a second to start-up.
        engine: Engine = import_module("stackledger.domain.analyses.engine").Engine(self._store)
        try:
            engine.start()
            while not self._stopping.is_set():
                self._hand_out_work(engine)
        except Exception:
            log.exception("The job engine could not start; trying again")
            self._stopping.wait(_PAUSE_AFTER_ERROR_SECONDS)
        finally:
            engine.stop()

    def _hand_out_work(self, engine: "Engine") -> None:
        self._woken.clear()
        try:
            with self._store.database.read() as connection:
                unfinished = list(connection.scalars(_UNFINISHED))
            if unfinished:
                engine.start_or_resume(unfinished)
        except Exception as error:
            log.warning("Analyses are waiting: %s", error)
            self._stopping.wait(_PAUSE_AFTER_ERROR_SECONDS)
        self._woken.wait(_POLL_SECONDS)
