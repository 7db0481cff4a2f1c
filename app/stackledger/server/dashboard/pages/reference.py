"""The API reference. The framework's own page has an inline script, which the policy forbids."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stackledger.server.dashboard.rendering import render


def reference(request: Request) -> Response:
    return render(request, "reference.html", None)


ROUTES = [Route("/docs", reference)]
