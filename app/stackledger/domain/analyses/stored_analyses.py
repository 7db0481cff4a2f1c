"""Stored analyses. This table is the truth; the job engine only works through it."""

from collections.abc import Sequence
from typing import Any, Literal

import orjson
from sqlalchemy import Connection, Row, Update, func, insert, select, update

from stackledger import stacking
from stackledger.domain.access.caller import LOCAL_ADMIN, Caller
from stackledger.domain.fits.applying import recipe_of
from stackledger.domain.fits.plan import require_replicates
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.ledger.chain import SERVICE_ACTOR, Action, lock_chain
from stackledger.domain.ledger.hashed_rows import outcome_digest, request_digest
from stackledger.domain.matrices.stored_matrix import read_matrix_row
from stackledger.errors import BusyError, InvalidInputError
from stackledger.schemas.analyses import UNFINISHED, Analysis, Failure
from stackledger.schemas.common import Page, Unreadable, examples
from stackledger.schemas.queries import PageQuery
from stackledger.stacking.analyses import ANALYSES, ANALYSIS_OPTIONS
from stackledger.stacking.options import request_model, stated_in
from stackledger.storage import Store
from stackledger.storage.encoding import json_text, new_id, to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import analyses
from stackledger.storage.unreadable import read_each, reading

IS_UNFINISHED = analyses.c.status.in_(UNFINISHED)


class AnalysisRequest(request_model("Options", ANALYSIS_OPTIONS)):  # type: ignore[misc]
    model_config = examples({"kind": "bootstrap", "replicates": 1000})

    kind: Literal[tuple(ANALYSES)]  # type: ignore[valid-type]


def queue_analysis(store: Store, caller: Caller, fit_id: str, request: AnalysisRequest) -> Analysis:
    with store.database.read() as connection:
        fit = find_fit(connection, caller, fit_id)
        if fit.matrix_id is None:
            raise InvalidInputError("This fit names no matrix, so there is nothing to analyse.")
        matrix = read_matrix_row(connection, fit.matrix_id)
    matrix.require_usable()
    stated = stated_in(request, ANALYSIS_OPTIONS)
    require_replicates(stated, store.settings)
    options = stacking.resolve_analysis(
        request.kind, recipe_of(fit), n_rows=matrix.n_rows, **stated
    )
    row = {
        "id": new_id("ana"),
        "project": fit.project,
        "fit_id": fit.id,
        "kind": request.kind,
        "options": json_text(
            {"kind": request.kind} | dict.fromkeys(ANALYSIS_OPTIONS) | dict(options)
        ),
        "status": "queued",
        "progress": 0.0,
        "actor": caller.name,
    }
    limit = store.settings.max_queued_analyses
    with lock_chain(store, fit.project, caller.name) as chain:
        if count_unfinished(chain.connection) >= limit:
            raise BusyError(
                f"{limit} analyses are waiting or running, which is the limit "
                "(STACKLEDGER_MAX_QUEUED_ANALYSES). Try again later, or cancel one."
            )
        row["created_at"] = chain.next_time
        stored = chain.connection.execute(insert(analyses).returning(analyses), row).one()
        facts = {"fit_id": fit.id, "kind": request.kind, "request_sha256": request_digest(row)}
        chain.append(Action.ANALYSIS_STARTED, stored.id, **facts)
        return _analysis(stored)


def count_unfinished(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(IS_UNFINISHED)).scalar_one()


def get_analysis(store: Store, caller: Caller, analysis_id: str) -> Analysis:
    with store.database.read() as connection:
        return _analysis(caller.find(connection, analyses, "analysis", analysis_id))


def list_analyses(store: Store, caller: Caller, fit_id: str, query: PageQuery) -> Page[Analysis]:
    with store.database.read() as connection:
        statement = select(analyses).where(
            analyses.c.fit_id == find_fit(connection, caller, fit_id).id
        )
        keys = [analyses.c.created_at, analyses.c.id]
        rows, cursor = fetch_page(connection, statement, keys, query)
    items, unreadable = _readable(rows)
    return Page[Analysis](items=items, next_cursor=cursor, unreadable=unreadable)


def analyses_of(connection: Connection, fit_id: str) -> tuple[list[Analysis], list[Unreadable]]:
    statement = select(analyses).where(analyses.c.fit_id == fit_id).order_by(analyses.c.created_at)
    return _readable(connection.execute(statement).all())


def cancel_analysis(store: Store, caller: Caller, analysis_id: str) -> Analysis:
    """A finished analysis stays as it is. A running one stops after its present piece."""
    get_analysis(store, caller, analysis_id)
    _end(store, analysis_id, caller.name, status="cancelled")
    return get_analysis(store, caller, analysis_id)


def mark_running(store: Store, analysis_id: str, progress: float) -> bool:
    """False if the analysis has ended, by cancellation for one."""
    change = _if_unfinished(analysis_id).values(status="running", progress=progress)
    with store.database.write() as connection:
        return connection.execute(change).rowcount == 1


def mark_done(store: Store, analysis_id: str, result: dict[str, Any]) -> None:
    _end(store, analysis_id, SERVICE_ACTOR, status="done", progress=1.0, result=json_text(result))


def mark_failed(store: Store, analysis_id: str, failure: Failure) -> None:
    _end(store, analysis_id, SERVICE_ACTOR, status="failed", error=json_text(failure))


def _end(store: Store, analysis_id: str, actor: str, **columns: Any) -> None:
    with store.database.read() as connection:
        project = LOCAL_ADMIN.find(connection, analyses, "analysis", analysis_id).project
    with lock_chain(store, project, actor) as chain:
        outcome = {"result": None, "error": None, "finished_at": chain.next_time} | columns
        if chain.connection.execute(_if_unfinished(analysis_id).values(outcome)).rowcount:
            # Read back as verification will: SQLite's RETURNING gives 1 for a stored 1.0.
            row = LOCAL_ADMIN.find(chain.connection, analyses, "analysis", analysis_id)._mapping
            facts = {"fit_id": row.fit_id, "kind": row.kind, "status": row.status}
            chain.append(Action.ANALYSIS_ENDED, row.id, **facts, outcome_sha256=outcome_digest(row))


def _if_unfinished(analysis_id: str) -> Update:
    return update(analyses).where(analyses.c.id == analysis_id, IS_UNFINISHED)


def _readable(rows: Sequence[Row[Any]]) -> tuple[list[Analysis], list[Unreadable]]:
    return read_each(rows, lambda some: list(map(_analysis, some)), "analysis")


def _analysis(row: Row[Any]) -> Analysis:
    fields = row._asdict()
    with reading("analysis", row.id):
        for name in ("options", "result", "error"):
            fields[name] = fields[name] and orjson.loads(fields[name])
        for name in ("created_at", "finished_at"):
            fields[name] = fields[name] and to_datetime(fields[name])
        return Analysis.model_validate(fields)
