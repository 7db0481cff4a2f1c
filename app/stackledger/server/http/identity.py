"""Who a request is from: a token, a signed-in browser, or, until tokens exist, this machine."""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from stackledger.domain.access.caller import LOCAL_ADMIN, Caller
from stackledger.domain.access.tokens import authenticate
from stackledger.errors import ForbiddenError
from stackledger.server.http.context import quick_read
from stackledger.storage import Store

SESSION_COOKIE = "stackledger_token"

_FORWARDING = ("forwarded", "via", "x-real-ip", "x-client-ip", "true-client-ip", "cf-connecting-ip")


async def identify(store: Store, request: HTTPConnection) -> Caller:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    bearer = bearer.strip() if scheme.lower() == "bearer" else ""
    caller = await quick_read(store, authenticate, bearer or request.cookies.get(SESSION_COOKIE))
    if caller is None:
        _require_local(request)
    # A browser sends its cookie, and its address, with requests that other sites make it send.
    if caller is None or not bearer:
        require_same_origin(request)
    return caller or LOCAL_ADMIN


def require_same_origin(request: HTTPConnection) -> None:
    """Following a link to a page is fine. The API is not, since even a GET can count as a look."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if site in ("same-origin", "none") and origin is None:
        return
    if origin is not None:
        # A proxy may rewrite Host, so the browser's own word counts first.
        own = site == "same-origin" or origin.partition("://")[2] == request.headers.get("host")
    else:
        is_link = request.headers.get("sec-fetch-mode") == "navigate"
        is_page = request.scope["method"] == "GET" and "/v1/" not in request.scope["path"]
        own = site is None or (is_link and is_page)
    if not own:
        raise ForbiddenError("Requests that another site starts in a browser are refused.")


def _require_local(request: HTTPConnection) -> None:
    forwarded = any(
        name in _FORWARDING or name.startswith("x-forwarded-") for name in request.headers
    )
    if forwarded or not (
        request.client and _is_loopback(request.client.host) and _is_local_host(request)
    ):
        raise ForbiddenError(
            "This service has no tokens yet, so it answers only direct callers on its own machine. "
            "There, run `stackledger token create NAME --role admin`."
        )


def _is_local_host(request: HTTPConnection) -> bool:
    """Stops DNS rebinding, where another site's name points at this machine."""
    with suppress(ValueError):
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        return host == "localhost" or _is_loopback(host)
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ip_address(host)
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            return address.ipv4_mapped.is_loopback
        return address.is_loopback
    return False
