"""The application: routes behind the gate, and what starts and stops with them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

import stackledger
from stackledger.domain.analyses.worker import Worker
from stackledger.domain.guard.rechecking import open_store
from stackledger.server import dashboard
from stackledger.server.api import (
    access,
    analyses,
    challenges,
    evaluations,
    fits,
    ledger,
    matrices,
    openapi,
    operations,
    registry,
    series,
)
from stackledger.server.http.gate import Gate
from stackledger.server.http.problems import handle_framework_errors
from stackledger.server.http.telemetry import Metrics, configure_logging
from stackledger.settings import Settings

_API = (
    *(matrices, fits, evaluations, challenges, analyses),
    *(series, registry, ledger, access, operations),
)


def create_app(settings: Settings | None = None) -> FastAPI:
    resolved = settings or Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        configure_logging(resolved.log_level)
        app.state.store = store = open_store(resolved)
        app.state.worker = worker = Worker(store)
        if resolved.run_jobs:
            worker.start()
        try:
            yield
        finally:
            worker.stop()
            store.close()

    app = FastAPIOffline(
        title="stackledger",
        version=stackledger.__version__,
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,  # The dashboard serves /docs, under its content security policy.
        redoc_url=None,
        separate_input_output_schemas=False,
        # The framework's own telemetry would see request bodies.
        telemetry={"tracing": False, "metrics": False, "logs": False, "operation_spans": False},
    )
    for module in _API:
        app.router.routes.extend(module.router.routes)
    dashboard.install(app)
    handle_framework_errors(app)
    app.state.metrics = Metrics()
    app.add_middleware(Gate, metrics=app.state.metrics, error_page=dashboard.error_page)

    generate = app.openapi
    app.openapi = lambda: openapi.complete(generate())  # type: ignore[method-assign]
    return app
