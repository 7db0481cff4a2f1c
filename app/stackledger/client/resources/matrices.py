import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, overload

from stackledger.client.failures import NoIdsWarning
from stackledger.client.resources.connection import Connection, Tags, id_of, ids_of
from stackledger.client.results import Matrix, MatrixPreview
from stackledger.client.sending.encoding import api_path, json_text
from stackledger.client.uploads import open_form
from stackledger.client.uploads.prepared import PreparedMatrix
from stackledger.errors import InvalidInputError
from stackledger.schemas import matrices
from stackledger.schemas.common import Role, Unit
from stackledger.schemas.matrices import MatrixUnit, MatrixValues

MatrixRef = str | matrices.Matrix


class Matrices(Connection):
    @overload
    def upload(
        self,
        data: Any,
        *,
        role: Role,
        unit: Unit,
        scale: str,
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
        scale: str | None = None,
        supersedes: MatrixRef | Mapping[str, str] | None = None,
        reason: str | None = None,
        dry_run: bool = False,
        name: str | None = None,
        tags: Tags | None = None,
        provenance: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Matrix | MatrixPreview:
        """Upload held-out scores or predictions: a row per unit and a column per model.

        `data` is an array (name its columns in `models`), a frame, a dict of columns, a path, an
        open binary file, a list of paths or files, or what an adapter returns, which knows its
        own `unit` and `scale`. `subjects`, `observations`, `cohorts`, `origins`, `targets`, `y` and
        `row_weights` each take values or the name of a column. `trained_on` takes ids, or a file
        of them. `supersedes` names the test set that this one corrects, and needs a `reason`.
        Other options are the API's.
        """
        declared = {"role": role, "unit": unit, "scale": scale, "dry_run": dry_run}
        options["supersedes"] = _superseding(supersedes, reason)
        options["project"] = options.get("project") or self.project
        fields = declared | self._described(name, tags, provenance) | options
        with open_form(data, fields) as form:
            path = api_path("matrices", "files")
            response = self._transport.send("POST", path, repeatable=True, **form)
        if dry_run:
            return self._parse(MatrixPreview, response)
        matrix = self._parse(Matrix, response)
        if {"subjects", "observations", "targets"}.isdisjoint(matrix.ids):
            warnings.warn(
                "This matrix has no ids, so the service can recognise its units only by their "
                f"values and order. With `{matrix.unit}s`, it can vouch for a test set.",
                NoIdsWarning,
                stacklevel=2,
            )
        return matrix

    def get_matrix(self, matrix: MatrixRef) -> Matrix:
        return self._get(Matrix, api_path("matrices", id_of(matrix)))

    def matrices(self, **filters: Any) -> Iterator[Matrix]:
        """Newest first. Filters: role, unit, model, tag, actor, since, until, text, limit."""
        return self._pages(Matrix, api_path("matrices"), **self._scoped(filters))

    def units(
        self, matrix: MatrixRef, *, shared_with: MatrixRef | None = None, **filters: Any
    ) -> Iterator[MatrixUnit]:
        """Each row's id and state, in order. Filters: shared_with, state, limit."""
        path, other = (
            api_path("matrices", id_of(matrix), "units"),
            shared_with and id_of(shared_with),
        )
        return self._pages(MatrixUnit, path, shared_with=other, **filters)

    def declare_distinct(
        self, matrix: MatrixRef, others: MatrixRef | Sequence[MatrixRef], reason: str
    ) -> Matrix:
        """State that `others` hold other units with the same numbers. It goes on the record."""
        path = api_path("matrices", id_of(matrix), "distinct")
        body = {"from": ids_of(others), "reason": reason}
        return self._write(Matrix, "POST", path, body, repeatable=True)

    def download(self, matrix: MatrixRef) -> MatrixValues:
        """Refused while any unit is sealed. It counts as a look at the matrix's units."""
        return self._get(MatrixValues, api_path("matrices", id_of(matrix), "values"))

    def withdraw(self, matrix: MatrixRef, reason: str) -> Matrix:
        """For an upload of your own that was never used. It then blocks nothing."""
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


def _superseding(wrong: Any, reason: str | None) -> dict[str, Any] | None:
    if wrong is None:
        if reason is not None:
            raise InvalidInputError("`reason` explains `supersedes`, which is not given.")
        return None
    stated = wrong if isinstance(wrong, Mapping) else {"matrix_id": id_of(wrong)}
    return {"reason": reason or "", **stated}
