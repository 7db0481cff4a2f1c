"""The two long-running processes: the server, and a worker for analyses."""

import gc
import signal
import sys
import threading

import uvicorn

from stackledger.domain.analyses.worker import Worker
from stackledger.domain.guard.rechecking import open_store
from stackledger.server.app import create_app
from stackledger.server.http.telemetry import configure_logging
from stackledger.settings import Settings
from stackledger.storage import Store

# How long a thread may keep the interpreter while another waits. Python's 5 ms, paid at each of a
# request's many hand-overs, would stall lookups whenever a job runs.
_SWITCH_INTERVAL_SECONDS = 0.0005
_SHUTDOWN_SECONDS = 60


def serve(settings: Settings, host: str, port: int) -> None:
    """On SIGTERM or Ctrl-C, requests under way are finished first."""
    open_store(settings).close()  # A plain error now is kinder than a traceback from start-up.
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    configure_logging(settings.log_level)
    print(
        f"stackledger: http://{host}:{port} (API reference at /docs)", file=sys.stderr, flush=True
    )
    app = create_app(settings)
    gc.freeze()  # Or each full collection would walk all that the imports made.
    gc.set_threshold(5000)  # At 700, collecting took a fifth of the time of a page of 100.
    uvicorn.run(
        app,
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=30,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )


def work(settings: Settings) -> None:
    configure_logging(settings.log_level)
    stopping = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stopping.set())
    store = Store.open(settings)
    worker = Worker(store)
    worker.start()
    stopping.wait()
    worker.stop()
    store.close()
