"""Stored fits."""

from typing import Any

import orjson
from sqlalchemy import Connection, Row

from stackledger.domain.access import Caller
from stackledger.schemas.common import Page
from stackledger.schemas.fits import Fit, FitSummary
from stackledger.schemas.queries import FitQuery
from stackledger.storage import Store
from stackledger.storage.schema import fits
from stackledger.storage.search import search_page
from stackledger.storage.unreadable import read_each, reading


def fit_of(row: Row[Any]) -> Fit:
    with reading("fit", row.id):
        fit = Fit.model_validate_json(row.document)
        fit.diagnostics = row.diagnostics and orjson.loads(row.diagnostics)
    return fit


def find_fit(connection: Connection, caller: Caller, fit_id: str) -> FitSummary:
    return _summary(caller.find(connection, fits, "fit", fit_id))


def get_fit(store: Store, caller: Caller, fit_id: str) -> Fit:
    with store.database.read() as connection:
        return fit_of(caller.find(connection, fits, "fit", fit_id))


def list_fits(store: Store, caller: Caller, query: FitQuery) -> Page[FitSummary]:
    facets = [
        ("project", caller.scope(query.project)),
        ("matrix", query.matrix),
        ("matrix", query.matrix_id),
        ("method", query.method),
    ]
    with store.database.read() as connection:
        rows, cursor = search_page(connection, fits, [*fits.c["id", "document"]], query, facets)
    items, unreadable = read_each(rows, lambda some: list(map(_summary, some)), "fit")
    return Page[FitSummary](items=items, next_cursor=cursor, unreadable=unreadable)


def _summary(row: Row[Any]) -> FitSummary:
    with reading("fit", row.id):
        return FitSummary.model_validate_json(row.document)
