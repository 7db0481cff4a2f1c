"""Stored evaluations, with what their units' history makes of them today."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import orjson
from sqlalchemy import Row, bindparam, select

from stackledger.domain.access import Caller
from stackledger.domain.evaluations.caveats import NO_IDS
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.looks import Judgement, judge
from stackledger.schemas import conclusions
from stackledger.schemas.common import Finding, Page
from stackledger.schemas.conclusions import BASELINES
from stackledger.schemas.evaluations import Evaluation, EvaluationRecord
from stackledger.schemas.ledger import Head
from stackledger.schemas.queries import EvaluationQuery
from stackledger.storage import Store
from stackledger.storage.schema import evaluations, ledger
from stackledger.storage.search import Facet, search_page
from stackledger.storage.unreadable import read_each, reading

# The entry's hash covers the document, so it cannot be part of it.
_COLUMNS = (
    evaluations.c.id,
    evaluations.c.document,
    select(ledger.c.hash)
    .where(ledger.c.project == evaluations.c.project, ledger.c.seq == evaluations.c.seq)
    .scalar_subquery()
    .label("entry_hash"),
)
_BY_ID = select(*_COLUMNS).where(evaluations.c.id == bindparam("id"))
_BY_FITS = select(*_COLUMNS).where(evaluations.c.fit_id.in_(bindparam("ids", expanding=True)))

_NOT_COUNTED = {
    "exploratory": "The fit or the test matrix was recorded after these units had been seen, so "
    "this counts toward no standing.",
    "superseded": "The test set was found to be wrong, and a correction has taken its place, so "
    "this counts nowhere.",
    "discredited": "An overlap that was found later shows that these units had been fitted on, or "
    "seen before this fit or matrix was recorded, so this counts toward no standing.",
}
_IN_DOUBT = Finding(
    code="overlap-undecided",
    message="Some test rows have the very same numbers as rows that had been used before, and "
    "there are no ids to tell a leak from chance. If they are other units, state that the matrices "
    "are distinct.",
)


def read_evaluation(histories: Histories, evaluation_id: str) -> Evaluation:
    rows = histories.connection.execute(_BY_ID, {"id": evaluation_id}).all()
    with reading("evaluation", evaluation_id):
        return _views(histories, rows)[0]


def get_evaluation(store: Store, caller: Caller, evaluation_id: str) -> Evaluation:
    with store.database.snapshot() as connection:
        caller.find(connection, evaluations, "evaluation", evaluation_id)
        return read_evaluation(Histories(store, connection), evaluation_id)


def list_evaluations(store: Store, caller: Caller, query: EvaluationQuery) -> Page[Evaluation]:
    with store.database.snapshot() as connection:
        facets = facets_of(caller, query)
        rows, cursor = search_page(connection, evaluations, _COLUMNS, query, facets)
        views = partial(_views, Histories(store, connection))
        items, unreadable = read_each(rows, views, "evaluation")
    return Page[Evaluation](items=items, next_cursor=cursor, unreadable=unreadable)


def facets_of(caller: Caller, query: EvaluationQuery) -> list[Facet]:
    return [
        ("project", caller.scope(query.project)),
        ("matrix", query.matrix),
        ("matrix", query.matrix_id),
        ("fit", query.fit),
        ("fit", query.fit_id),
        ("method", query.method),
    ]


def evaluations_by_fit(
    histories: Histories, fit_ids: Collection[str]
) -> defaultdict[str, list[Evaluation]]:
    """Oldest first."""
    rows = histories.connection.execute(_BY_FITS, {"ids": list(fit_ids)}).all()
    by_fit = defaultdict(list)
    for evaluation in sorted(_views(histories, rows), key=lambda evaluation: evaluation.seq):
        by_fit[evaluation.fit_id].append(evaluation)
    return by_fit


def _views(histories: Histories, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Evaluation]:
    records = [_record(row) for row in rows]
    histories.load(batch.matrix_id for record in records for batch in record.batches)
    views = []
    for row, record in zip(rows, records, strict=True):
        matrix_ids = [batch.matrix_id for batch in record.batches]
        judged = judge([histories[matrix_id] for matrix_id in matrix_ids], record)
        record.warnings = _warnings(record, judged)
        if record.mean_score is None:
            _complete(record, histories[record.matrix_id].matrix.declared.has_row_weights)
        if judged.status in _NOT_COUNTED:
            record.verdict = (
                f"{judged.status.capitalize()}, and not to be relied on. {record.verdict}"
            )
        views.append(
            Evaluation(
                **dict(record),
                matrix_ids=matrix_ids,
                status=judged.status,
                look=judged.look,
                looks_since=judged.looks_since,
                ledger_head=row.entry_hash and Head(seq=record.seq, hash=row.entry_hash),
            )
        )
    return views


def _record(row: Row[*tuple[Any, ...]]) -> EvaluationRecord:
    with reading("evaluation", row.id):
        fields = orjson.loads(row.document)
        # In the first release an evaluation was its own single batch.
        return EvaluationRecord.model_validate({"batches": [fields]} | fields)


def _complete(record: EvaluationRecord, has_row_weights: bool) -> None:
    """With what the first release did not store, as far as it follows from the rest."""
    baselines = (each for each in record.comparisons if each.kind in BASELINES)
    against = (conclusions.judge(each.interval, record.better) for each in baselines)
    record.conclusion = "worse" if record.impossible_rows else conclusions.overall(against)
    if not has_row_weights:
        record.mean_score, record.batches[0].weight = record.score / record.n_rows, record.n_rows


def _warnings(record: EvaluationRecord, judged: Judgement) -> list[Finding]:
    found = []
    if message := _NOT_COUNTED.get(judged.status):
        reason = f" Its reason: {record.exploratory.reason}" if record.exploratory else ""
        found.append(Finding(code=judged.status, message=message + reason))
    if judged.look > 1:
        message = (
            f"This is look {judged.look} at these units. Look 1 is the primary result: choosing "
            "among looks is selection, and flatters the one chosen."
        )
        found.append(Finding(code="later-look", message=message))
    found += [_IN_DOUBT] * judged.is_in_doubt + [NO_IDS] * ("ids" not in record.checks)
    # The first release stored these two as they were then.
    return found + [w for w in record.warnings if w.code not in ("later-look", NO_IDS.code)]
