"""Errors, as a browser should see them."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from stackledger.errors import (
    InvalidInputError,
    NotFoundError,
    StackledgerError,
    UnauthenticatedError,
)
from stackledger.server.dashboard.links import Links
from stackledger.server.dashboard.pages.session import ask_to_sign_in
from stackledger.server.dashboard.rendering import render


def error_page(request: Request, error: StackledgerError) -> Response:
    if isinstance(error, UnauthenticatedError):
        return ask_to_sign_in(request)
    # The project may be what is missing or forbidden, and then every link would lead back here.
    project = request.query_params.get("project") if isinstance(error, InvalidInputError) else None
    return render(request, "error.html", project or None, status=error.status, error=error)


def with_missing_page(not_found: ASGIApp) -> ASGIApp:
    """Outside the API, an unknown address goes up to the gate, which can answer with a page."""

    async def missing(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not Links(Request(scope)).path.startswith("/v1/"):
            raise NotFoundError("There is no page at this address.")
        await not_found(scope, receive, send)

    return missing
