from collections.abc import Iterator, Mapping
from typing import Any

from stackledger.client.resources.connection import Connection, Tags, id_of
from stackledger.client.resources.fits import FitRef, fit_id_of, record_filters
from stackledger.client.resources.matrices import MatrixRef
from stackledger.client.results import Evaluation
from stackledger.client.sending.encoding import api_path
from stackledger.schemas.evaluations import EvaluationBrief


class Evaluations(Connection):
    def evaluate(
        self,
        fit: FitRef,
        test: MatrixRef,
        *,
        exclude_touched: bool = False,
        name: str | None = None,
        tags: Tags | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> Evaluation:
        """Score a fit on a test set. This opens the set: later fits cannot be evaluated on it."""
        body = {
            "fit_id": fit_id_of(fit),
            "matrix_id": id_of(test),
            "exclude_touched": exclude_touched,
            **self._described(name, tags, provenance),
        }
        return self._write(Evaluation, "POST", api_path("evaluations"), body, repeatable=True)

    def get_evaluation(self, evaluation: str | EvaluationBrief) -> Evaluation:
        return self._get(Evaluation, api_path("evaluations", id_of(evaluation)))

    def evaluations(self, **filters: Any) -> Iterator[Evaluation]:
        """Newest first. Filters: those of `fits`, and fit."""
        query = self._scoped(record_filters(filters))
        return self._pages(Evaluation, api_path("evaluations"), **query)
