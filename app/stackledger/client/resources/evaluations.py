from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from stackledger.client.resources.connection import (
    Connection,
    Reason,
    Tags,
    id_of,
    ids_of,
    statement,
)
from stackledger.client.resources.fits import FitRef, fit_id_of, record_filters
from stackledger.client.resources.matrices import MatrixRef
from stackledger.client.results import Challenge, Evaluation
from stackledger.client.sending.encoding import api_path
from stackledger.schemas.evaluations import ChallengeRecord, EvaluationBrief


class Evaluations(Connection):
    def evaluate(
        self,
        fit: FitRef,
        test: MatrixRef | Sequence[MatrixRef],
        *,
        against_fits: FitRef | Sequence[FitRef] = (),
        exclude_touched: bool = False,
        exploratory: Reason = None,
        confirm: Reason = None,
        name: str | None = None,
        tags: Tags | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> Evaluation:
        """Score a fit on a test set, or on several batches together. This opens them.

        `against_fits` adds a paired comparison with each. `exploratory` is the reason to score
        what was recorded after a look, and `confirm` to go on with an implausible test set.
        """
        body = {
            "fit_id": fit_id_of(fit),
            "matrix_ids": ids_of(test),
            "against_fits": ids_of(against_fits, fit_id_of),
            "exclude_touched": exclude_touched,
            "exploratory": statement(exploratory),
            "confirm": statement(confirm),
            **self._described(name, tags, provenance),
        }
        return self._write(Evaluation, "POST", api_path("evaluations"), body, repeatable=True)

    def challenge(
        self,
        fit: FitRef,
        against: FitRef,
        test: MatrixRef,
        *,
        exclude_touched: bool = False,
        confirm: Reason = None,
        name: str | None = None,
        tags: Tags | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> Challenge:
        """Ask whether `fit` beats `against`, at one answer's cost. The test set stays sealed."""
        body = {
            "fit_id": fit_id_of(fit),
            "against_fit_id": fit_id_of(against),
            "matrix_id": id_of(test),
            "exclude_touched": exclude_touched,
            "confirm": statement(confirm),
            **self._described(name, tags, provenance),
        }
        return self._write(Challenge, "POST", api_path("challenges"), body, repeatable=True)

    def get_challenge(self, challenge: str | ChallengeRecord) -> Challenge:
        return self._get(Challenge, api_path("challenges", id_of(challenge)))

    def challenges(self, **filters: Any) -> Iterator[Challenge]:
        """Newest first. Filters: those of `evaluations`."""
        query = self._scoped(record_filters(filters))
        return self._pages(Challenge, api_path("challenges"), **query)

    def get_evaluation(self, evaluation: str | EvaluationBrief) -> Evaluation:
        return self._get(Evaluation, api_path("evaluations", id_of(evaluation)))

    def evaluations(self, **filters: Any) -> Iterator[Evaluation]:
        """Newest first. Filters: those of `fits`, and fit."""
        query = self._scoped(record_filters(filters))
        return self._pages(Evaluation, api_path("evaluations"), **query)
