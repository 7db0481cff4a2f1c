"""The ledger. Verifying it rehashes every blob, so a script asks for that once the page is up."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stackledger.domain.ledger.chain import Action
from stackledger.domain.ledger.entries import list_entries
from stackledger.schemas.queries import LedgerQuery
from stackledger.server.dashboard.queries import project_of, query_of
from stackledger.server.dashboard.rendering import render
from stackledger.server.http.context import store_of


def entries(request: Request) -> Response:
    project = project_of(request)
    query = query_of(request, LedgerQuery)
    return render(
        request,
        "ledger.html",
        project,
        page=list_entries(store_of(request), project, query),
        actions=list(Action),
        is_narrowed=any((query.cursor, query.action, query.concerns)),
    )


ROUTES = [Route("/ledger", entries)]
