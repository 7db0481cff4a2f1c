"""Past fits, one fit, and two side by side."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stackledger.domain.audit.lineage import get_lineage
from stackledger.domain.fits.comparison import compare_fits
from stackledger.domain.fits.stored_fits import get_fit, list_fits
from stackledger.errors import InvalidInputError
from stackledger.schemas.queries import FitQuery
from stackledger.server.dashboard import snippets
from stackledger.server.dashboard.charts.fit import levels_side_by_side, side_by_side_grid
from stackledger.server.dashboard.charts.measure import Measure
from stackledger.server.dashboard.fit_report import report_of
from stackledger.server.dashboard.queries import project_of, query_of
from stackledger.server.dashboard.rendering import render
from stackledger.server.http.context import context_of
from stackledger.stacking.methods import METHODS


def past_fits(request: Request) -> Response:
    project = project_of(request)
    page = list_fits(*context_of(request), query_of(request, FitQuery, project=project))
    methods = list(dict.fromkeys(method.name for method in METHODS))
    return render(request, "fits.html", project, page=page, methods=methods)


def one_fit(request: Request) -> Response:
    fit = get_fit(*context_of(request), request.path_params["id"])
    lineage = get_lineage(*context_of(request), fit.id)
    return render(
        request,
        "fit/page.html",
        fit.project,
        fit=fit,
        lineage=lineage,
        snippets=snippets.using_fit(request, fit),
        **report_of(fit, lineage),
    )


def side_by_side(request: Request) -> Response:
    chosen = request.query_params.getlist("fit")
    if len(chosen) != 2:
        raise InvalidInputError("Tick exactly two fits in the list, then compare them.")
    comparison = compare_fits(*context_of(request), *chosen)
    first, second = comparison.first, comparison.second
    return render(
        request,
        "comparison.html",
        first.project,
        comparison=comparison,
        measures=[Measure.of(first), Measure.of(second)],
        grid=side_by_side_grid(comparison.weights),
        by_level=levels_side_by_side(comparison),
    )


ROUTES = [Route("/fits", past_fits), Route("/fits/{id}", one_fit), Route("/compare", side_by_side)]
