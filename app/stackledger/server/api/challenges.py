from typing import Annotated

from fastapi import Query, Request, Response

from stackledger.domain.evaluations import challenges
from stackledger.schemas.common import Page
from stackledger.schemas.evaluations import Challenge, ChallengeRequest
from stackledger.schemas.queries import EvaluationQuery
from stackledger.server.api.exports import CSV_TOO, reply_with_list
from stackledger.server.api.routing import creates, new_router, reply, reply_created
from stackledger.server.http.context import context_of

router = new_router("/challenges", "challenges")

_CSV_COLUMNS = ("fit_id", "against_fit_id", "matrix_id", "won")


@router.post("", **creates(Challenge))
def create_challenge(request: Request, body: ChallengeRequest) -> Response:
    """Does one fit beat another? The answer is yes or no, and the test set stays sealed."""
    return reply_created(*challenges.Challenging(*context_of(request), body).run())


@router.get("", response_model=Page[Challenge], responses=CSV_TOO)
def list_challenges(request: Request, query: Annotated[EvaluationQuery, Query()]) -> Response:
    return reply_with_list(request, query, challenges.list_challenges, "challenges", _CSV_COLUMNS)


@router.get("/{id}", response_model=Challenge)
def get_challenge(request: Request, id: str) -> Response:
    return reply(challenges.get_challenge(*context_of(request), id))
