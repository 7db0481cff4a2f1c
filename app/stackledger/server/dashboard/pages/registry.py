"""The weight registry."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stackledger.domain.registry.aliases import list_moves
from stackledger.domain.registry.entries import get_entry, list_entries
from stackledger.domain.registry.versions import list_versions
from stackledger.schemas.queries import HistoryQuery, PageQuery, RegistryQuery
from stackledger.schemas.registry import Version
from stackledger.server.dashboard import snippets
from stackledger.server.dashboard.charts.fit import group_weights
from stackledger.server.dashboard.charts.shapes import WeightGrid
from stackledger.server.dashboard.queries import project_of, query_of
from stackledger.server.dashboard.rendering import render
from stackledger.server.http.context import store_of

# As many as fit side by side.
VERSIONS_ON_A_PAGE = 6
MOVES_ON_A_PAGE = 20


def entries(request: Request) -> Response:
    project = project_of(request)
    page = list_entries(store_of(request), project, query_of(request, RegistryQuery))
    return render(request, "registry.html", project, page=page)


def one_entry(request: Request) -> Response:
    store, project, name = store_of(request), project_of(request), request.path_params["name"]
    entry = get_entry(store, project, name)
    query = query_of(request, PageQuery, limit=VERSIONS_ON_A_PAGE)
    versions = list_versions(store, project, name, query)
    history = HistoryQuery(limit=MOVES_ON_A_PAGE, cursor=request.query_params.get("moves"))
    ref = "champion" if "champion" in entry.aliases else next(iter(entry.aliases), "latest")
    return render(
        request,
        "entry.html",
        project,
        entry=entry,
        versions=versions,
        moves=list_moves(store, project, name, history),
        grid=WeightGrid({_heading(v): v.weights for v in reversed(versions.items) if v.weights}),
        by_level={version.version: group_weights(version) for version in versions.items},
        snippets=snippets.looking_up(request, project, name, ref),
    )


def _heading(version: Version) -> str:
    return f"Version {version.version}" + ", pooled" * bool(
        version.group_weights or version.weight_curves
    )


ROUTES = [Route("/registry", entries), Route("/registry/{name}", one_entry)]
