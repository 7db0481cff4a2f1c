"""Stored analyses. This table is the truth; the job engine only works through it."""

from typing import Any, Literal

import orjson
from sqlalchemy import Connection, Row, func, insert, select, update

from stackledger import stacking
from stackledger.domain.access import Caller
from stackledger.domain.fits.applying import recipe_of
from stackledger.domain.fits.plan import require_replicates
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.matrices.stored_matrix import read_matrix_row
from stackledger.errors import BusyError, InvalidInputError
from stackledger.schemas.analyses import Analysis, Failure
from stackledger.schemas.common import Page, examples
from stackledger.schemas.queries import PageQuery
from stackledger.stacking.analyses import ANALYSES, ANALYSIS_OPTIONS
from stackledger.stacking.options import request_model, stated_in
from stackledger.storage import Store
from stackledger.storage.encoding import json_text, new_id, now, to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import analyses

IS_UNFINISHED = analyses.c.status.in_(["queued", "running"])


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
        "created_at": now(),
    }
    limit = store.settings.max_queued_analyses
    with store.database.write() as connection:
        if count_unfinished(connection) >= limit:
            raise BusyError(
                f"{limit} analyses are waiting or running, which is the limit "
                "(STACKLEDGER_MAX_QUEUED_ANALYSES). Try again later, or cancel one."
            )
        return _analysis(connection.execute(insert(analyses).returning(analyses), row).one())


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
    return Page[Analysis](items=[_analysis(row) for row in rows], next_cursor=cursor)


def analyses_of(connection: Connection, fit_id: str) -> list[Analysis]:
    statement = select(analyses).where(analyses.c.fit_id == fit_id).order_by(analyses.c.created_at)
    return [_analysis(row) for row in connection.execute(statement)]


def cancel_analysis(store: Store, caller: Caller, analysis_id: str) -> Analysis:
    """A finished analysis stays as it is. A running one stops after its present piece."""
    get_analysis(store, caller, analysis_id)
    _advance(store, analysis_id, status="cancelled", finished_at=now())
    return get_analysis(store, caller, analysis_id)


def mark_running(store: Store, analysis_id: str, progress: float) -> bool:
    """False if the analysis has ended, by cancellation for one."""
    return _advance(store, analysis_id, status="running", progress=progress)


def mark_done(store: Store, analysis_id: str, result: dict[str, Any]) -> None:
    outcome = {"progress": 1.0, "result": json_text(result), "finished_at": now()}
    _advance(store, analysis_id, status="done", **outcome)


def mark_failed(store: Store, analysis_id: str, failure: Failure) -> None:
    _advance(store, analysis_id, status="failed", error=json_text(failure), finished_at=now())


def _advance(store: Store, analysis_id: str, **columns: Any) -> bool:
    change = update(analyses).where(analyses.c.id == analysis_id, IS_UNFINISHED).values(**columns)
    with store.database.write() as connection:
        return connection.execute(change).rowcount == 1


def _analysis(row: Row[Any]) -> Analysis:
    fields = row._asdict()
    for name in ("options", "result", "error"):
        fields[name] = fields[name] and orjson.loads(fields[name])
    for name in ("created_at", "finished_at"):
        fields[name] = fields[name] and to_datetime(fields[name])
    return Analysis.model_validate(fields)
