"""Signing in and out. The cookie holds the token itself, so revoking it ends the session."""

import re
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from stackledger.domain.access.tokens import authenticate
from stackledger.errors import UnauthenticatedError
from stackledger.server.dashboard.links import Links
from stackledger.server.dashboard.rendering import render
from stackledger.server.http.context import quick_read, store_of
from stackledger.server.http.identity import SESSION_COOKIE

# A page of this site. Not the API either, where following a link could count as a look.
_OWN_PAGE = re.compile(r"(?![^?]*/v1/)(/|(/[\w-][\w.-]*)+)(\?[!-~]*)?", re.ASCII)


def ask_to_sign_in(request: Request) -> Response:
    links, query = Links(request), request.scope["query_string"].decode("latin-1")
    wanted = links.path + (f"?{query}" if query else "")
    is_worth_keeping = request.method == "GET" and wanted != "/"
    return RedirectResponse(links.to("/sign-in", next=wanted if is_worth_keeping else None), 303)


async def sign_in(request: Request) -> Response:
    if request.method != "POST":
        return render(request, "sign_in.html", None, refusal=None)
    async with request.form(max_files=0) as form:
        token = str(form.get("token", "")).strip()
    try:
        caller = await quick_read(store_of(request), authenticate, token)
    except UnauthenticatedError as error:
        refusal = error.detail if token else "Paste a token."
        return render(request, "sign_in.html", None, status=error.status, refusal=refusal)
    wanted = request.query_params.get("next", "")
    destination = wanted if _OWN_PAGE.fullmatch(wanted) else "/"
    response = RedirectResponse(Links(request).to("") + destination, 303)
    if caller is not None:
        response.set_cookie(SESSION_COOKIE, token, **_cookie_flags(request))
    return response


async def sign_out(request: Request) -> Response:
    response = RedirectResponse(Links(request).to("/sign-in"), 303)
    response.delete_cookie(SESSION_COOKIE, **_cookie_flags(request))
    return response


def _cookie_flags(request: Request) -> dict[str, Any]:
    # Behind a proxy that ends TLS, only the browser's Origin still says https.
    is_https = request.url.scheme == "https" or request.headers.get("origin", "").startswith(
        "https:"
    )
    return {"path": Links(request).to("/"), "httponly": True, "samesite": "lax", "secure": is_https}


ROUTES = [
    Route("/sign-in", sign_in, methods=["GET", "POST"]),
    Route("/sign-out", sign_out, methods=["POST"]),
]
