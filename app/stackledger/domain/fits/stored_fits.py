"""Stored fits."""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, Row

from stackledger import stacking
from stackledger.domain.access import Caller
from stackledger.domain.matrices.content import Content
from stackledger.domain.matrices.scales import Floats
from stackledger.schemas.common import INFINITIES, Page
from stackledger.schemas.fits import Fit, FitSummary
from stackledger.schemas.queries import FitQuery
from stackledger.stacking.scoring import combined
from stackledger.storage import Store
from stackledger.storage.schema import fits
from stackledger.storage.search import search_page


def fit_of(row: Row[Any]) -> Fit:
    fit = Fit.model_validate_json(row.document)
    fit.diagnostics = row.diagnostics and orjson.loads(row.diagnostics)
    return fit


def find_fit(connection: Connection, caller: Caller, fit_id: str) -> FitSummary:
    return FitSummary.model_validate_json(caller.find(connection, fits, "fit", fit_id).document)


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
        rows, cursor = search_page(connection, fits, [fits.c.document], query, facets)
    items = [FitSummary.model_validate_json(row.document) for row in rows]
    return Page[FitSummary](items=items, next_cursor=cursor)


def options_of(fit: FitSummary) -> stacking.Options:
    """The two options that may be infinite come back from JSON as text."""
    options = dict(fit.provenance.options)
    options["shrinkage"] = INFINITIES.get(options["shrinkage"], options["shrinkage"])
    if evidence := options["log_marginal_likelihoods"]:
        options["log_marginal_likelihoods"] = {m: INFINITIES.get(v, v) for m, v in evidence.items()}
    return stacking.Options(**options)


def stack_of(fit: FitSummary) -> stacking.Stack:
    return stacking.Stack(fit.weights, fit.intercept, fit.group_weights)


def stacking_set_of(fit: FitSummary, content: Content) -> stacking.Dataset:
    return dataset_for(fit, content, fit.models)


def combine(fit: FitSummary, content: Content) -> Floats:
    """The stack's log density or prediction for each row."""
    return combined(dataset_for(fit, content, content.models), stack_of(fit))


def dataset_for(fit: FitSummary, content: Content, models: Sequence[str]) -> stacking.Dataset:
    """With the groups that the fit has weights for."""
    by, levels = fit.provenance.options["by"], fit.group_weights or ()
    return content.dataset(fit.unit, models=models, by=by, levels=levels)
