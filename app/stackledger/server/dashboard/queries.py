"""A page's query string, read into the same models that the API's lists take."""

from typing import Any, TypeVar, get_origin

from pydantic import ValidationError
from starlette.requests import Request

from stackledger.domain.ledger.chain import read_head
from stackledger.errors import InvalidInputError
from stackledger.schemas.queries import PageQuery
from stackledger.server.http.context import context_of

Query = TypeVar("Query", bound=PageQuery)


def project_of(request: Request) -> str:
    """A mistyped project is an error, not an empty list."""
    store, caller = context_of(request)
    project = caller.working_project(request.query_params.get("project") or None)
    with store.database.read() as connection:
        read_head(connection, project)
    return project


def query_of(request: Request, model: type[Query], **fixed: Any) -> Query:
    """A form sends its empty fields too; they are no filter."""
    stated: dict[str, Any] = {}
    for name, field in model.model_fields.items():
        if values := [value for value in request.query_params.getlist(name) if value]:
            stated[name] = values if get_origin(field.annotation) is list else values[-1]
    try:
        return model.model_validate(stated | fixed)
    except ValidationError as error:
        raise InvalidInputError.of_fields(error.errors()) from None
