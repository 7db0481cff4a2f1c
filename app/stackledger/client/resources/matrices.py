import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, overload

from stackledger.client.failures import NoIdsWarning
from stackledger.client.resources.connection import Connection, Tags, id_of
from stackledger.client.results import Matrix, MatrixPreview
from stackledger.client.sending.encoding import api_path, json_text
from stackledger.client.uploads import build_form
from stackledger.client.uploads.prepared import PreparedMatrix
from stackledger.schemas import matrices
from stackledger.schemas.common import Role, Scale, Unit
from stackledger.schemas.matrices import MatrixValues

MatrixRef = str | matrices.Matrix


class Matrices(Connection):
    @overload
    def upload(
        self,
        data: Any,
        *,
        role: Role,
        unit: Unit,
        scale: Scale,
        models: Sequence[str] | None = None,
        subjects: Any = None,
        observations: Any = None,
        y: Any = None,
        dry_run: Literal[False] = False,
        **options: Any,
    ) -> Matrix: ...

    @overload
    def upload(
        self, data: PreparedMatrix, *, role: Role, dry_run: Literal[False] = False, **options: Any
    ) -> Matrix: ...

    @overload
    def upload(
        self, data: Any, *, role: Role, dry_run: Literal[True], **options: Any
    ) -> MatrixPreview: ...

    def upload(
        self,
        data: Any,
        *,
        role: Role,
        unit: Unit | None = None,
        scale: Scale | None = None,
        dry_run: bool = False,
        name: str | None = None,
        tags: Tags | None = None,
        provenance: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Matrix | MatrixPreview:
        """Upload held-out scores or predictions: a row per unit and a column per model.

        `data` is an array (name its columns in `models`), a frame, a dict of columns, a path, an
        open binary file, a list of paths or files, or what an adapter returns, which knows its
        own `unit` and `scale`. `subjects`, `observations`, `y` and `row_weights` each take values
        or the name of a column. Other options are the API's.
        """
        declared = {"role": role, "unit": unit, "scale": scale, "dry_run": dry_run}
        fields = self._scoped(declared | self._described(name, tags, provenance) | options)
        form = build_form(data, fields)
        response = self._transport.send(
            "POST",
            api_path("matrices", "files"),
            repeatable=True,
            content=form,
            headers=form.headers,
        )
        if dry_run:
            return self._parse(MatrixPreview, response)
        matrix = self._parse(Matrix, response)
        if not matrix.ids:
            warnings.warn(
                "This matrix has no ids, so the service can recognise its units only by their "
                f"values. With `{matrix.unit}s`, it also knows them after a refit of the models.",
                NoIdsWarning,
                stacklevel=2,
            )
        return matrix

    def get_matrix(self, matrix: MatrixRef) -> Matrix:
        return self._get(Matrix, api_path("matrices", id_of(matrix)))

    def matrices(self, **filters: Any) -> Iterator[Matrix]:
        """Newest first. Filters: role, unit, model, tag, actor, since, until, text, limit."""
        return self._pages(Matrix, api_path("matrices"), **self._scoped(filters))

    def download(self, matrix: MatrixRef) -> MatrixValues:
        """Refused while any unit is sealed. It counts as a look at the matrix's units."""
        return self._get(MatrixValues, api_path("matrices", id_of(matrix), "values"))

    def withdraw(self, matrix: MatrixRef, reason: str) -> Matrix:
        """For a matrix that was never fitted, evaluated or downloaded. It then blocks nothing."""
        path = api_path("matrices", id_of(matrix), "withdraw")
        return self._write(Matrix, "POST", path, {"reason": reason}, repeatable=False)

    def erase(self, matrix: MatrixRef, reason: str | None = None) -> Matrix:
        """Free the values and keep the history. For admins."""
        path = api_path("matrices", id_of(matrix), "values")
        return self._write(Matrix, "DELETE", path, repeatable=False, reason=reason)

    def correct_cohort(self, matrix: MatrixRef, cohort: str | None, reason: str) -> Matrix:
        """Overlaps by id are found afresh. For admins."""
        response = self._transport.send(
            "PATCH",
            api_path("matrices", id_of(matrix)),
            repeatable=False,
            content=json_text({"cohort": cohort, "reason": reason}),  # Here null is a value.
            headers={"Content-Type": "application/json"},
        )
        return self._parse(Matrix, response)
