"""Every error as RFC 9457 `application/problem+json`, with no echo of the request's body."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from stackledger.errors import InvalidInputError, StackledgerError
from stackledger.storage.encoding import json_text

MEDIA_TYPE = "application/problem+json"

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
_MAX_LISTED = 5
_MAX_FIELD_LENGTH = 80


def problem_response(error: StackledgerError) -> Response:
    return _response(
        error.status, error.code, error.title, error.detail, error.facts, _HEADERS.get(error.status)
    )


def handle_framework_errors(app: FastAPI) -> None:
    """Our own errors travel up to the gate, which logs and answers them."""

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        causes = list(dict.fromkeys(map(_cause, error.errors())))
        return problem_response(InvalidInputError(" ".join(causes[:_MAX_LISTED])))

    @app.exception_handler(HTTPException)
    async def plain(_request: Request, error: HTTPException) -> Response:
        title = HTTPStatus(error.status_code).phrase
        code = title.lower().replace(" ", "-")
        return _response(error.status_code, code, title, str(error.detail), {}, error.headers)


def _cause(error: Mapping[str, Any]) -> str:
    # Pydantic also lists the members of a union as places; only they have brackets.
    path = [str(part)[:_MAX_FIELD_LENGTH] for part in error["loc"][1:] if "[" not in str(part)]
    field = ".".join(path) or error["loc"][0]
    if error["type"] == "extra_forbidden":
        return f"{field}: unknown field. Check its spelling, or leave it out."
    return f"{field}: {error['msg']}."


def _response(
    status: int,
    code: str,
    title: str,
    detail: str,
    facts: Mapping[str, Any],
    headers: Mapping[str, str] | None,
) -> Response:
    problem = {"type": f"urn:stackledger:{code}", "title": title, "status": status, "code": code}
    body = json_text({**facts, **problem, "detail": detail})
    return Response(body, status, headers, media_type=MEDIA_TYPE)
