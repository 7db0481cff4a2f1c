from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Form, Query, Request, Response

from stackledger.domain.guard import corrections, download, views
from stackledger.domain.matrices.declaration import Declaration, MatrixUpload
from stackledger.domain.matrices.drafts import Draft, draft_from_files, draft_from_json
from stackledger.domain.matrices.validation import check_declaration
from stackledger.domain.uploads.storing import Upload
from stackledger.schemas.common import Page, Reasoned
from stackledger.schemas.matrices import (
    CohortCorrection,
    Distinction,
    Matrix,
    MatrixPreview,
    MatrixUnit,
    MatrixValues,
)
from stackledger.schemas.queries import MatrixQuery, UnitQuery
from stackledger.server.api.exports import CSV_TOO, reply_with_list, reply_with_values
from stackledger.server.api.routing import creates, needs, new_router, reply, reply_created
from stackledger.server.api.upload_form import FileUpload, refuse_repeated_fields
from stackledger.server.http.context import context_of
from stackledger.settings import Settings

router = new_router("/matrices", "matrices")

_CSV_COLUMNS = ("role", "unit", "scale", "n_rows", "models", "cohort", "state", "sha256")
_UPLOAD = creates(Matrix, repeat=Matrix | MatrixPreview)


@router.post("", **_UPLOAD)
def upload_json(request: Request, upload: MatrixUpload) -> Response:
    """Upload a matrix of held-out scores or predictions."""
    return _upload(request, upload, lambda settings: draft_from_json(upload, settings))


@router.post("/files", dependencies=[Depends(refuse_repeated_fields)], **_UPLOAD)
def upload_files(
    request: Request, upload: Annotated[FileUpload, Form(media_type="multipart/form-data")]
) -> Response:
    """Upload a matrix as one or more files: CSV, xlsx, Parquet, Arrow, npy, NONMEM or Monolix."""

    def read(settings: Settings) -> Draft:
        options, trained_on = upload.read_options(), upload.training_ids()
        return draft_from_files(upload.sources(), options, trained_on, settings)

    return _upload(request, upload, read)


def _upload(
    request: Request, declaration: Declaration, read: Callable[[Settings], Draft]
) -> Response:
    store, caller = context_of(request)
    caller.scope(declaration.project)
    check_declaration(declaration)
    upload = Upload(store, declaration, read(store.settings))
    if declaration.dry_run:
        return reply(upload.preview())
    matrix_id, is_new = upload.save(caller)
    return reply_created(views.get_matrix(store, caller, matrix_id), is_new)


@router.get("", response_model=Page[Matrix], responses=CSV_TOO)
def list_matrices(request: Request, query: Annotated[MatrixQuery, Query()]) -> Response:
    return reply_with_list(request, query, views.list_matrices, "matrices", _CSV_COLUMNS)


@router.get("/{id}", response_model=Matrix)
def get_matrix(request: Request, id: str) -> Response:
    return reply(views.get_matrix(*context_of(request), id))


@router.get("/{id}/units", response_model=Page[MatrixUnit])
def list_units(request: Request, id: str, query: Annotated[UnitQuery, Query()]) -> Response:
    """Each row's id and state, in order; never a value. It lists all that a refusal concerns."""
    return reply(views.list_units(*context_of(request), id, query))


@router.post("/{id}/distinct", response_model=Matrix)
def declare_distinct(request: Request, id: str, statement: Distinction) -> Response:
    """State that these are other units with the same numbers. No overlap by value is lifted."""
    corrections.declare_distinct(*context_of(request), id, statement)
    return get_matrix(request, id)


@router.patch("/{id}", response_model=Matrix, openapi_extra=needs("admin"))
def correct_cohort(request: Request, id: str, correction: CohortCorrection) -> Response:
    """Correct the cohort. Overlaps by id are found afresh; those by value stand."""
    corrections.correct_cohort(*context_of(request), id, correction)
    return get_matrix(request, id)


@router.post("/{id}/withdraw", response_model=Matrix)
def withdraw_matrix(request: Request, id: str, body: Reasoned) -> Response:
    """Withdraw your own upload, if it was never used. It then blocks nothing."""
    corrections.withdraw_matrix(*context_of(request), id, body.reason)
    return get_matrix(request, id)


@router.get("/{id}/values", response_model=MatrixValues)
def download_values(request: Request, id: str) -> Response:
    """Refused while any unit is sealed. It counts as a look at the matrix's units."""
    return reply_with_values(download.download_values(*context_of(request), id))


@router.delete("/{id}/values", response_model=Matrix, openapi_extra=needs("admin"))
def erase_values(
    request: Request,
    id: str,
    reason: Annotated[str | None, Query(max_length=1000)] = None,
    body: Reasoned | None = None,
) -> Response:
    """Free the values and keep the history. The reason may come in the query or the body."""
    corrections.erase_values(*context_of(request), id, body.reason if body else reason)
    return get_matrix(request, id)
