"""Stacking sets and test sets. No page reads a matrix's values, since that counts as a look."""

from typing import Any, get_args

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stackledger.domain.evaluations.stored_evaluations import list_evaluations
from stackledger.domain.fits.stored_fits import list_fits
from stackledger.domain.guard.views import get_matrix, list_matrices
from stackledger.domain.ledger.entries import list_entries
from stackledger.domain.matrices.declaration import LIKELIHOOD_DRAWS
from stackledger.schemas.columns import ROLES
from stackledger.schemas.matrices import Scheme
from stackledger.schemas.queries import EvaluationQuery, FitQuery, LedgerQuery, MatrixQuery
from stackledger.server.dashboard.formats import SCALES
from stackledger.server.dashboard.queries import project_of, query_of
from stackledger.server.dashboard.rendering import render
from stackledger.server.http.context import context_of
from stackledger.stacking.methods import DECLARED_METHODS
from stackledger.stacking.options import Option
from stackledger.stacking.recipes import fit_options, methods_for, rules_for

RECENT = 10


def uploaded(request: Request) -> Response:
    project = project_of(request)
    page = list_matrices(*context_of(request), query_of(request, MatrixQuery, project=project))
    return render(request, "matrices.html", project, page=page)


def one_matrix(request: Request) -> Response:
    store, caller = context_of(request)
    matrix = get_matrix(store, caller, request.path_params["id"])
    return render(
        request,
        "matrix.html",
        matrix.project,
        matrix=matrix,
        fits=list_fits(store, caller, FitQuery(matrix=matrix.id, limit=RECENT)),
        evaluations=list_evaluations(
            store, caller, EvaluationQuery(matrix=matrix.id, limit=RECENT)
        ),
        history=list_entries(store, matrix.project, LedgerQuery(concerns=matrix.id, limit=RECENT)),
        options=_form_options(matrix.kind),
    )


def _form_options(kind: str) -> dict[str, Option]:
    """Declared weights come from elsewhere, so they come through the API."""
    methods = [each for name, each in methods_for(kind).items() if name not in DECLARED_METHODS]
    return fit_options(methods, [*rules_for(kind).values()])


def upload(request: Request) -> Response:
    schemes = [scheme for scheme in get_args(Scheme) if scheme != "in_sample"]
    choices: dict[str, Any] = {
        "scales": SCALES | {LIKELIHOOD_DRAWS: "draw of the log likelihood"},
        "schemes": schemes,
        "roles": ROLES,
    }
    return render(request, "upload.html", project_of(request), **choices)


ROUTES = [
    Route("/matrices", uploaded),
    Route("/matrices/{id}", one_matrix),
    Route("/upload", upload),
]
