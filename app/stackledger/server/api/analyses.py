from typing import Annotated

from fastapi import Query, Request, Response

from stackledger.domain.analyses import stored_analyses
from stackledger.domain.analyses.stored_analyses import AnalysisRequest
from stackledger.schemas.analyses import Analysis
from stackledger.schemas.common import Page
from stackledger.schemas.queries import PageQuery
from stackledger.server.api.routing import new_router, reply
from stackledger.server.http.context import context_of

router = new_router("", "analyses")


@router.post("/fits/{id}/analyses", response_model=Analysis, status_code=202)
def start_analysis(request: Request, id: str, body: AnalysisRequest) -> Response:
    """Queue an analysis of a fit on its own stacking set. It touches no test set."""
    analysis = stored_analyses.queue_analysis(*context_of(request), id, body)
    request.app.state.worker.wake()
    return reply(analysis, 202)


@router.get("/fits/{id}/analyses", response_model=Page[Analysis])
def list_analyses(request: Request, id: str, query: Annotated[PageQuery, Query()]) -> Response:
    return reply(stored_analyses.list_analyses(*context_of(request), id, query))


@router.get("/analyses/{id}", response_model=Analysis)
def get_analysis(request: Request, id: str) -> Response:
    return reply(stored_analyses.get_analysis(*context_of(request), id))


@router.delete("/analyses/{id}", response_model=Analysis)
def cancel_analysis(request: Request, id: str) -> Response:
    return reply(stored_analyses.cancel_analysis(*context_of(request), id))
