"""Sends requests, repeats those that are safe to repeat, and turns problems into exceptions."""

import ipaddress
import json
import random
import re
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import h11
import httpx

from stackledger import __version__
from stackledger.client.failures import OutcomeUnknownError, UnreachableError
from stackledger.errors import (
    BusyError,
    InvalidInputError,
    RefusedError,
    StackledgerError,
    error_class,
)
from stackledger.schemas.common import PROGRESS_LINES, Problem

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_PASSING_STATUSES = (429, 502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0
_CONNECT_SECONDS = 10.0
# Below the server's own limit, so that no request is written to a connection as it closes.
_IDLE_SECONDS = 2.0


class Transport:
    def __init__(self, url: str, token: str | None, timeout: float | None, retries: int) -> None:
        address = _checked_url(url)
        self.url = str(address).rstrip("/")
        self._retries = retries
        self._http = httpx.Client(
            base_url=address,
            headers={"User-Agent": f"stackledger/{__version__}", **_authorization(token)},
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
            # Loading the trusted certificates is slow, and plain HTTP has no use for them.
            verify=address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # A proxy would see the token, and would reach its own machine instead of this one.
            trust_env=not _is_loopback(address.host),
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        *,
        repeatable: bool,
        query: Mapping[str, Any] | None = None,
        show_progress: Callable[[float], None] | None = None,
        **message: Any,
    ) -> httpx.Response:
        """`message` holds the headers and the body, under httpx's names for them."""
        request = self._http.build_request(method, path, params=query, **message)
        if show_progress:
            request.headers["Accept"] = f"application/json, {PROGRESS_LINES}"
        attempt = 0
        while True:
            pause = _FIRST_PAUSE * 2 ** min(attempt, 5) * random.uniform(0.5, 1)
            try:
                response = self._answer(request, show_progress)
            except h11.LocalProtocolError:  # The body's length is not the one that was stated.
                raise InvalidInputError("A file changed while it was being sent.") from None
            except httpx.RequestError as cause:
                error: StackledgerError = self._unreachable(cause)
                undone = isinstance(cause, _NEVER_SENT)
                # The service is probably still at work, and a repeat would add to it.
                passing = not isinstance(cause, httpx.ReadTimeout)
            else:
                if response.is_success or response.status_code == httpx.codes.NOT_MODIFIED:
                    return response
                error = self._error_of(response)
                if response.status_code not in _PASSING_STATUSES:
                    raise error
                undone = isinstance(error, BusyError) or response.status_code == 429
                pause = max(pause, _retry_after(response))
                passing = pause <= _LONGEST_PAUSE
            if not (repeatable or undone):
                raise OutcomeUnknownError(
                    f"{method} {path} was sent, and may or may not have taken effect. Read the "
                    f"present state before you repeat it. {error.detail}"
                )
            if not passing or attempt >= self._retries:
                raise error
            attempt += 1
            time.sleep(pause)

    def _answer(
        self, request: httpx.Request, show_progress: Callable[[float], None] | None
    ) -> httpx.Response:
        """An interruption closes the connection, which tells the service to stop."""
        with closing(self._http.send(request, stream=True)) as response:
            if not show_progress or response.headers.get("content-type") != PROGRESS_LINES:
                response.read()
                return response
            # Not iter_lines(), which also splits at the separators that Unicode allows in names.
            pending = b""
            for chunk in response.iter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                for news in map(json.loads, lines):
                    if "status" in news:
                        return httpx.Response(news["status"], json=news["body"])
                    show_progress(news["progress"])
        raise httpx.RemoteProtocolError("the answer ended early")

    def _unreachable(self, cause: httpx.RequestError) -> UnreachableError:
        return UnreachableError(
            f"No answer from {self.url} ({str(cause) or type(cause).__name__}). Check that the "
            "service is running, and the URL (STACKLEDGER_URL)."
        )

    def _error_of(self, response: httpx.Response) -> StackledgerError:
        try:
            problem = Problem.model_validate_json(response.content)
        except ValueError:
            return self.foreign_answer(response)
        # A newer service may know codes, and rules, that this client does not.
        kind = error_class(problem.code)
        if kind is StackledgerError and problem.status == RefusedError.status:
            kind = RefusedError
        error = kind(problem.detail, **(problem.model_extra or {}))
        vars(error).update(code=problem.code, status=problem.status, title=problem.title)
        return error

    def foreign_answer(self, response: httpx.Response) -> UnreachableError:
        """The body is left out: a proxy's error page may quote the request's headers."""
        return UnreachableError(
            f"{self.url} answered {response.status_code}, and not as stackledger {__version__} "
            "would. Check the URL, and any proxy in between.",
            http_status=response.status_code,
        )


def _checked_url(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InvalidInputError("The URL must look like http://127.0.0.1:8000 or https://host.")
    if address.userinfo or address.query or address.fragment:
        raise InvalidInputError(
            "The URL must hold no credentials and no query. Give the token as `token`, or in "
            "STACKLEDGER_TOKEN."
        )
    return address


def _authorization(token: str | None) -> dict[str, str]:
    if not (token := (token or "").strip()):
        return {}
    # Checked here, because the HTTP library's own complaint would quote it.
    if not re.fullmatch(r"[!-~]+", token):
        raise InvalidInputError("The token holds a space or a character that no token has.")
    return {"Authorization": f"Bearer {token}"}


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _retry_after(response: httpx.Response) -> float:
    header = response.headers.get("Retry-After", "")
    if header.isdecimal():
        return float(header)
    try:
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0.0
