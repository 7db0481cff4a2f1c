from typing import Annotated

from fastapi import Query, Request, Response

from stackledger.domain.access import projects, tokens
from stackledger.schemas.access import (
    Identity,
    IssuedToken,
    Project,
    ProjectRequest,
    Token,
    TokenRequest,
)
from stackledger.schemas.common import Page
from stackledger.schemas.queries import PageQuery, ProjectQuery
from stackledger.server.api.routing import creates, needs, new_router, reply, reply_created
from stackledger.server.http.context import caller_of, context_of

router = new_router("", "access")

_ADMIN = needs("admin")


@router.post("/projects", **creates(Project), openapi_extra=_ADMIN)
def create_project(request: Request, body: ProjectRequest) -> Response:
    """For a service-wide admin only, since a new project is a new ledger."""
    return reply_created(*projects.create_project(*context_of(request), body))


@router.get("/projects", response_model=Page[Project])
def list_projects(request: Request, query: Annotated[PageQuery, Query()]) -> Response:
    return reply(projects.list_projects(*context_of(request), query))


@router.post("/tokens", response_model=IssuedToken, status_code=201, openapi_extra=_ADMIN)
def create_token(request: Request, body: TokenRequest) -> Response:
    """From the first token on, every request needs one."""
    return reply(tokens.issue_token(*context_of(request), body), 201)


@router.get("/tokens", response_model=Page[Token], openapi_extra=_ADMIN)
def list_tokens(request: Request, query: Annotated[ProjectQuery, Query()]) -> Response:
    return reply(tokens.list_tokens(*context_of(request), query))


@router.delete("/tokens/{id}", response_model=Token, openapi_extra=_ADMIN)
def revoke_token(request: Request, id: str) -> Response:
    return reply(tokens.revoke_token(*context_of(request), id))


@router.get("/identity", response_model=Identity)
def get_identity(request: Request) -> Response:
    """Who the service takes the caller to be."""
    return reply(Identity(**vars(caller_of(request))))
