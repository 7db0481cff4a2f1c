"""Recognising an upload that the project holds already, so that a pipeline can be rerun."""

from contextlib import suppress

from sqlalchemy import Connection, select

from stackledger.domain.ledger.hashed_rows import find_repeat
from stackledger.domain.matrices.codec import Layout
from stackledger.domain.matrices.declaration import Declaration
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.labels import cohort_key
from stackledger.domain.matrices.sameness import NOISE, are_the_same, checksum_of
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.errors import DamagedBlobError
from stackledger.storage import Store
from stackledger.storage.schema import matrices

_REQUIRED = ("role", "unit", "scale", "aggregate")
_OPTIONAL = ("scheme", "outcome", "history")


class RepeatSearch:
    """Remembers its answers, so that under the lock only late arrivals are left to compare."""

    def __init__(
        self, store: Store, declaration: Declaration, draft: Draft, layout: Layout, fingerprint: str
    ) -> None:
        self._store, self._declaration, self._draft = store, declaration, draft
        self._layout, self._fingerprint = layout, fingerprint
        self.checksum = checksum_of(draft.content)
        self._answers: dict[str, bool] = {}

    def find(self, connection: Connection, project: str) -> StoredMatrix | None:
        """The very same upload if there is one, and else the oldest that is as good as that."""
        alike = select(matrices).where(
            matrices.c.project == project,
            matrices.c.n_rows == self._layout.n_rows,
            matrices.c.checksum.between(self.checksum - 2 * NOISE, self.checksum + 2 * NOISE),
        )
        exact = map(StoredMatrix, find_repeat(connection, matrices, project, self._fingerprint))
        near = sorted(map(StoredMatrix, connection.execute(alike)), key=lambda matrix: matrix.seq)
        candidates = [m for m in (*exact, *near) if not m.withdrawn and self._agrees_with(m)]
        candidates.sort(key=self._fit_of_declaration)
        return next(filter(self._has_the_same_content, candidates), None)

    def _agrees_with(self, matrix: StoredMatrix) -> bool:
        """What only one of the two declares is no difference."""
        stated, stored = self._declaration, matrix.declared
        return (
            all(getattr(stated, field) == getattr(stored, field) for field in _REQUIRED)
            and all(
                len({getattr(stated, field), matrix.stated(field)} - {None}) < 2
                for field in _OPTIONAL
            )
            and (None in (stated.cohort, matrix.cohort) or self._names_its_cohort(matrix))
            and (matrix.layout.scale, set(stored.models))
            == (self._layout.scale, set(self._layout.models))
        )

    def _names_its_cohort(self, matrix: StoredMatrix) -> bool:
        """After a correction, a pipeline may send either the old cohort or the new."""
        cohorts = (cohort_key(matrix.cohort), cohort_key(matrix.declared.cohort))
        return cohort_key(self._declaration.cohort) in cohorts

    def _fit_of_declaration(self, matrix: StoredMatrix) -> tuple[bool, bool]:
        """A noisy rerun must not lead back to a matrix that its own upload once superseded."""
        return matrix.superseded_by is not None, not self._names_its_cohort(matrix)

    def _has_the_same_content(self, matrix: StoredMatrix) -> bool:
        if matrix.layout == self._layout:
            return True
        if matrix.id not in self._answers:
            self._answers[matrix.id] = False
            with suppress(DamagedBlobError):
                self._answers[matrix.id] = not matrix.erased and are_the_same(
                    self._draft.content, matrix.load(self._store), [self._draft.row_numbers]
                )
        return self._answers[matrix.id] and not matrix.erased
