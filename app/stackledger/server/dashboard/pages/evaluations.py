"""Evaluations, and the step that leads to one."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stackledger.domain.evaluations.stored_evaluations import get_evaluation, list_evaluations
from stackledger.domain.fits.stored_fits import get_fit
from stackledger.domain.guard.views import get_matrix, list_matrices
from stackledger.schemas.queries import EvaluationQuery, MatrixQuery
from stackledger.server.dashboard.charts import evaluation as charts
from stackledger.server.dashboard.charts.measure import Measure
from stackledger.server.dashboard.queries import project_of, query_of
from stackledger.server.dashboard.rendering import render
from stackledger.server.http.context import context_of


def past_evaluations(request: Request) -> Response:
    project = project_of(request)
    query = query_of(request, EvaluationQuery, project=project)
    page = list_evaluations(*context_of(request), query)
    return render(request, "evaluations.html", project, page=page)


def one_evaluation(request: Request) -> Response:
    store, caller = context_of(request)
    evaluation = get_evaluation(store, caller, request.path_params["id"])
    fit = get_fit(store, caller, evaluation.fit_id)
    measure = Measure.of(fit)
    return render(
        request,
        "evaluation.html",
        evaluation.project,
        evaluation=evaluation,
        fit=fit,
        test_set=get_matrix(store, caller, evaluation.matrix_id),
        measure=measure,
        baselines=charts.against_baselines(evaluation, measure),
        coverage=charts.coverage(evaluation),
        models=charts.against_models(evaluation, measure),
    )


def choose_test_set(request: Request) -> Response:
    fit = get_fit(*context_of(request), request.path_params["id"])
    query = query_of(request, MatrixQuery, project=fit.project, role="test")
    page = list_matrices(*context_of(request), query)
    return render(request, "evaluate.html", fit.project, fit=fit, page=page)


ROUTES = [
    Route("/evaluations", past_evaluations),
    Route("/evaluations/{id}", one_evaluation),
    Route("/fits/{id}/evaluate", choose_test_set),
]
