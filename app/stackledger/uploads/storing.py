"""Storing an upload: blobs first, then its row, overlaps and ledger entry in one transaction."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sqlalchemy import Connection

from stackledger.access import Caller
from stackledger.ledger.chain import Action, Book, open_book, read_head
from stackledger.ledger.records import find_repeat, new_record, note_repeat, write_record
from stackledger.matrices.codec import Layout, encode
from stackledger.matrices.content import Content
from stackledger.matrices.drafts import Draft
from stackledger.matrices.preparation import prepare
from stackledger.matrices.records import StoredMatrix, amend_matrix, read_matrix_row
from stackledger.overlap.by_id import cohort_key
from stackledger.overlap.records import overlap_digests, overlap_rows, write_overlaps
from stackledger.overlap.search import OverlapSearch, counterparts
from stackledger.overlap.specimen import Specimen
from stackledger.schemas.common import kind_of
from stackledger.schemas.matrices import Declaration, Matrix, MatrixContent, MatrixPreview
from stackledger.storage import Store
from stackledger.storage.blobs import Blob
from stackledger.storage.encoding import digest
from stackledger.storage.schema import matrices
from stackledger.tables import canonical_ids

_DECLARED = {"role", "unit", "scale", "aggregate", "scheme", "outcome", "history"}


def preview_matrix(store: Store, declaration: Declaration, draft: Draft) -> MatrixPreview:
    """A dry run. It looks for no overlaps, which would probe sealed values off the record."""
    content = prepare(draft, declaration, store.settings)
    layout, _ = encode(content)
    return MatrixPreview(**dict(_describe(declaration, draft, content, layout)))


def upload_matrix(
    store: Store, caller: Caller, declaration: Declaration, draft: Draft
) -> tuple[StoredMatrix, bool]:
    """Returns the matrix, and whether it is new."""
    project = caller.working_project(declaration.project)
    content = prepare(draft, declaration, store.settings)
    layout, blobs = encode(content)
    fingerprint = digest([layout.model_dump(), declaration.model_dump(include=_DECLARED)])
    is_test = declaration.role == "test"
    specimen = Specimen.of_upload(
        store.summaries, layout, declaration.unit, declaration.cohort, content
    )
    search = OverlapSearch(store, specimen)
    with store.database.read() as connection:
        read_head(connection, project)
        known = _find_same(connection, project, fingerprint, declaration.cohort)
        others = [] if known else counterparts(connection, project, of_test=is_test)

    # The slow part runs before the lock is taken, and the disk works meanwhile.
    with ThreadPoolExecutor(1) as writer:
        written = writer.map(lambda blob: store.blobs.put(project, blob), blobs)
        description = _describe(declaration, draft, content, layout)
        search.run_ahead(others)
        list(written)

    with open_book(store, project, caller.name) as book:
        _replace_lost_blobs(store, project, blobs)
        if known := _find_same(book.connection, project, fingerprint, declaration.cohort):
            return _repeat(book, known, declaration), False
        record = Matrix(
            **dict(description),
            **new_record(book, "mat", declaration),
            provenance=declaration.provenance,
        )
        found = search.run(counterparts(book.connection, project, of_test=is_test))
        _write(book, record, declaration, layout, fingerprint, overlap_rows(record.id, found))
        return read_matrix_row(book.connection, record.id), True


def _describe(
    declaration: Declaration, draft: Draft, content: Content, layout: Layout
) -> MatrixContent:
    n_subjects = None
    if content.subjects is not None:
        clustered = declaration.unit == "observation"
        n_subjects = canonical_ids(content.subjects).n_unique() if clustered else content.n_rows
    notes = [
        f"Attribute {name!r} varies within a subject, so aggregate=sum left it out."
        for name in draft.content.attributes
        if name not in content.attributes
    ]
    return MatrixContent(
        **declaration.model_dump(include=_DECLARED),
        cohort=declaration.cohort,
        kind=kind_of(declaration.scale),
        n_rows=content.n_rows,
        n_subjects=n_subjects,
        models=list(content.models),
        ids=layout.ids,
        attributes=list(content.attributes),
        has_row_weights=content.row_weights is not None,
        offsets=list(draft.offsets),
        sha256=digest(layout.model_dump()),
        reading=draft.reading | {"notes": [*draft.reading["notes"], *notes]},
    )


def _find_same(
    connection: Connection, project: str, fingerprint: str, cohort: str | None
) -> StoredMatrix | None:
    """After a correction, a pipeline may send either the old cohort or the new."""
    for matrix in map(StoredMatrix, find_repeat(connection, matrices, project, fingerprint)):
        cohorts = (cohort_key(matrix.cohort), cohort_key(matrix.declared.cohort))
        if not matrix.withdrawn and cohort_key(cohort) in cohorts:
            return matrix
    return None


def _replace_lost_blobs(store: Store, project: str, blobs: list[Blob]) -> None:
    """An erasure of equal values may have run since they were written."""
    for blob in blobs:
        if not store.blobs.has(project, blob.sha256):
            store.blobs.put(project, blob)


def _repeat(book: Book, matrix: StoredMatrix, declaration: Declaration) -> StoredMatrix:
    action = Action.MATRIX_RESTORED if matrix.erased else Action.MATRIX_REPEATED
    note_repeat(book, action, matrix.id, declaration)
    return amend_matrix(book.connection, matrix.id, trace_blob=None) if matrix.erased else matrix


def _write(
    book: Book,
    record: Matrix,
    declaration: Declaration,
    layout: Layout,
    fingerprint: str,
    overlaps: list[dict[str, Any]],
) -> None:
    write_record(
        book,
        Action.MATRIX_UPLOADED,
        record,
        declaration,
        models=record.models,
        facets=[("role", record.role), ("unit", record.unit)],
        columns={
            "fingerprint": fingerprint,
            "role": record.role,
            "n_rows": record.n_rows,
            "layout": layout.model_dump_json(),
            "cohort": record.cohort,
            "withdrawn": False,
        },
        details={
            "name": record.name,
            "role": record.role,
            "cohort": record.cohort,
            "sha256": record.sha256,
            "overlaps": overlap_digests(overlaps),
        },
    )
    write_overlaps(book.connection, overlaps)
