"""The pages at `/`."""

from fastapi import FastAPI, Request, Response

from stackledger.errors import StackledgerError
from stackledger.web.problems import problem_response


def install(app: FastAPI) -> None:
    """Add the pages and their static files."""


def error_page(request: Request, error: StackledgerError) -> Response:
    return problem_response(error)
