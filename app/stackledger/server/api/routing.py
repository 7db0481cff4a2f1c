"""What every API route does before its endpoint: the role, the query string, and the body."""

from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.params import Form
from fastapi.routing import APIRoute
from pydantic import BaseModel

from stackledger.errors import InvalidInputError
from stackledger.schemas.access import AccessRole
from stackledger.server.api.bodies import ParsedRequest
from stackledger.server.http.context import caller_of

ROLE_KEY = "x-role"


def needs(role: AccessRole) -> dict[str, Any]:
    """A route's `openapi_extra`. Without it, a GET takes a reader and all else a modeller."""
    return {ROLE_KEY: role}


class CheckedRoute(APIRoute):
    def __init__(
        self,
        *args: Any,
        methods: Iterable[str],
        openapi_extra: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        extra = needs("reader" if "GET" in methods else "modeller") | (openapi_extra or {})
        self._role: AccessRole = extra[ROLE_KEY]
        kwargs["operation_id"] = kwargs["endpoint"].__name__
        super().__init__(*args, methods=set(methods), openapi_extra=extra, **kwargs)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        known = _query_names(self.dependant)
        is_form = self.body_field is not None and isinstance(self.body_field.field_info, Form)

        async def checked(request: Request) -> Response:
            caller_of(request).require(self._role, "do this")
            if request.scope["query_string"]:
                _refuse_unknown(request, known)
            if self.body_field is None:
                return await handle(request)
            async with ParsedRequest(request.scope, request.receive).parsed(is_form) as parsed:
                return await handle(parsed)

        return checked


def _query_names(dependant: Dependant) -> list[str]:
    names: list[str] = []
    for parameter in dependant.query_params:
        names += getattr(parameter.field_info.annotation, "model_fields", [parameter.alias])
    return names


def _refuse_unknown(request: Request, known: list[str]) -> None:
    for name in request.query_params:
        if name not in known:
            raise InvalidInputError(
                f"{name[:80]}: unknown query parameter. This route takes: "
                f"{', '.join(known) or 'none'}."
            )


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=f"/v1{prefix}", tags=[tag], route_class=CheckedRoute)


def reply(model: BaseModel, status: int = 200, **dump: Any) -> Response:
    """Serialised once, by pydantic. A route's `response_model` only documents it."""
    return Response(model.model_dump_json(**dump), status, media_type="application/json")


def reply_created(model: BaseModel, is_new: bool) -> Response:
    return reply(model, 201 if is_new else 200)


def creates(model: Any, repeat: Any = None, more: Any = ()) -> dict[str, Any]:
    """The documentation of a route that answers 201, or 200 for a repeat."""
    stored = {"model": repeat or model, "description": "A repeat: the stored one"}
    return {"response_model": model, "status_code": 201, "responses": {200: stored, **dict(more)}}
