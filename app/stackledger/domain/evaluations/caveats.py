"""What an evaluation or a challenge says because no rule can decide it."""

from collections.abc import Iterator
from dataclasses import dataclass

from stackledger.domain.guard.admission import Admission, Batch
from stackledger.domain.guard.history import History
from stackledger.domain.ledger.chain import Action
from stackledger.domain.ledger.entries import find_entries
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.overlap.agreement import FEWEST_TO_TELL
from stackledger.domain.overlap.by_id import match_ids, shared_subjects
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.schemas.common import Check, Finding
from stackledger.schemas.ledger import Entry
from stackledger.storage import Store

NO_IDS = Finding(
    code="no-ids",
    message="Ids were not compared. Values and the order of rows were, which cannot reveal units "
    "that refitted models scored again in another order, or a small overlap in coarse data.",
)


@dataclass(frozen=True)
class Caveats:
    checks: list[Check]
    shared_subjects: int | None
    warnings: list[Finding]


def find_caveats(store: Store, admission: Admission) -> Caveats:
    """Of the scored rows alone."""
    by_ids, shared = True, None
    warnings: dict[str, str] = {}
    for batch in admission.batches:
        test = ComparedMatrix.of_stored(store, batch.test)
        warnings |= dict(_of_test_set(batch.test))
        for number, stacking_set in enumerate(admission.stacking_sets):
            if admission.fits[number].series:
                by_ids &= "targets" in test.naming_columns
                if "origins" not in test.named_ids:
                    warnings["time-not-checked"] = (
                        "The test set has no origins, so its forecasts could not be held against "
                        "the time of the outcomes that the series had learnt from."
                    )
                continue
            warnings |= dict(_of_pair(batch.test, stacking_set))
            if stacking_set is None:
                by_ids &= bool(test.naming_columns)
                continue
            fitted = ComparedMatrix.of_stored(store, stacking_set)
            ids = match_ids(test, fitted)
            by_ids &= ids.were_compared
            if 0 < ids.n_set_apart < FEWEST_TO_TELL:
                warnings["too-few-to-tell"] = (
                    f"{ids.n_set_apart} test rows have ids of the stacking set under another "
                    "cohort, which is too few for their scores to show a mistyped cohort."
                )
            elif ids.n_set_apart:
                warnings["equal-ids-in-other-cohorts"] = (
                    f"{ids.n_set_apart:,} test rows have ids of the stacking set under another "
                    "cohort. Those ids only count, and the rows did not agree beyond chance, so "
                    "they were taken for other units."
                )
            if number == 0 and not _is_distinct(batch, stacking_set):
                known = shared_subjects(test, batch.scored, fitted)
                shared = shared if known is None else known | (shared or set())
    if admission.n_repeated:
        warnings["repeated-units"] = (
            f"{admission.n_repeated:,} rows are units that an older batch holds too, and were "
            "scored only there. If they are other units, state that the batches are distinct."
        )
    if shared:
        warnings["shared-subjects"] = (
            f"{len(shared):,} of the test set's subjects are in the stacking set too, so the score "
            "speaks of known subjects and not of new ones."
        )
    findings = [Finding(code=code, message=message) for code, message in warnings.items()]
    return Caveats(
        ["ids", "values"] if by_ids else ["values"],
        None if shared is None else len(shared),
        findings if by_ids else [NO_IDS, *findings],
    )


def statement_warnings(admission: Admission) -> list[Finding]:
    """The statements without which the guard would have refused."""
    found = {}
    batch_ids = {batch.test.id for batch in admission.batches}
    for batch in admission.batches:
        for entry in _distinctions(batch.history, batch_ids):
            found[entry.seq] = Finding(
                code="declared-distinct",
                message=f"This relies on {entry.actor}'s statement that {entry.concerns} holds "
                f"other units than {', '.join(entry.details['from'])}: {entry.details['reason']}",
            )
        if batch.history.since < batch.test.seq:
            for entry in _entries(batch.history, Action.MATRIX_SUPERSEDED, []):
                found[entry.seq] = Finding(
                    code="corrected-test-set",
                    message=f"{entry.actor} put this test set in the place of "
                    f"{entry.details['supersedes']}: {entry.details['reason']}",
                )
    return list(found.values())


def _of_test_set(test: StoredMatrix) -> Iterator[tuple[str, str]]:
    if (scheme := test.stated("scheme")) not in (None, "holdout"):
        yield (
            "test-scheme-not-holdout",
            f"The test set's scheme is {scheme}, so its models may have been trained on other "
            "test outcomes.",
        )


def _of_pair(test: StoredMatrix, stacking_set: StoredMatrix | None) -> Iterator[tuple[str, str]]:
    if stacking_set is None:
        yield (
            "declared-weights",
            "The weights were declared by the caller, so the service cannot know what data they "
            "came from.",
        )
        return
    if stacking_set.erased:
        yield (
            "plausibility-not-checked",
            "The stacking set's values were erased, so the test set's scale could not be held "
            "against them.",
        )
    if test.declared.has_row_weights and not stacking_set.declared.has_row_weights:
        yield (
            "fitted-without-row-weights",
            "The test set has row weights and the stacking set has none, so the weights were "
            "fitted to another measure than this one.",
        )
    ids, fitted_ids = test.named_ids, stacking_set.named_ids
    is_forecast = "origins" in ids or "origins" in fitted_ids
    if is_forecast and not ("origins" in ids and "targets" in fitted_ids):
        yield (
            "time-not-checked",
            "Without `origins` on the test set and `targets` on the stacking set, the service "
            "cannot tell whether the weights saw outcomes from after a forecast was made.",
        )


def _is_distinct(batch: Batch, other: StoredMatrix) -> bool:
    holder = batch.history.others.get(other.id)
    return holder is not None and "distinct" in holder.n_units_by


def _distinctions(history: History, batch_ids: set[str]) -> list[Entry]:
    """Only a matrix that was used could have stood in the way."""
    lifted = {
        other.id
        for other in history.others.values()
        if "distinct" in other.n_units_by
        and (other.first_fit_seq or other.download_seq or other.scorings or other.id in batch_ids)
    }
    if not lifted:
        return []
    return [
        entry
        for entry in _entries(history, Action.MATRIX_DECLARED_DISTINCT, list(lifted))
        if (lifted if entry.concerns == history.matrix.id else {history.matrix.id})
        & set(entry.details["from"])
    ]


def _entries(history: History, action: Action, other_ids: list[str]) -> list[Entry]:
    connection, matrix = history.histories.connection, history.matrix
    concerns = [matrix.id, *other_ids]
    return find_entries(connection, matrix.project, concerns=concerns, actions=[action])
