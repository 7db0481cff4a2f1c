"""The one door for every request: identity, size limits, errors, and the log line.

It is plain ASGI middleware, so it runs before any body is read and covers routes not yet written.
"""

import logging
import re
import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stackledger.errors import BusyError, InvalidInputError, LimitExceededError, StackledgerError
from stackledger.server.http.identity import identify, require_same_origin
from stackledger.server.http.problems import problem_response
from stackledger.server.http.telemetry import Metrics, log
from stackledger.storage import Store

ErrorPage = Callable[[Request, StackledgerError], Response]

_HEALTH = ("/healthz", "/readyz")
_SIGN_IN, _STATIC = "/sign-in", "/static/"
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"))
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_CLIENT_LEFT = 499


class Gate:
    def __init__(self, app: ASGIApp, metrics: Metrics, error_page: ErrorPage) -> None:
        self._app = app
        self._metrics = metrics
        self._error_page = error_page

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        request = Request(scope)
        request_id = request.headers.get("x-request-id", "")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = secrets.token_hex(8)
        status: int | None = None
        failure: StackledgerError | None = None

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message.get("headers", ()),
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        try:
            await self._admit(request, receive, reply)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception as error:
            failure = _as_problem(error, request_id)
            if status is not None:
                raise  # Half an answer is out; dropping the connection shows that it is not whole.
            await self._answer(request, failure)(scope, receive, reply)
        finally:
            self._record(scope, request_id, status, failure, time.perf_counter() - started)

    async def _admit(self, request: Request, receive: Receive, send: Send) -> None:
        scope = request.scope
        state = scope["state"] = {**scope.get("state", {}), "store": scope["app"].state.store}
        path = _own_path(scope)
        if path == _SIGN_IN:
            require_same_origin(request)
        elif path not in _HEALTH and not path.startswith(_STATIC):
            state["caller"] = await identify(state["store"], request)
        if "\0" in path or b"%00" in scope["query_string"]:
            raise InvalidInputError("The URL holds a NUL character.")
        if scope["method"] == "GET":
            await self._app(scope, receive, send)
            return
        with ExitStack() as slots:
            await self._app(scope, _limited(request, state["store"], receive, slots), send)

    def _answer(self, request: Request, error: StackledgerError) -> Response:
        wants_page = "text/html" in request.headers.get("accept", "")
        if wants_page and not _own_path(request.scope).startswith("/v1/"):
            return self._error_page(request, error)
        return problem_response(error)

    def _record(
        self,
        scope: Scope,
        request_id: str,
        status: int | None,
        failure: StackledgerError | None,
        seconds: float,
    ) -> None:
        # The route's pattern, not the path, so that labels are few and hold nothing of a caller's.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        if failure:
            self._metrics.problems.labels(failure.code).inc()
        caller = scope["state"].get("caller")
        fields = {
            "request_id": request_id,
            "method": method,
            "route": route,
            "status": status,
            "code": failure and failure.code,
            "actor": caller and caller.name,
            "ms": round(seconds * 1000, 2),
        }
        log.log(
            logging.DEBUG if route in _HEALTH else logging.INFO, "request", extra={"fields": fields}
        )


def _own_path(scope: Scope) -> str:
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))


def _as_problem(error: Exception, request_id: str) -> StackledgerError:
    if isinstance(error, StackledgerError):
        problem = error
    elif isinstance(error, MemoryError):
        problem = BusyError("The server ran out of memory. Try again, or send a smaller matrix.")
    else:
        problem = StackledgerError(f"An unexpected error. The log has it under {request_id}.")
    if problem.status >= 500 and not isinstance(error, BusyError):
        log.error(problem.code, exc_info=error, extra={"fields": {"request_id": request_id}})
    return problem


def _limited(request: Request, store: Store, receive: Receive, slots: ExitStack) -> Receive:
    """Holds a body to its limit, by its stated length and again as it arrives."""
    settings = store.settings
    limit, setting = settings.max_json_bytes, "MAX_JSON_BYTES; send large matrices as files"
    if _own_path(request.scope) == "/v1/matrices/files":
        limit, setting = settings.max_body_bytes, "MAX_BODY_BYTES"
    if "caller" not in request.scope["state"]:
        limit, setting = settings.max_text_length, "MAX_TEXT_LENGTH"
    limit = min(limit, settings.max_body_bytes)
    received, has_slot = 0, False

    def check(n_bytes: int) -> None:
        nonlocal has_slot
        if n_bytes > limit:
            raise LimitExceededError(
                f"The body is past the limit of {limit:,} bytes (STACKLEDGER_{setting})."
            )
        if n_bytes > settings.heavy_bytes and not has_slot:
            slots.enter_context(store.heavy_slot(n_bytes))
            has_slot = True

    async def limited() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return limited
