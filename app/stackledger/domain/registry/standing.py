"""What a fit's weights have been shown to be worth."""

from collections import Counter
from collections.abc import Sequence

from stackledger.domain.guard.history import Histories
from stackledger.domain.registry.conclusion import pooled_conclusion
from stackledger.domain.registry.series_standing import round_standing
from stackledger.schemas.evaluations import BatchScore, Evaluation
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.registry import Standing

# By the code of a warning: why a test set cannot be vouched for.
_DOUBTS = {
    "no-ids": "ids were not compared",
    "too-few-to-tell": "a few ids recur under another cohort",
    "declared-weights": "the weights were declared, so their data are unknown",
    "declared-distinct": "it relies on a statement that two matrices hold other units",
    "overlap-undecided": "it may share rows with data that had been used",
    "time-not-checked": "its forecasts were not held against the time of the fit's outcomes",
    "confirmed-implausible": "it looked implausible, and was confirmed",
    "after-challenges": "it had answered challenges",
}


def standing_of(
    histories: Histories,
    evaluations: Sequence[Evaluation],
    spent: list[str],
    of_round: FitSummary | None,
) -> Standing:
    """Of the fit that has these evaluations, oldest first, and spent these test sets.

    `of_round` is that fit, if a series made it.
    """
    counting = [each for each in evaluations if each.status in ("primary", "later_look")]
    if pooled := _each_unit_once(histories, counting):
        standing = _evaluated(pooled, spent)
        if of_round:
            standing.summary += f" {round_standing(histories, of_round).summary}"
        return standing
    if of_round:
        return round_standing(histories, of_round)
    others = Counter(evaluation.status for evaluation in evaluations)
    summary = "Not yet evaluated."
    if spent:
        summary = "Fitted on a spent test set, and not evaluated on other units."
    if others:
        counts = ", ".join(f"{count} {status}" for status, count in others.items())
        summary += f" Evaluations that do not count: {counts}."
    status = "fitted_on_spent_test_set" if spent else "not_evaluated"
    return Standing.model_validate({"status": status, "spent_test_sets": spent, "summary": summary})


def _evaluated(pooled: list[tuple[Evaluation, BatchScore]], spent: list[str]) -> Standing:
    evaluations, batches = zip(*pooled, strict=True)
    look = max(evaluation.look for evaluation in evaluations)
    total = max(evaluation.look + evaluation.looks_since for evaluation in evaluations)
    codes = {warning.code for evaluation in evaluations for warning in evaluation.warnings}
    doubts = "; ".join(doubt for code, doubt in _DOUBTS.items() if code in codes)
    n_rows = sum(batch.n_rows for batch in batches)
    test_sets = list(dict.fromkeys(batch.matrix_id for batch in batches))
    what = f"a test set ({doubts})" if doubts else "an untouched test set"
    if len(test_sets) > 1:
        what += f", in {len(test_sets)} batches of {n_rows:,} rows in all"
    score, weights = sum(batch.score for batch in batches), [batch.weight for batch in batches]
    conclusion, said = pooled_conclusion(pooled)
    return Standing(
        status="evaluated",
        conclusion=conclusion,
        look=look,
        total_looks=total,
        score=score,
        mean_score=None if None in weights else score / sum(filter(None, weights)),
        n_rows=n_rows,
        test_sets=test_sets,
        spent_test_sets=spent,
        summary=f"{said} Evaluated on {what}: look {look} of {total}.",
    )


def _each_unit_once(
    histories: Histories, evaluations: Sequence[Evaluation]
) -> list[tuple[Evaluation, BatchScore]]:
    """A batch counts unless it repeats a unit of an earlier look, or of a fuller evaluation."""
    pooled: dict[tuple[str, str], tuple[Evaluation, BatchScore]] = {}
    for evaluation in sorted(evaluations, key=lambda each: (each.look, -each.n_rows)):
        for batch in evaluation.batches:
            history = histories[batch.matrix_id]
            uses = [use for use in history.scorings if use.fit_id == evaluation.fit_id]
            parts = [use for use in uses if use.evaluation_id == evaluation.id]
            own = next(use for use in parts if use.matrix_id == batch.matrix_id)
            # Its score left out what an older batch of the same evaluation holds.
            older = [use for use in parts if use.seq < own.seq]
            counted = [use for use in uses if (use.evaluation_id, use.matrix_id) in pooled]
            if not (own.rows & ~history.rows_of(older) & history.rows_of(counted)).any():
                pooled[evaluation.id, batch.matrix_id] = evaluation, batch
    return list(pooled.values())
