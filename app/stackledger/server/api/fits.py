from typing import Annotated

from fastapi import Query, Request, Response

from stackledger.domain.audit import lineage
from stackledger.domain.fits import comparison, fitting, prediction, stored_fits
from stackledger.domain.fits.requests import FitRequest, PredictionRequest
from stackledger.domain.series import round_fits
from stackledger.schemas.audit import FitExport, Lineage
from stackledger.schemas.common import Page
from stackledger.schemas.comparisons import FitComparison
from stackledger.schemas.fits import Fit, FitSummary, Prediction, Reproduction
from stackledger.schemas.queries import FitQuery
from stackledger.server.api.exports import CSV_TOO, reply_with_list
from stackledger.server.api.long_requests import SHOWS_PROGRESS, answer_when_done
from stackledger.server.api.routing import creates, needs, new_router, reply, reply_created
from stackledger.server.http.context import context_of

router = new_router("/fits", "fits")

_CSV_COLUMNS = ("matrix_id", "method", "unit", "n_rows", "objective", "intercept", "weights")


@router.post("", **creates(Fit, more=SHOWS_PROGRESS))
async def create_fit(request: Request, body: FitRequest) -> Response:
    """Fit weights on a matrix. This spends the matrix's units: they can never be test units."""
    return await answer_when_done(
        request, lambda: reply_created(*fitting.create_fit(*context_of(request), body))
    )


@router.get("", response_model=Page[FitSummary], responses=CSV_TOO)
def list_fits(request: Request, query: Annotated[FitQuery, Query()]) -> Response:
    return reply_with_list(request, query, stored_fits.list_fits, "fits", _CSV_COLUMNS)


@router.get("/{id}", response_model=Fit)
def get_fit(request: Request, id: str) -> Response:
    return reply(stored_fits.get_fit(*context_of(request), id))


@router.post("/{id}/verify", response_model=Reproduction, openapi_extra=needs("reader"))
def verify_fit(request: Request, id: str) -> Response:
    """Refit from the stored matrix or series, and compare."""
    return reply(round_fits.reproduce_any_fit(*context_of(request), id))


@router.post("/{id}/predictions", response_model=Prediction, openapi_extra=needs("reader"))
def predict(request: Request, id: str, body: PredictionRequest) -> Response:
    """Apply the weights to new densities, predictions, means with variances, or draws."""
    return reply(prediction.apply_fit(*context_of(request), id, body), exclude_none=True)


@router.get("/{id}/comparison/{other_id}", response_model=FitComparison)
def compare_fits(request: Request, id: str, other_id: str) -> Response:
    return reply(comparison.compare_fits(*context_of(request), id, other_id))


@router.get("/{id}/lineage", response_model=Lineage)
def get_lineage(request: Request, id: str) -> Response:
    return reply(lineage.get_lineage(*context_of(request), id))


@router.get("/{id}/export", response_model=FitExport)
def export_fit(request: Request, id: str) -> Response:
    """Weights, provenance, digests, evaluations and ledger entries, for a report or an audit."""
    return reply(lineage.export_fit(*context_of(request), id))
