"""Storing an upload: blobs first, then its row, overlaps and ledger entry in one transaction."""

from concurrent.futures import ThreadPoolExecutor

from stackledger.domain.access import Caller
from stackledger.domain.guard.budgets import grant_budget
from stackledger.domain.guard.corrections import set_cohort
from stackledger.domain.guard.superseding import find_superseded, link_correction, supersede
from stackledger.domain.ledger.chain import Action, LockedChain, lock_chain, read_head
from stackledger.domain.ledger.hashed_rows import new_record, note_repeat, write_record
from stackledger.domain.ledger.identity import matrix_digest, matrix_fingerprint
from stackledger.domain.matrices.codec import encode
from stackledger.domain.matrices.declaration import Declaration
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.labels import clusters_of
from stackledger.domain.matrices.parts import named_parts
from stackledger.domain.matrices.preparation import prepare
from stackledger.domain.matrices.stored_matrix import (
    Amendments,
    StoredMatrix,
    amend_matrix,
    read_matrix_row,
)
from stackledger.domain.matrices.times import latest_time
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.search import OverlapSearch, counterparts
from stackledger.domain.overlap.stored_overlaps import Found, OverlapChange
from stackledger.domain.uploads.repeats import RepeatSearch
from stackledger.schemas.matrices import Matrix, MatrixContent, MatrixPreview
from stackledger.storage import Store

_DECLARED = {"role", "unit", "scale", "aggregate", "scheme", "outcome", "history"}


class Upload:
    def __init__(self, store: Store, declaration: Declaration, draft: Draft) -> None:
        self._store = store
        self._draft, self._declaration = prepare(draft, declaration, store.settings)
        self._declared = self._draft.with_ids(dict.fromkeys(self._draft.inferred))
        self._layout, self._blobs = encode(self._declared.content)

    def preview(self) -> MatrixPreview:
        """A dry run. It looks for no overlaps, which would probe sealed values off the record."""
        return MatrixPreview(**dict(self._describe()))

    def save(self, caller: Caller) -> tuple[str, bool]:
        """Returns the matrix's id, and whether it is new."""
        store, stated, draft, layout = self._store, self._declaration, self._draft, self._layout
        project, is_test = caller.working_project(stated.project), stated.role == "test"
        fingerprint = matrix_fingerprint(layout.model_dump(), stated.model_dump(include=_DECLARED))
        repeats = RepeatSearch(store, stated, self._declared, layout, fingerprint)
        compared = ComparedMatrix.of_upload(
            store.summaries, layout, stated.unit, stated.cohort, draft
        )
        with store.database.read() as connection:
            read_head(connection, project)
            known = repeats.find(connection, project)
            others = [] if known else counterparts(connection, project, of_test=is_test)
            wrong = stated.supersedes and find_superseded(
                connection, caller, project, stated.supersedes, known
            )
        search = OverlapSearch(store, compared, len(others))
        if wrong and not known:  # Refused now, it leaves no blob behind.
            link_correction(store, compared, wrong, search.run([wrong]).get(wrong.id, {}))

        # The slow part runs before the lock is taken, and the disk works meanwhile. The very same
        # upload is written again, which mends a damaged blob.
        with ThreadPoolExecutor(1) as writer:
            blobs = self._blobs if not known or known.layout == layout else []
            written = writer.map(lambda blob: store.blobs.put(project, blob), blobs)
            description = self._describe()
            search.run_ahead(others)
            list(written)

        with lock_chain(store, project, caller.name) as chain:
            known = repeats.find(chain.connection, project)
            if not known or known.layout == layout:
                self._replace_lost_blobs(project)
            if known:
                matrix = self._repeat(chain, known, repeats.checksum)
            else:
                found = search.run(counterparts(chain.connection, project, of_test=is_test))
                matrix = self._write(chain, description, found, fingerprint, repeats.checksum)
            if stated.supersedes:
                supersede(store, chain, caller, matrix, stated.supersedes)
            if stated.challenges:
                grant_budget(chain, matrix, stated.challenges)
            return matrix.id, not known

    def _describe(self) -> MatrixContent:
        stated, draft, content = self._declaration, self._draft, self._draft.content
        n_subjects = None
        if "subjects" in content.ids:
            clusters = clusters_of(content.ids, stated.unit)
            n_subjects = len(clusters.names) if clusters else content.n_rows
        return MatrixContent(
            **stated.model_dump(include=_DECLARED),
            cohort=stated.cohort,
            kind=content.kind,
            n_rows=content.n_rows,
            n_subjects=n_subjects,
            models=list(content.models),
            **named_parts(content),
            **stated.model_dump(include={"missing", "reduce", "model_info"}),
            ids=draft.named_ids,
            row_numbers=draft.has_gaps_in_row_numbers,
            latest_time=latest_time(content.ids),
            n_trained_on=None if draft.trained_on is None else len(draft.trained_on),
            attributes=list(content.attributes),
            has_row_weights=content.row_weights is not None,
            offsets=list(content.offsets),
            sha256=matrix_digest(self._layout.model_dump()),
            reading=draft.reading,
        )

    def _replace_lost_blobs(self, project: str) -> None:
        """An erasure of equal values may have run since they were written."""
        for blob in self._blobs:
            if not self._store.blobs.has(project, blob.sha256):
                self._store.blobs.put(project, blob)

    def _repeat(self, chain: LockedChain, matrix: StoredMatrix, checksum: float) -> StoredMatrix:
        stated = self._declaration
        action = Action.MATRIX_RESTORED if matrix.erased else Action.MATRIX_REPEATED
        added = {
            field: value
            for field, value in stated.model_dump(include=_DECLARED, exclude_none=True).items()
            if matrix.stated(field) is None
        }
        if (info := matrix.model_info | stated.model_info) != matrix.model_info:
            added["model_info"] = {model: own.model_dump() for model, own in info.items()}
        if added:
            text = Amendments(**dict(matrix.amendments) | added).as_text()
            matrix = amend_matrix(chain.connection, matrix.id, amendments=text)
            added["amendments"] = {matrix.id: text}
        sent = matrix_digest(self._layout.model_dump())
        note_repeat(chain, action, matrix.id, stated, sha256=sent, **added)
        if matrix.erased:
            matrix = amend_matrix(chain.connection, matrix.id, trace_blob=None, checksum=checksum)
        if stated.cohort and not (matrix.cohort or matrix.declared.cohort):
            set_cohort(self._store, chain, matrix, stated.cohort, "A repeat of the upload named it")
        return matrix

    def _write(
        self,
        chain: LockedChain,
        description: MatrixContent,
        found: dict[str, Found],
        fingerprint: str,
        checksum: float,
    ) -> StoredMatrix:
        stated, layout, change = self._declaration, self._layout, OverlapChange()
        record = Matrix(
            **dict(description), **new_record(chain, "mat", stated), provenance=stated.provenance
        )
        for other_id, overlap in found.items():
            change.add(record.id, other_id, overlap)
        amendments = Amendments(inferred=self._draft.inferred).as_text()
        write_record(
            chain,
            Action.MATRIX_UPLOADED,
            record,
            stated,
            models=record.models,
            facets=[("role", record.role), ("unit", record.unit)],
            columns={
                "fingerprint": fingerprint,
                "role": record.role,
                "n_rows": record.n_rows,
                "layout": layout.model_dump_json(),
                "cohort": record.cohort,
                "withdrawn": False,
                "checksum": checksum,
                "amendments": amendments,
            },
            details=record.model_dump(include={"name", "role", "cohort", "sha256"})
            | change.details
            | {"amendments": {record.id: amendments}},
        )
        change.write(chain.connection)
        return read_matrix_row(chain.connection, record.id)
