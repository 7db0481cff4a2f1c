"""Stored evaluations."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from stackledger.access import Caller
from stackledger.schemas.common import Page
from stackledger.schemas.evaluations import Evaluation
from stackledger.schemas.ledger import Head
from stackledger.schemas.queries import EvaluationQuery
from stackledger.storage import Store
from stackledger.storage.schema import evaluations, ledger
from stackledger.storage.search import search_page

# The entry's hash covers the document, so it cannot be part of it.
_COLUMNS = (
    evaluations.c.document,
    evaluations.c.looks_since,
    select(ledger.c.hash)
    .where(ledger.c.project == evaluations.c.project, ledger.c.seq == evaluations.c.seq)
    .scalar_subquery()
    .label("entry_hash"),
)
_BY_ID = select(*_COLUMNS).where(evaluations.c.id == bindparam("id"))
_BY_FITS = select(*_COLUMNS).where(evaluations.c.fit_id.in_(bindparam("ids", expanding=True)))


def read_evaluation(connection: Connection, evaluation_id: str) -> Evaluation:
    return _evaluation(connection.execute(_BY_ID, {"id": evaluation_id}).one())


def get_evaluation(store: Store, caller: Caller, evaluation_id: str) -> Evaluation:
    with store.database.read() as connection:
        caller.find(connection, evaluations, "evaluation", evaluation_id)
        return read_evaluation(connection, evaluation_id)


def list_evaluations(store: Store, caller: Caller, query: EvaluationQuery) -> Page[Evaluation]:
    facets = [
        ("project", caller.scope(query.project)),
        ("matrix", query.matrix),
        ("matrix", query.matrix_id),
        ("fit", query.fit),
        ("fit", query.fit_id),
        ("method", query.method),
    ]
    with store.database.read() as connection:
        rows, cursor = search_page(connection, evaluations, _COLUMNS, query, facets)
    return Page[Evaluation](items=[_evaluation(row) for row in rows], next_cursor=cursor)


def evaluations_by_fit(
    connection: Connection, fit_ids: Collection[str]
) -> defaultdict[str, list[Evaluation]]:
    """Oldest first."""
    found = map(_evaluation, connection.execute(_BY_FITS, {"ids": list(fit_ids)}))
    by_fit = defaultdict(list)
    for evaluation in sorted(found, key=lambda evaluation: evaluation.seq):
        by_fit[evaluation.fit_id].append(evaluation)
    return by_fit


def _evaluation(row: Row[*tuple[Any, ...]]) -> Evaluation:
    evaluation = Evaluation.model_validate_json(row.document)
    evaluation.looks_since = row.looks_since
    if row.entry_hash is not None:
        evaluation.ledger_head = Head(seq=evaluation.seq, hash=row.entry_hash)
    return evaluation
