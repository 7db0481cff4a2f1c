from datetime import datetime
from typing import Annotated

import orjson
from fastapi import Query, Request, Response

from stackledger.domain.fits.prediction import apply_fit
from stackledger.domain.fits.requests import PredictionRequest
from stackledger.domain.registry import aliases, entries, lookup, versions
from stackledger.schemas.common import Page, Slug
from stackledger.schemas.fits import Prediction
from stackledger.schemas.queries import HistoryQuery, ProjectQuery, RegistryQuery
from stackledger.schemas.registry import (
    AliasMove,
    AliasRequest,
    EntryChange,
    RegistryEntry,
    Version,
    VersionRequest,
)
from stackledger.server.api.routing import creates, needs, new_router, reply, reply_created
from stackledger.server.http.context import context_of, quick_read

router = new_router("/registry", "registry")


@router.get("", response_model=Page[RegistryEntry])
def list_registry(request: Request, query: Annotated[RegistryQuery, Query()]) -> Response:
    store, caller = context_of(request)
    return reply(entries.list_entries(store, caller.working_project(query.project), query))


@router.get("/{name}", response_model=RegistryEntry)
def get_entry(request: Request, name: Slug, project: str | None = None) -> Response:
    store, caller = context_of(request)
    return reply(entries.get_entry(store, caller.working_project(project), name))


@router.patch("/{name}", response_model=RegistryEntry)
def change_entry(
    request: Request, name: Slug, change: EntryChange, project: str | None = None
) -> Response:
    """Describe, archive or bring back an entry. Archiving hides it and deletes nothing."""
    store, caller = context_of(request)
    return reply(entries.change_entry(store, caller, caller.working_project(project), name, change))


@router.post("/{name}/versions", **creates(Version))
def register_version(
    request: Request, name: Slug, body: VersionRequest, project: str | None = None
) -> Response:
    return reply_created(*versions.register_version(*context_of(request), project, name, body))


@router.get("/{name}/versions", response_model=Page[Version])
def list_versions(
    request: Request, name: Slug, query: Annotated[ProjectQuery, Query()]
) -> Response:
    store, caller = context_of(request)
    return reply(versions.list_versions(store, caller.working_project(query.project), name, query))


@router.get("/{name}/history", response_model=Page[AliasMove])
def list_moves(request: Request, name: Slug, query: Annotated[HistoryQuery, Query()]) -> Response:
    store, caller = context_of(request)
    return reply(aliases.list_moves(store, caller.working_project(query.project), name, query))


@router.put("/{name}/aliases/{alias}", response_model=AliasMove)
def set_alias(
    request: Request, name: Slug, alias: Slug, body: AliasRequest, project: str | None = None
) -> Response:
    store, caller = context_of(request)
    project = caller.working_project(project)
    return reply(aliases.set_alias(store, caller, project, name, alias, body))


@router.delete("/{name}/aliases/{alias}", response_model=AliasMove)
def remove_alias(
    request: Request,
    name: Slug,
    alias: Slug,
    project: str | None = None,
    reason: Annotated[str | None, Query(max_length=1000)] = None,
) -> Response:
    store, caller = context_of(request)
    project = caller.working_project(project)
    return reply(aliases.remove_alias(store, caller, project, name, alias, reason))


@router.get("/{name}/{ref}", response_model=Version, responses={304: {"description": "Unchanged"}})
async def get_version(
    request: Request,
    name: Slug,
    ref: Slug,
    project: str | None = None,
    as_of: datetime | None = None,
) -> Response:
    """`ref` is a version number, an alias or `latest`. Send `If-None-Match` to poll cheaply."""
    store, caller = context_of(request)
    project = caller.working_project(project)
    body, etag = await quick_read(store, lookup.look_up, project, name, ref, as_of)
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    held = request.headers.get("if-none-match", "")
    if etag in held or held == "*":
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")


@router.post("/{name}/{ref}/predictions", response_model=Prediction, openapi_extra=needs("reader"))
def predict_by_reference(
    request: Request, name: Slug, ref: Slug, body: PredictionRequest, project: str | None = None
) -> Response:
    """As for a fit, by the version that `ref` means now."""
    store, caller = context_of(request)
    found = lookup.look_up(store, caller.working_project(project), name, ref, None)
    version = orjson.loads(found.body)
    answer = apply_fit(store, caller, version["fit_id"], body)
    answer.version = version["version"]
    return reply(answer, exclude_none=True)
