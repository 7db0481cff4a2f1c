"""DBOS, on the service's own database. This is the only module that imports it.

DBOS is one per process. It checkpoints each piece, so a job resumes where its process died.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from dbos import DBOS, SetWorkflowID, WorkflowSerializationFormat
from sqlalchemy import delete, insert, select, update

import stackledger
from stackledger.domain.analyses.stored_analyses import mark_failed
from stackledger.domain.analyses.work import Work
from stackledger.errors import StackledgerError, StorageFullError, UnavailableError
from stackledger.schemas.analyses import Failure
from stackledger.storage import Store
from stackledger.storage.encoding import new_id, now
from stackledger.storage.schema import workers

T = TypeVar("T")

# Pieces from two releases need not fit together, so a job of another version starts again.
# Raise the last number when the workflow's steps change between releases.
_WORKFLOW_VERSION = f"{stackledger.__version__}-2"
_QUEUE = "analyses"
_RETRY_SECONDS = 1.0
# A job that kills its process, as by exhausting memory, must not do so for ever.
_MAX_RECOVERIES = 20
_UNEXPECTED = Failure(
    code=StackledgerError.code, detail="The analysis failed; the server's log has the cause."
)

log = logging.getLogger("stackledger.jobs")


class Engine:
    running: "Engine | None" = None

    def __init__(self, store: Store) -> None:
        self.store = store
        self._id = new_id("wrk")
        self._last_beat = 0.0
        self._heard: dict[str, tuple[int | None, float]] = {}
        self.stopping = False

    def start(self) -> None:
        Engine.running = self
        DBOS(
            config={
                "name": "stackledger",
                "system_database_url": self.store.database.url.render_as_string(False),
                "sys_db_pool_size": 3 + self.store.settings.job_concurrency,
                "application_version": _WORKFLOW_VERSION,
                "executor_id": self._id,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )
        DBOS.launch()
        DBOS.register_queue(_QUEUE, worker_concurrency=self.store.settings.job_concurrency)

    def stop(self) -> None:
        self.stopping = True
        DBOS.destroy()
        Engine.running = None
        with suppress(StackledgerError), self.store.database.write() as connection:
            connection.execute(delete(workers).where(workers.c.id == self._id))

    def start_or_resume(self, unfinished: list[str]) -> None:
        """Make sure that each of these analyses is on its way."""
        self._beat()
        jobs = {f"{analysis_id}@{_WORKFLOW_VERSION}": analysis_id for analysis_id in unfinished}
        known = {
            workflow.workflow_id: workflow
            for workflow in DBOS.list_workflows(
                workflow_ids=list(jobs), load_input=False, load_output=False
            )
        }
        busy_workers = set()
        for job_id, analysis_id in jobs.items():
            if (workflow := known.get(job_id)) is None:
                with SetWorkflowID(job_id):
                    DBOS.enqueue_workflow(_QUEUE, _analyse, analysis_id)
            elif workflow.status == "PENDING":
                busy_workers.add(workflow.executor_id or "")
            elif workflow.status != "ENQUEUED":
                # No effect on an analysis that has just ended properly.
                mark_failed(self.store, analysis_id, _UNEXPECTED)
        self._recover_from_silent(busy_workers - {self._id})
        DBOS.wake_queue(_QUEUE)

    def _beat(self) -> None:
        if time.monotonic() - self._last_beat < self.store.settings.worker_timeout_seconds / 5:
            return
        with self.store.database.write() as connection:
            beat = update(workers).where(workers.c.id == self._id).values(beat_at=now())
            if not connection.execute(beat).rowcount:
                connection.execute(insert(workers).values(id=self._id, beat_at=now()))
        self._last_beat = time.monotonic()

    def _recover_from_silent(self, others: set[str]) -> None:
        """Silence is timed on this process's clock, so clocks need not agree."""
        if not others:
            return
        with self.store.database.read() as connection:
            rows = connection.execute(select(workers).where(workers.c.id.in_(others)))
            beats = {row.id: row.beat_at for row in rows}
        for worker in others:
            beat, since = self._heard.get(worker, (-1, 0.0))
            if beat != beats.get(worker):
                self._heard[worker] = (beats.get(worker), time.monotonic())
            elif time.monotonic() - since > self.store.settings.worker_timeout_seconds:
                log.warning("Worker %s fell silent; its analyses are queued again", worker)
                DBOS.recover_workflows([worker])
                del self._heard[worker]
                with self.store.database.write() as connection:
                    connection.execute(delete(workers).where(workers.c.id == worker))


class _Stopped(BaseException):
    """Leaves a workflow pending, for another process to resume."""


@DBOS.workflow(
    name="analyse",
    max_recovery_attempts=_MAX_RECOVERIES,
    serialization_type=WorkflowSerializationFormat.PORTABLE,
)
def _analyse(analysis_id: str) -> None:
    engine = Engine.running
    assert engine is not None
    work = Work(engine.store, analysis_id)

    def step(name: str, action: Callable[..., T], *arguments: Any) -> T | None:
        return DBOS.run_step({"name": name}, _attempt, engine, analysis_id, action, *arguments)

    ranges = step("plan", work.plan) or []
    pieces = []
    for index, (start, stop) in enumerate(ranges):
        if (piece := step("piece", work.piece, start, stop, index / len(ranges))) is None:
            return
        pieces.append(piece)
    if pieces:
        step("finish", work.finish, pieces, ranges[-1][1])


def _attempt(
    engine: Engine, analysis_id: str, action: Callable[..., T], *arguments: Any
) -> T | None:
    """Waits out an outage of storage. Any other error ends the analysis, and gives None."""
    while not engine.stopping:
        try:
            result = _or_fail(engine.store, analysis_id, action, *arguments)
        except (UnavailableError, StorageFullError) as error:
            log.warning("Analysis %s waits for storage: %s", analysis_id, error)
            time.sleep(_RETRY_SECONDS)
            continue
        if not engine.stopping:
            return result
    raise _Stopped


def _or_fail(store: Store, analysis_id: str, action: Callable[..., T], *arguments: Any) -> T | None:
    try:
        return action(*arguments)
    except (UnavailableError, StorageFullError):
        raise
    except StackledgerError as error:
        mark_failed(store, analysis_id, Failure(code=error.code, detail=error.detail))
    except Exception:
        log.exception("Analysis %s failed", analysis_id)
        mark_failed(store, analysis_id, _UNEXPECTED)
    return None
