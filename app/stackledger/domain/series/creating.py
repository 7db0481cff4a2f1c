"""Making a series, and the method and the loss that its settings stand for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import select

from stackledger.domain.access import Caller
from stackledger.domain.ledger.chain import Action, lock_chain, read_head
from stackledger.domain.ledger.hashed_rows import write_hashed_row
from stackledger.domain.matrices.classes import check_class_names
from stackledger.domain.matrices.json_arrays import read_labels
from stackledger.domain.rounds.timeline import Timeline, settings_named, settings_of
from stackledger.domain.series.requests import SERIES_OPTIONS, SeriesRequest
from stackledger.errors import InvalidInputError, SeriesExistsError
from stackledger.schemas.common import Page
from stackledger.schemas.queries import PageQuery
from stackledger.schemas.series import SeriesSettings
from stackledger.stacking import CELL_TYPES, Dataset
from stackledger.stacking.cell_types.quantiles import levels_of
from stackledger.stacking.options import choose, refuse_ignored, stated_in
from stackledger.stacking.recipes import rules_for
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.stacking.series import LEARNERS
from stackledger.stacking.series.learner import Learner
from stackledger.storage import Store
from stackledger.storage.encoding import new_id, to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import series
from stackledger.storage.unreadable import read_each


def create_series(
    store: Store, caller: Caller, request: SeriesRequest
) -> tuple[SeriesSettings, bool]:
    """Returns the series, and whether it is new."""
    stated = stated_in(request, SERIES_OPTIONS)
    learner, rule = _resolve(request.scale, stated)
    options = dict(learner) | dict(rule)
    where = f"with method={learner.name}, loss={rule.name}"
    refuse_ignored(stated, ["method", "loss", *options], where)
    fixed = {"scale": request.scale, **_parts(request), "cohort": request.cohort}
    fixed |= {"method": learner.name, "loss": rule.name, "options": options}
    with lock_chain(store, caller.working_project(request.project), caller.name) as chain:
        if known := settings_named(chain.connection, chain.project, request.name):
            if field := next((f for f in fixed if getattr(known, f) != fixed[f]), None):
                raise SeriesExistsError(
                    f"Series {known.name!r} has {field} {getattr(known, field)!r}, which cannot "
                    "change. Send the same settings, or choose another name."
                )
            return known, False
        header = {"id": new_id("ser"), "created_at": to_datetime(chain.next_time)}
        named = {"name": request.name, "description": request.description}
        new = SeriesSettings.model_validate(chain.stamp() | header | named | fixed)
        columns = {"series_id": new.id, "name": new.name, "document": new.model_dump_json()}
        write_hashed_row(chain, Action.SERIES_CREATED, new.id, columns, name=new.name, **fixed)
        return new, True


def list_series(store: Store, project: str, query: PageQuery) -> Page[SeriesSettings]:
    with store.database.read() as connection:
        read_head(connection, project)
        own = select(series).where(series.c.project == project)
        rows, cursor = fetch_page(connection, own, [series.c.seq], query)
    items, unreadable = read_each(
        rows, lambda some: list(map(settings_of, some)), "series", lambda row: row.name
    )
    return Page[SeriesSettings](items=items, next_cursor=cursor, unreadable=unreadable)


def options_of(settings: SeriesSettings) -> dict[str, Any]:
    return {"method": settings.method, "loss": settings.loss, **settings.options}


def learner_and_rule(timeline: Timeline) -> tuple[Learner, ScoringRule]:
    scale = timeline.settings.scale
    learner, rule = _resolve(scale, options_of(timeline.settings))
    return learner, rule.on(Dataset((), np.empty((0, 0)), scale=scale, parts=timeline.parts))


def _resolve(scale: str, stated: Mapping[str, Any]) -> tuple[Learner, ScoringRule]:
    kind = CELL_TYPES[scale].kind
    learners = {each.name: each for each in LEARNERS if kind in each.kinds}
    learner = choose("method", stated.get("method"), learners, f"for {kind}")
    rule = choose("loss", stated.get("loss"), rules_for(kind), f"for {kind}")
    return learner.of(stated), rule.of(stated)


def _parts(request: SeriesRequest) -> dict[str, Any]:
    for field, scale in (("levels", "quantiles"), ("classes", "probabilities")):
        if (getattr(request, field) is None) == (request.scale == scale):
            raise InvalidInputError(f"scale={scale} needs `{field}`, and no other scale takes it.")
    levels, classes = None, None
    if request.levels is not None:
        # Rounded as a matrix's are, so that 0.15 and 0.15000000000000002 are one level.
        levels = [round(level, 10) for level in request.levels]
        levels_of(list(map(repr, levels)))
    if request.classes is not None:
        classes = read_labels("classes", request.classes, len(request.classes)).to_list()
        check_class_names(classes)
        if len(classes) < 2:
            raise InvalidInputError("Name two or more `classes`.")
    return {"levels": levels, "classes": classes}
