"""The steps that an evaluation and a challenge share. No answer leaves before it is committed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar

from stackledger.domain.access import Caller
from stackledger.domain.evaluations.caveats import Caveats, find_caveats, statement_warnings
from stackledger.domain.evaluations.plausibility import find_mistake
from stackledger.domain.evaluations.pooling import pool_batches
from stackledger.domain.fits.applying import fallback_warnings
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.guard.admission import Admission, Application
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.rechecking import require_rechecked
from stackledger.domain.ledger.chain import Action, LockedChain, lock_chain
from stackledger.domain.ledger.hashed_rows import (
    HASHED_COLUMNS,
    find_repeat,
    note_repeat,
    write_record,
)
from stackledger.domain.matrices.classes import in_order_of
from stackledger.domain.matrices.stored_matrix import find_matrix
from stackledger.errors import (
    ChangedAfterLookError,
    ImplausibleTestSetError,
    InvalidInputError,
    LookAheadError,
    NoBudgetError,
    NotATestSetError,
    OverlapUndecidedError,
    RefusedError,
    SupersededError,
    TestSetSpentError,
)
from stackledger.schemas.common import Finding
from stackledger.schemas.evaluations import Scored, ScoringRequest
from stackledger.stacking import Dataset
from stackledger.storage import Store

Result = TypeVar("Result")
View = TypeVar("View")

# An outcome outside the loss's domain is among them: that is itself a glimpse of the test set.
_RECORDED_REFUSALS = (
    *(NotATestSetError, SupersededError, TestSetSpentError, ChangedAfterLookError, LookAheadError),
    *(OverlapUndecidedError, ImplausibleTestSetError, NoBudgetError, InvalidInputError),
)


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    result: Result
    caveats: Caveats
    confirmed_mistake: str | None


class GuardedScoring(ABC, Generic[Result, View]):
    recorded: ClassVar[Action]
    repeated: ClassVar[Action]
    refused: ClassVar[Action]

    def __init__(
        self,
        store: Store,
        caller: Caller,
        request: ScoringRequest,
        matrix_ids: Sequence[str],
        rival_ids: Sequence[str],
        exploratory: bool | None,
    ) -> None:
        if request.fit_id in rival_ids:
            raise InvalidInputError("A fit cannot be compared with itself. Name another one.")
        self.store, self.caller, self.request = store, caller, request
        with store.database.read() as connection:
            fit = find_fit(connection, caller, request.fit_id)
            rivals = [find_fit(connection, caller, fit_id) for fit_id in set(rival_ids)]
            self._first, *_ = (find_matrix(connection, caller, each) for each in matrix_ids)
        fits = [fit, *sorted(rivals, key=lambda rival: rival.seq)]
        self._asked_for = {
            "fit_id": fit.id,
            "against_fits": [rival.id for rival in fits[1:]],
            "matrix_ids": list(matrix_ids),
        }
        self._application = Application(fits, matrix_ids, request.exclude_touched, exploratory)

    def run(self) -> tuple[View, bool]:
        """Returns the record, and whether it is new."""
        store, project = self.store, self._first.project
        require_rechecked(store, project)
        # Scoring is slow, so it runs ahead of the lock, on the rows that are likely to be admitted.
        expected, outcomes = None, {}
        with store.database.snapshot() as connection, suppress(RefusedError):
            admitted = self._admit(Histories(store, connection))
            expected = admitted if isinstance(admitted, Admission) else None
        if expected:
            with suppress(InvalidInputError, RefusedError):
                outcomes[expected.fingerprint] = self._score(expected)

        with lock_chain(store, project, self.caller.name) as chain:
            try:
                admitted = self._admit(Histories(store, chain.connection))
                if isinstance(admitted, str):
                    note_repeat(chain, self.repeated, admitted, self.request)
                    return self.read(Histories(store, chain.connection), admitted), False
                outcome = outcomes.get(admitted.fingerprint) or self._score(admitted)
            except _RECORDED_REFUSALS as refusal:
                concerns = refusal.facts.get("matrix_id", self._first.id)
                chain.refuse(self.refused, concerns, refusal, **self._asked_for)
            record_id = self.record(chain, admitted, outcome)
            return self.read(Histories(store, chain.connection), record_id), True

    @abstractmethod
    def score(self, admission: Admission, test: Dataset) -> Result:
        """`test` holds the scored rows of all batches."""

    @abstractmethod
    def record(self, chain: LockedChain, admission: Admission, outcome: Outcome[Result]) -> str: ...

    @abstractmethod
    def read(self, histories: Histories, record_id: str) -> View: ...

    def require_allowance(self, admission: Admission) -> None:
        """What a new record needs beyond its admission. A repeat reveals nothing, so needs none."""

    def shared_fields(self, admission: Admission, outcome: Outcome[Result]) -> dict[str, Any]:
        """Those of `Scored` that a new record's header does not have."""
        warnings = [*outcome.caveats.warnings, *statement_warnings(admission)]
        confirm = outcome.confirmed_mistake and self.request.confirm
        if confirm:
            message = f"{outcome.confirmed_mistake} It was confirmed as right: {confirm.reason}"
            warnings.append(Finding(code="confirmed-implausible", message=message))
        return {
            "fit_id": self.request.fit_id,
            "matrix_id": admission.batches[0].test.id,
            "n_excluded": admission.n_excluded,
            "checks": outcome.caveats.checks,
            "confirm": confirm.model_dump() if confirm else None,
            "warnings": warnings,
            "provenance": self.request.provenance,
        }

    def write(
        self,
        chain: LockedChain,
        admission: Admission,
        record: Scored,
        columns: dict[str, Any],
        details: dict[str, Any],
    ) -> None:
        fit, test = admission.fits[0], admission.batches[0].test
        scored = {"fit_id": fit.id, "matrix_id": test.id}
        write_record(
            chain,
            self.recorded,
            record,
            self.request,
            models=fit.models,
            facets=[
                *(("fit", each.id) for each in admission.fits),
                *(("matrix", batch.test.id) for batch in admission.batches),
                ("method", fit.method),
                ("unit", fit.unit),
            ],
            columns=scored
            | {"fingerprint": admission.fingerprint, "evaluated_rows": admission.looks[0][2]}
            | columns,
            details=scored
            | {"name": record.name, "matrix_sha256": test.declared.sha256}
            | {"n_excluded": record.n_excluded, **details}
            | ({"confirm": record.confirm} if record.confirm else {}),
        )

    def _admit(self, histories: Histories) -> Admission | str:
        """Or the id of the record that this request repeats."""

        def known(admission: Admission) -> str | None:
            table, project = HASHED_COLUMNS[self.recorded][0], self._first.project
            same = find_repeat(histories.connection, table, project, admission.fingerprint)
            return same[0].id if same else None

        try:
            admission = self._application.admit(histories)
        except OverlapUndecidedError:
            # A record from before such overlaps were looked for is still a repeat. It says so.
            # Any refusal of this second try would count the doubted rows as usable.
            with suppress(RefusedError):
                trusting = replace(self._application, minds_doubts=False)
                if repeats := known(trusting.admit(histories)):
                    return repeats
            raise
        if repeats := known(admission):
            return repeats
        self.require_allowance(admission)
        return admission

    def _score(self, admission: Admission) -> Outcome[Result]:
        store, batches = self.store, admission.batches
        with store.heavy_slot(sum(batch.test.n_bytes for batch in batches)):
            contents = [
                batch.test.load_with_times(store).only_rows(batch.scored) for batch in batches
            ]
            test = pool_batches(batches, contents)
            test = in_order_of(test, admission.fits[0].classes or test.parts)
            result = self.score(admission, test)
            fallbacks = [each for fit in admission.fits for each in fallback_warnings(fit, test)]
            mistake = find_mistake(store, admission, contents)
        if mistake and not self.request.confirm:
            raise mistake
        cause = mistake.facts["cause"] if mistake else None
        caveats = find_caveats(store, admission)
        caveats.warnings.extend(fallbacks)
        return Outcome(result, caveats, cause)
