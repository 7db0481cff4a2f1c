"""Columns of numbers that were taken for models, and that their values show to be none."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple, SupportsIndex

import numpy as np

from stackledger.readers.wording import quoted
from stackledger.schemas.column_names import is_numbered_unit, suggests_model
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types import CELL_TYPES

FEWEST_ROWS, MOST_ROWS, MOST_SUSPECTS = 12, 500, 50
# Rounding to three digits leaves a correlation above this.
_EXACT = 0.9999
_NEARLY_ALL = 0.95
_ERRORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "error": lambda y, forecast: y - forecast,
    "absolute error": lambda y, forecast: np.abs(y - forecast),
    "squared error": lambda y, forecast: (y - forecast) ** 2,
    "relative error": lambda y, forecast: (y - forecast) / y,
    "absolute relative error": lambda y, forecast: np.abs((y - forecast) / y),
}


class Stranger(NamedTuple):
    name: str
    reason: str


def find_stranger(
    names: list[str], values: Floats, y: Floats | None, scale: str
) -> Stranger | None:
    rows = np.unique(np.linspace(0, len(values) - 1, MOST_ROWS).astype(np.intp))
    rows = rows[np.isfinite(values[rows]).all(axis=1) & (y is None or np.isfinite(y[rows]))]
    if len(rows) < FEWEST_ROWS or len(names) < 2:
        return None
    with np.errstate(all="ignore"):
        if scale == "prediction" and y is not None:
            return next(_among_predictions(names, values[rows], y[rows]), None)
        if CELL_TYPES[scale].kind == "scores" and not CELL_TYPES[scale].has_parts:
            logs = CELL_TYPES[scale].to_working(values[rows])
            logs = logs[np.isfinite(logs).all(axis=1)]
            if len(logs) >= FEWEST_ROWS:
                found = chain(_derived_scores(names, logs), _unlike_scores(names, logs))
                return next(found, None)
    return None


def are_draws(names: list[str], values: Floats) -> bool:
    """Models differ less than units do. Here it is the columns that differ, and rows hardly."""
    if len(names) < 8 or len(values) < 100 or not all(map(is_numbered_unit, names)):
        return False
    head = values[:MOST_ROWS]
    return bool(np.isfinite(head).all() and head.mean(axis=0).var() > 2 * head.var(axis=0).mean())


def _among_predictions(names: list[str], values: Floats, y: Floats) -> Iterator[Stranger]:
    losses = ((values - y[:, None]) ** 2).mean(axis=0)
    order = np.argsort(losses, kind="stable")
    if not losses[order[0]] and len(np.unique(y)) >= FEWEST_ROWS:
        yield Stranger(names[order[0]], "it is a copy of the outcomes")
    for pair in [(y, values), (_ranks(y), _ranks(values))][: 1 + (len(y) >= 50)]:
        fit = np.nan_to_num(np.abs(_likeness(*pair)))
        second, first = np.argsort(fit)[-2:]
        if fit[first] > _EXACT and fit[second] < 0.99 and not _is_named(names, first, second):
            yield Stranger(names[first], "it is a function of the outcomes")
    suspects, standard = order[-MOST_SUSPECTS:], _standardised(values)
    # The errors of a flat forecast are the outcomes again, as a good forecast is.
    is_like_outcomes = np.abs(_standardised(y) @ standard) > _EXACT
    for model in order[:MOST_SUSPECTS]:
        worse = suspects[(losses[suspects] > losses[model]) & ~is_like_outcomes[suspects]]
        for words, error in _ERRORS.items():
            likeness = _standardised(error(y, values[:, model])) @ standard[:, worse]
            for column in worse[np.abs(likeness) > _EXACT]:
                yield Stranger(names[column], f"it is the {words} of {quoted(names[model])}")
    best, centre = values[:, order[0]], np.median(y)
    likeness, is_apart = _likeness(best, values), _are_apart(best, values)
    is_agreed = (likeness > 0.7).sum() > 1 and losses[order[0]] < 0.8 * y.var()
    for column in suspects:
        if _is_named(names, column, order[0]):
            continue
        is_useless = np.abs(values[:, column] - y).mean() > 1.3 * np.abs(centre - y).mean()
        if (is_apart[column] and likeness[column] < 0.9) or (
            is_agreed and is_useless and likeness[column] < 0.3
        ):
            yield Stranger(names[column], _unlike(names[order[0]]))


def _derived_scores(names: list[str], logs: Floats) -> Iterator[Stranger]:
    middles, spreads = np.median(logs, axis=0), logs.std(axis=0)
    negative = np.flatnonzero(middles < 0)
    for column in np.flatnonzero(middles > 0)[:MOST_SUSPECTS]:
        cells = logs[:, column]
        for model in negative[_likeness(cells, logs[:, negative]) < -_EXACT]:
            yield Stranger(names[column], f"it is {quoted(names[model])} with the sign changed")
        for model in negative[_likeness(cells, np.exp(logs[:, negative])) > _EXACT]:
            if cells.max() <= np.exp(logs[:, model].max()) * 1.01:
                yield Stranger(names[column], f"it is the density of {quoted(names[model])}")
    # Of three columns where one is the difference of the others, the smallest is that one.
    smallest = np.argsort(np.abs(logs).mean(axis=0))[:MOST_SUSPECTS]
    column, others, near = smallest[0], smallest[1:], 0.01 * spreads[smallest[0]]
    head = logs[:3, others]
    fits_at_first = np.abs(head[:, :, None] - head[:, None] - logs[:3, [column], None]) < near
    for one, other in others[np.argwhere(fits_at_first.all(axis=0))]:
        if np.abs(logs[:, one] - logs[:, other] - logs[:, column]).max() < near:
            yield Stranger(names[column], f"it is {quoted(names[one])} less {quoted(names[other])}")


def _unlike_scores(names: list[str], logs: Floats) -> Iterator[Stranger]:
    """Only one that is above the models can do harm. A sharp model is above them too, but it has
    their pattern, or a long tail below."""
    middles = np.median(logs, axis=0)
    centred = logs - logs.mean(axis=0)
    has_tail = (centred * centred * centred).mean(axis=0) < -(logs.std(axis=0) ** 3)
    by_height = np.argsort(-middles)
    for column in by_height[~has_tail[by_height]][:MOST_SUSPECTS]:
        likeness = _likeness(logs[:, column], logs)
        below = by_height[(logs[:, [column]] > logs[:, by_height]).mean(axis=0) >= _NEARLY_ALL]
        models = below[has_tail[below] | ((middles[below] < 0) & (middles[column] > 0))]
        if not len(models) or (likeness[models] > 0.7).any() or _is_named(names, column, models[0]):
            continue
        is_agreed = (_likeness(logs[:, models[0]], logs) > 0.7).sum() > 1
        if is_agreed or middles[models[0]] < 0 < middles[column]:
            yield Stranger(names[column], f"{_unlike(names[models[0]])}, or lack a Jacobian")


def _is_named(names: list[str], column: SupportsIndex, model: SupportsIndex) -> bool:
    return suggests_model(names[column], [names[model]])


def _ranks(values: Floats) -> Floats:
    return values.argsort(axis=0).argsort(axis=0).astype(np.float64)


def _unlike(model: str) -> str:
    return f"its numbers are of another size or pattern than those of {quoted(model)}"


def _are_apart(line: Floats, columns: Floats) -> Floats:
    above, below = (columns > line[:, None]).mean(axis=0), (columns < line[:, None]).mean(axis=0)
    return np.asarray(np.maximum(above, below) >= _NEARLY_ALL)


def _likeness(line: Floats, columns: Floats) -> Floats:
    """The correlation with each column. NaN for a constant, which so meets no condition."""
    return _standardised(line) @ _standardised(columns)


def _standardised(columns: Floats) -> Floats:
    centred = columns - columns.mean(axis=0)
    sizes = np.where(np.ptp(centred, axis=0) > 0, np.linalg.norm(centred, axis=0), np.nan)
    return np.asarray(centred / sizes)
