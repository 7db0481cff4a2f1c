from typing import Annotated

from fastapi import Query, Request, Response

from stackledger.domain.evaluations import evaluating, stored_evaluations
from stackledger.schemas.common import Page
from stackledger.schemas.evaluations import Evaluation, EvaluationRequest
from stackledger.schemas.queries import EvaluationQuery
from stackledger.server.api.exports import CSV_TOO, reply_with_list
from stackledger.server.api.routing import creates, new_router, reply, reply_created
from stackledger.server.http.context import context_of

router = new_router("/evaluations", "evaluations")

_CSV_COLUMNS = (
    "fit_id",
    "matrix_id",
    "score",
    "n_rows",
    "look",
    "looks_since",
    "verdict",
    "status",
    "mean_score",
    "conclusion",
)


@router.post("", **creates(Evaluation))
def create_evaluation(request: Request, body: EvaluationRequest) -> Response:
    """Score a fit on one or more test sets. This opens them: later fits can only explore them."""
    return reply_created(*evaluating.Evaluating(*context_of(request), body).run())


@router.get("", response_model=Page[Evaluation], responses=CSV_TOO)
def list_evaluations(request: Request, query: Annotated[EvaluationQuery, Query()]) -> Response:
    return reply_with_list(
        request, query, stored_evaluations.list_evaluations, "evaluations", _CSV_COLUMNS
    )


@router.get("/{id}", response_model=Evaluation)
def get_evaluation(request: Request, id: str) -> Response:
    return reply(stored_evaluations.get_evaluation(*context_of(request), id))
