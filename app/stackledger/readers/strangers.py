"""Columns of numbers that were taken for models, and that their values show to be none."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from stackledger.readers.names import is_numbered_unit, suggests_model
from stackledger.readers.wording import quoted
from stackledger.stacking.arrays import Floats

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
        if scale == "log_density":
            return next(_among_log_densities(names, values[rows]), None)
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
    suspects = order[-MOST_SUSPECTS:]
    for model in order[:MOST_SUSPECTS]:
        worse = suspects[losses[suspects] > losses[model]]
        for words, error in _ERRORS.items():
            for column in worse[
                np.abs(_likeness(error(y, values[:, model]), values[:, worse])) > _EXACT
            ]:
                # The errors of a flat forecast are the outcomes again, as a good forecast is.
                if not abs(_likeness(y, values[:, [column]])[0]) > _EXACT:
                    yield Stranger(names[column], f"it is the {words} of {quoted(names[model])}")
    best, centre = values[:, order[0]], np.median(y)
    likeness, is_apart = _likeness(best, values), _are_apart(best, values)
    is_agreed = (likeness > 0.7).sum() > 1 and losses[order[0]] < 0.8 * y.var()
    for column in suspects:
        if suggests_model(names[column], [names[order[0]]]):
            continue
        is_useless = np.abs(values[:, column] - y).mean() > 1.3 * np.abs(centre - y).mean()
        if (is_apart[column] and likeness[column] < 0.9) or (
            is_agreed and is_useless and likeness[column] < 0.3
        ):
            yield Stranger(names[column], _unlike(names[order[0]]))


def _among_log_densities(names: list[str], values: Floats) -> Iterator[Stranger]:
    middles = np.median(values, axis=0)
    negative, positive = np.flatnonzero(middles < 0), np.flatnonzero(middles > 0)
    if not len(negative):
        return
    top = negative[middles[negative].argmax()]
    likeness = _likeness(values[:, top], values)
    for column in positive:
        cells = values[:, column]
        for model in negative[_likeness(cells, values[:, negative]) < -_EXACT]:
            yield Stranger(names[column], f"it is {quoted(names[model])} with the sign changed")
        # A sharp model is positive too, but it has its long tail below, where the others fail.
        is_sharp = likeness[column] > 0.7 or ((cells - cells.mean()) ** 3).mean() < -(
            cells.std() ** 3
        )
        is_above = (cells > values[:, top]).mean() >= _NEARLY_ALL
        if is_above and not is_sharp and not suggests_model(names[column], [names[top]]):
            yield Stranger(names[column], _unlike(names[top]))


def _unlike(model: str) -> str:
    return f"its numbers are of another size or pattern than those of {quoted(model)}"


def _are_apart(line: Floats, columns: Floats) -> Floats:
    above, below = (columns > line[:, None]).mean(axis=0), (columns < line[:, None]).mean(axis=0)
    return np.asarray(np.maximum(above, below) >= _NEARLY_ALL)


def _likeness(line: Floats, columns: Floats) -> Floats:
    """The correlation with each column. NaN for a constant, which so meets no condition."""
    line, columns = line - line.mean(), columns - columns.mean(axis=0)
    sizes = np.where(np.ptp(columns, axis=0) > 0, np.linalg.norm(columns, axis=0), np.nan)
    return np.asarray(line @ columns / (np.linalg.norm(line) * sizes))
