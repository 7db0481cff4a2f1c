from typing import Annotated

from fastapi import Query, Request, Response

from stackledger.domain.audit.verification import verify_project
from stackledger.domain.ledger.entries import list_entries
from stackledger.schemas.common import Page
from stackledger.schemas.ledger import Entry, Verification
from stackledger.schemas.queries import LedgerQuery
from stackledger.server.api.routing import new_router, reply
from stackledger.server.http.context import context_of

router = new_router("/ledger", "ledger")


@router.get("", response_model=Page[Entry])
def list_ledger(request: Request, query: Annotated[LedgerQuery, Query()]) -> Response:
    store, caller = context_of(request)
    return reply(list_entries(store, caller.working_project(query.project), query))


@router.get("/verify", response_model=Verification)
def verify_ledger(request: Request, project: str | None = None) -> Response:
    """Recompute the chain, and hold the stored records and blobs against it."""
    store, caller = context_of(request)
    return reply(verify_project(store, caller.working_project(project)))
