"""Health checks and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from stackledger.domain.access.caller import DEFAULT_PROJECT
from stackledger.domain.analyses.stored_analyses import count_unfinished
from stackledger.domain.ledger.chain import read_head
from stackledger.errors import StackledgerError, UnavailableError
from stackledger.server.api.routing import needs
from stackledger.server.http.context import context_of, store_of

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/readyz")
def ready(request: Request) -> dict[str, str]:
    """The database answers, and a blob can be written and read back."""
    store = store_of(request)
    try:
        with store.database.read() as connection:
            read_head(connection, DEFAULT_PROJECT)
        store.blobs.probe()
    except StackledgerError as error:
        raise UnavailableError(error.detail) from error
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, openapi_extra=needs("reader"))
def metrics(request: Request) -> Response:
    """Prometheus metrics of this process. They span projects, so the token must too."""
    store, caller = context_of(request)
    caller.require_service_wide("read metrics")
    with store.database.read() as connection:
        request.app.state.metrics.analyses.set(count_unfinished(connection))
    return Response(
        generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST
    )
