"""From what a caller sent to what is stored, which no order or spelling of the input changes."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from stackledger.domain.matrices.classes import class_codes, settle_classes
from stackledger.domain.matrices.drafts import require_size
from stackledger.domain.matrices.json_arrays import read_cells, read_column, read_labels
from stackledger.domain.matrices.times import is_number, spell_times
from stackledger.domain.matrices.validation import check_model_names
from stackledger.domain.rounds.timeline import Timeline
from stackledger.domain.rounds.units import Units
from stackledger.domain.series.creating import learner_and_rule
from stackledger.domain.series.requests import OutcomesRequest, RoundRequest
from stackledger.errors import InvalidInputError, LimitExceededError
from stackledger.readers import canonical_ids, moments_of
from stackledger.stacking import CELL_TYPES, Dataset
from stackledger.stacking.arrays import Floats, Indices, Mask
from stackledger.stacking.cell_types.cell_type import MAX_MAGNITUDE
from stackledger.stacking.series.learner import MOST_MODELS
from stackledger.stacking.series.lessons import present

_LONG_AFTER = timedelta(days=300)


@dataclass(frozen=True, eq=False)
class Sent:
    """A round's forecasts, or outcomes."""

    time: str
    units: Units
    order: Indices
    """Where each row was in the request."""
    values: Floats
    models: tuple[str, ...] = ()
    """Sorted, and without those that have no forecast at all."""
    is_one_number: bool = False
    """Only the second class's probability was given."""


def read_round(timeline: Timeline, request: RoundRequest) -> Sent:
    models, limits = request.models, timeline.store.settings
    if not models:
        raise InvalidInputError("models is empty. Name at least one model.")
    if len(models) > MOST_MODELS:
        raise LimitExceededError(f"A round takes up to {MOST_MODELS} models. Send fewer.")
    check_model_names(models)
    require_size(len(request.values) * max(1, len(timeline.parts)), len(models), limits)
    cell_type = CELL_TYPES[timeline.settings.scale]
    given = read_cells("values", request.values, models, cell_type, nullable=True)
    values = _checked_cells(timeline, models, given)
    origin, units, order = _read_rows(timeline, "origin", request.origin, request, len(values))
    columns = sorted(np.flatnonzero(present(values).any(axis=0)), key=models.__getitem__)
    names = tuple(models[column] for column in columns)
    return Sent(
        origin, units, order, values[np.ix_(order, columns)], names, given.ndim < values.ndim
    )


def read_outcomes(timeline: Timeline, request: OutcomesRequest) -> Sent:
    if not (n_rows := len(request.y)):
        raise InvalidInputError("y is empty. Send at least one outcome.")
    require_size(n_rows, 1, timeline.store.settings)
    if classes := timeline.settings.classes:
        y = class_codes(read_labels("y", request.y, n_rows), classes, _row)
    else:
        y = read_column("y", request.y, n_rows)
        _refuse(np.abs(y) > MAX_MAGNITUDE, "y must be finite and within 1e100.")
        _require_domain(timeline, y)
    as_of, units, order = _read_rows(timeline, "as_of", request.as_of, request, n_rows)
    return Sent(as_of, units, order, y[order])


def read_time(field: str, time: Any) -> str:
    text = read_labels(field, [time], 1, are_ids=True)
    return str(spell_times("times of a series", text, lambda _: field)[0])


def require_kind(timeline: Timeline, time: str) -> None:
    if (known := timeline.any_time()) and is_number(known) != is_number(time):
        raise InvalidInputError(
            f"This series has times such as {known}, so {time} cannot be one. Its origins, "
            "targets and `as_of` are all dates, or all numbers."
        )


def _checked_cells(timeline: Timeline, models: list[str], given: Floats) -> Floats:
    settings, n_parts = timeline.settings, len(timeline.parts)
    gaps = np.isnan(given).reshape(*given.shape[:2], -1)
    _refuse(gaps.all(axis=(1, 2)), "no model has a forecast. Give one, or leave the row out.")
    if given.shape[2:] != (n_parts,) * bool(n_parts) and not (settings.classes and given.ndim == 2):
        parts = "levels" if settings.levels else "classes"
        cell = f"a list with a number for each of its {n_parts} {parts}" if n_parts else "a number"
        raise InvalidInputError(f"values: in series {settings.name!r}, a cell is {cell}, or null.")
    _refuse(
        (gaps.any(axis=2) != gaps.all(axis=2)).any(axis=1),
        "a cell lacks some of its numbers. Give them all, or null for the whole cell.",
    )
    data = Dataset(models, given, scale=settings.scale, has_missing=True)
    if settings.classes:
        data = settle_classes(data, settings.classes, _row)
    data.cell_type.check(data.values, models, _row, timeline.parts)
    _require_domain(timeline, data.values)
    return data.cell_type.to_working(data.values)


def _require_domain(timeline: Timeline, numbers: Floats) -> None:
    _, rule = learner_and_rule(timeline)
    outside = rule.outside_domain(numbers) & ~np.isnan(numbers)
    _refuse(
        outside.reshape(len(numbers), -1).any(axis=1),
        f"the {rule.label} needs {rule.domain} outcomes and predictions.",
    )


def _read_rows(
    timeline: Timeline, field: str, time: Any, request: RoundRequest | OutcomesRequest, n_rows: int
) -> tuple[str, Units, Indices]:
    time = read_time(field, time)
    targets = spell_times("targets", _ids("targets", request.targets, n_rows, timeline), _row)
    if is_number(time) != is_number(targets[0]):
        raise InvalidInputError(
            f"{field} is {time}, and the targets are such as {targets[0]}. Write them all as "
            "dates, or all as numbers. A target is the time that a row is for, not its horizon."
        )
    if not is_number(time):
        _refuse_mistyped_year(field, time, targets)
    subjects = None
    if request.subjects is not None:
        subjects = canonical_ids(_ids("subjects", request.subjects, n_rows, timeline))
    units, order = Units.of(targets, subjects)
    if len(twins := np.flatnonzero(np.diff(units.keys) == 0)):
        one, other = order[twins[0] : twins[0] + 2] + 1
        raise InvalidInputError(
            f"Rows {one} and {other} are both for {units.name(twins[0])}. Send it once, or tell "
            "the rows apart by their `subjects`, in more than letter case.",
            row=int(other),
        )
    return time, units, order


def _refuse_mistyped_year(field: str, time: str, targets: pl.Series) -> None:
    """It could not be taken back, and would outrank every correction. Simulations may run ahead."""
    moment, last = moments_of(pl.Series([time]))[0], moments_of(targets.unique()).sort()[-1]
    if moment > max(datetime.now(UTC).replace(tzinfo=moment.tzinfo), last + _LONG_AFTER):
        raise InvalidInputError(
            f"{field} is {time}, which has not come yet and is long after every target. Correct it."
        )


def _ids(field: str, cells: list[Any], n_rows: int, timeline: Timeline) -> pl.Series:
    ids, most = (
        read_labels(field, cells, n_rows, are_ids=True),
        timeline.store.settings.max_text_length,
    )
    is_wrong = ~ids.str.len_chars().is_between(1, most) | ids.str.contains("\0", literal=True)
    _refuse(is_wrong.to_numpy(), f"{field} need 1 to {most:,} characters, without NUL.")
    return ids


def _refuse(rows: Mask | np.bool_, fault: str) -> None:
    if rows.any():
        raise InvalidInputError(f"{_row(int(rows.argmax()))}: {fault}", row=int(rows.argmax()) + 1)


def _row(row: int) -> str:
    return f"row {row + 1}"
