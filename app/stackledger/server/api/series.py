from typing import Annotated

from fastapi import Path, Query, Request, Response

from stackledger.domain.series import creating, issuing, outcomes, scores
from stackledger.domain.series.requests import OutcomesRequest, RoundRequest, SeriesRequest
from stackledger.schemas.common import SLUG_PATTERN, Page
from stackledger.schemas.queries import ProjectQuery
from stackledger.schemas.series import Outcomes, Release, Round, Series, SeriesSettings
from stackledger.server.api.routing import creates, new_router, reply, reply_created
from stackledger.server.http.context import context_of

router = new_router("/series", "series")

SeriesName = Annotated[str, Path(pattern=SLUG_PATTERN, examples=["load"])]


@router.post("", **creates(SeriesSettings))
def create_series(request: Request, body: SeriesRequest) -> Response:
    return reply_created(*creating.create_series(*context_of(request), body))


@router.get("", response_model=Page[SeriesSettings])
def list_series(request: Request, query: Annotated[ProjectQuery, Query()]) -> Response:
    store, caller = context_of(request)
    return reply(creating.list_series(store, caller.working_project(query.project), query))


@router.get("/{name}", response_model=Series)
def get_series(request: Request, name: SeriesName, project: str | None = None) -> Response:
    """Scores so far and by round, against the latest outcomes."""
    store, caller = context_of(request)
    return reply(scores.get_series(store, caller.working_project(project), name))


@router.post("/{name}/rounds", **creates(Round))
def add_round(
    request: Request, name: SeriesName, body: RoundRequest, project: str | None = None
) -> Response:
    """Combine forecasts, by weights from the outcomes whose `as_of` is before their `origin`."""
    store, caller = context_of(request)
    project = caller.working_project(project)
    return reply_created(*issuing.Issuing(body).run(store, caller, project, name))


@router.get("/{name}/rounds/{origin}", response_model=Round)
def get_round(
    request: Request,
    name: SeriesName,
    origin: Annotated[str, Path(max_length=100, examples=["latest"])],
    project: str | None = None,
) -> Response:
    """`origin` may be `latest`."""
    return reply(issuing.get_round(*context_of(request), project, name, origin))


@router.post("/{name}/outcomes", **creates(Release))
def add_outcomes(
    request: Request, name: SeriesName, body: OutcomesRequest, project: str | None = None
) -> Response:
    """A later `as_of` revises an outcome, and both values are kept."""
    store, caller = context_of(request)
    project = caller.working_project(project)
    return reply_created(*outcomes.Releasing(body).run(store, caller, project, name))


@router.get("/{name}/outcomes", response_model=Outcomes)
def get_outcomes(request: Request, name: SeriesName, project: str | None = None) -> Response:
    store, caller = context_of(request)
    return reply(outcomes.get_outcomes(store, caller.working_project(project), name))
