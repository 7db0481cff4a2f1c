"""A project at a glance, and the list of projects."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stackledger.domain.access.projects import list_projects
from stackledger.domain.evaluations.stored_evaluations import list_evaluations
from stackledger.domain.fits.stored_fits import list_fits
from stackledger.domain.guard.views import list_matrices
from stackledger.domain.registry.entries import list_entries
from stackledger.schemas.common import Page
from stackledger.schemas.queries import (
    EvaluationQuery,
    FitQuery,
    MatrixQuery,
    PageQuery,
    RegistryQuery,
)
from stackledger.server.dashboard import snippets
from stackledger.server.dashboard.queries import project_of, query_of
from stackledger.server.dashboard.rendering import render
from stackledger.server.http.context import context_of

RECENT = 6


def overview(request: Request) -> Response:
    (store, caller), project = context_of(request), project_of(request)
    recent = {"project": project, "limit": RECENT}
    fits = list_fits(store, caller, FitQuery.model_validate(recent))
    matrices = {
        role: list_matrices(store, caller, MatrixQuery.model_validate(recent | {"role": role}))
        for role in ("stacking", "test")
    }
    pages: list[Page[Any]] = [fits, *matrices.values()]
    if not any(page.items or page.unreadable for page in pages):
        projects = list_projects(store, caller, PageQuery(limit=RECENT + 1)).items
        return render(
            request,
            "start.html",
            project,
            upload=snippets.first_upload(request, project),
            others=[other for other in projects if other.name != project],
        )
    return render(
        request,
        "overview.html",
        project,
        fits=fits,
        matrices=matrices,
        evaluations=list_evaluations(store, caller, EvaluationQuery(project=project, limit=3)),
        entries=list_entries(store, project, RegistryQuery(limit=RECENT)),
    )


def projects(request: Request) -> Response:
    page = list_projects(*context_of(request), query_of(request, PageQuery))
    return render(request, "projects.html", project_of(request), page=page)


def reference(request: Request) -> Response:
    """The framework's own page for the API has an inline script, which the policy forbids."""
    return render(request, "reference.html", None)


ROUTES = [Route("/docs", reference), Route("/", overview), Route("/projects", projects)]
