"""Making an evaluation."""

from dataclasses import asdict

import numpy as np

from stackledger import stacking
from stackledger.domain.access import Caller
from stackledger.domain.evaluations.guarded import GuardedScoring, Outcome
from stackledger.domain.evaluations.stored_evaluations import read_evaluation
from stackledger.domain.fits.applying import combine, dataset_for, recipe_of
from stackledger.domain.fits.stored_fits import get_fit
from stackledger.domain.guard.admission import Admission
from stackledger.domain.guard.budgets import answers_before
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.looks import place_of
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.ledger.hashed_rows import new_record, write_hashed_row
from stackledger.schemas.common import Finding
from stackledger.schemas.evaluations import (
    BatchScore,
    Evaluation,
    EvaluationRecord,
    EvaluationRequest,
)
from stackledger.stacking import Dataset
from stackledger.stacking.combiners import combiner_of
from stackledger.storage import Store

_Scores = tuple[stacking.Evaluation, list[BatchScore]]


class Evaluating(GuardedScoring[_Scores, Evaluation]):
    recorded = Action.EVALUATION_RECORDED
    repeated = Action.EVALUATION_REPEATED
    refused = Action.EVALUATION_REFUSED

    def __init__(self, store: Store, caller: Caller, request: EvaluationRequest) -> None:
        self._exploratory = request.exploratory
        matrix_ids = request.matrix_ids or [request.matrix_id or ""]
        is_exploring = request.exploratory is not None
        super().__init__(store, caller, request, matrix_ids, request.against_fits, is_exploring)

    def score(self, admission: Admission, test: Dataset) -> _Scores:
        fit, *rivals = admission.fits
        data, combiner, rule = dataset_for(fit, test), combiner_of(fit), recipe_of(fit).rule
        result = stacking.evaluate(
            data,
            combiner,
            rule,
            fit_models=tuple(fit.models),
            best_model=fit.best_model,
            ranking=self._ranking(fit.id) if data.has_missing else (),
            rivals={rival.id: combine(rival, test) for rival in rivals},
        )
        sizes, totals = [int(batch.scored.sum()) for batch in admission.batches], [result.score]
        starts = np.cumsum([0, *sizes[:-1]])
        if len(sizes) > 1:
            totals = np.add.reduceat(rule.row_scores(data, combiner.combine(data)), starts).tolist()
        masses = np.add.reduceat(data.mass, starts).tolist()
        return result, [
            BatchScore(matrix_id=batch.test.id, n_rows=n_rows, score=total, weight=mass)
            for batch, n_rows, total, mass in zip(
                admission.batches, sizes, totals, masses, strict=True
            )
        ]

    def _ranking(self, fit_id: str) -> list[str]:
        diagnostics = get_fit(self.store, self.caller, fit_id).diagnostics or {}
        return diagnostics.get("ranking") or []

    def record(self, chain: LockedChain, admission: Admission, outcome: Outcome[_Scores]) -> str:
        fit, batches, (result, scores) = admission.fits[0], admission.batches, outcome.result
        exploratory = self._exploratory if admission.is_exploratory else None
        stated = {"exploratory": exploratory.model_dump()} if exploratory else {}
        answers = set().union(*(answers_before(batch.history, batch.scored) for batch in batches))
        record = EvaluationRecord(
            **new_record(chain, "eval", self.request),
            **self.shared_fields(admission, outcome),
            **asdict(result),
            **stated,
            method=fit.method,
            unit=fit.unit,
            batches=scores,
            shared_subjects=outcome.caveats.shared_subjects,
            challenges_before=len(answers),
        )
        record.warnings += [Finding(**asdict(finding)) for finding in result.findings]
        if answers:
            message = (
                f"These units had answered {len(answers):,} of their challenges before. A fit "
                "that was chosen by those answers scores a little too well on them."
            )
            record.warnings.append(Finding(code="after-challenges", message=message))
        own_looks = zip(batches, admission.looks, strict=False)
        look = max(place_of(batch.history, look)[0] for batch, look in own_looks)
        self.write(chain, admission, record, {}, {"look": look, **stated})
        for fit_id, matrix_id, rows in admission.looks[1:]:
            scored = {"evaluation_id": record.id, "fit_id": fit_id, "matrix_id": matrix_id}
            columns = scored | {"evaluated_rows": rows}
            write_hashed_row(chain, Action.FURTHER_LOOK, record.id, columns, **scored)
        return record.id

    def read(self, histories: Histories, record_id: str) -> Evaluation:
        return read_evaluation(histories, record_id)
