"""Classes are matched by name: those of the cells, of the outcomes, and of a fit."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stackledger.domain.matrices.levels import spell_like
from stackledger.errors import InvalidInputError
from stackledger.readers import level_keys
from stackledger.schemas.common import MAX_NAME_LENGTH
from stackledger.stacking import Dataset
from stackledger.stacking.cell_types.cell_type import CellType
from stackledger.wording import listing

# Of these, everyone means the second by "the probability". Other pairs have no such order.
_USUAL_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"))


def settle_classes(
    content: Dataset, stated: Sequence[str], locate: Callable[[int], str]
) -> Dataset:
    """From cells and labels as they were sent to one number for each class, and `y` as positions.

    `content.parts` has the classes that the columns of a file name.
    """
    labels: pl.Series | None = content.columns.get("y")
    values, named = content.values, content.parts
    is_binary = values.ndim == 2 or len(named) == 1
    classes = tuple(stated) or (_two_classes(labels, named) if is_binary else named)
    check_class_names(classes)
    if is_binary:
        if len(classes) != 2:
            raise InvalidInputError(
                f"There are {len(classes)} classes, and one number in each cell. Give one for "
                "each class; in a file, as the columns MODEL:CLASS."
            )
        (position,) = positions_of(named, classes) if named else (1,)
        given = values.reshape(values.shape[:2]).T
        CellType.check(content.cell_type, given.T, content.models, locate)
        values = np.stack([given, 1 - given][:: 1 - 2 * position]).T
    elif named:
        if missing := set(range(len(classes))) - set(order := positions_of(named, classes)):
            raise InvalidInputError(f"No column is for the class {classes[min(missing)]!r}.")
        values = values if order == sorted(order) else values.T[np.argsort(order)].T
    elif values.shape[2] != len(classes):
        raise InvalidInputError(
            f"Each cell has {values.shape[2]} numbers, and `classes` has {len(classes)} names. "
            "Name the class of each number, in order."
        )
    settled = replace(content, values=values, parts=classes)
    return settled.with_columns(
        {"y": None if labels is None else class_codes(labels, classes, locate)}
    )


def positions_of(names: Sequence[str], classes: Sequence[str]) -> list[int]:
    spelled = spell_like(pl.Series(names, dtype=pl.String), classes).to_list()
    if strays := [name for name in spelled if name not in classes]:
        raise InvalidInputError(f"{strays[0]!r} is none of the classes {listing(classes)}.")
    return [classes.index(name) for name in spelled]


def are_the_same_classes(names: Sequence[str], classes: Sequence[str]) -> bool:
    return sorted(spell_like(pl.Series(names, dtype=pl.String), classes)) == sorted(classes)


def in_order_of(content: Dataset, classes: Sequence[str]) -> Dataset:
    """With the same classes, spelled and ordered as these are."""
    if content.parts == tuple(classes):
        return content
    order = np.array(positions_of(content.parts, classes))
    if absent := set(range(len(classes))) - set(order):
        raise InvalidInputError(
            f"There are no probabilities for the class {classes[min(absent)]!r}."
        )
    ordered = replace(content, values=content.values.T[order.argsort()].T, parts=tuple(classes))
    y = content.y
    return ordered.with_columns({"y": None if y is None else 1.0 * order[y.astype(np.intp)]})


def _two_classes(labels: pl.Series | None, named: Sequence[str]) -> tuple[str, ...]:
    seen = [] if labels is None else spell_like(labels, named).unique().sort().to_list()
    if named and len(others := [label for label in seen if label not in named]) == 1:
        return others[0], named[0]
    written = [*named, *seen]
    spelling = dict(zip(level_keys(pl.Series(written, dtype=pl.String)), written, strict=True))
    for pair in _USUAL_PAIRS:
        if spelling and spelling.keys() <= set(pair):
            return tuple(spelling.get(key, key) for key in pair)
    raise InvalidInputError(
        "Each cell has one number, and it is not clear which class it is for. With two classes, "
        "name both in `classes`, that one second. With more, give a number for each class; in a "
        "file, as the columns MODEL:CLASS."
    )


def check_class_names(classes: Sequence[str]) -> None:
    if not classes:
        raise InvalidInputError("Name the class of each number in a cell, in order, in `classes`.")
    if any(not name.strip() or len(name) > MAX_NAME_LENGTH or "\0" in name for name in classes):
        raise InvalidInputError(f"A class needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    if len(set(classes)) < len(classes):
        raise InvalidInputError("`classes` names a class twice.")


def class_codes(
    labels: pl.Series, classes: Sequence[str], locate: Callable[[int], str]
) -> np.ndarray:
    codes = spell_like(labels, classes).cast(pl.Enum(classes), strict=False)
    if codes.has_nulls():
        row = codes.is_null().arg_true()[0]
        raise InvalidInputError(
            f"{locate(row)}: the outcome {labels[row][:80]!r} is none of the classes "
            f"{listing(classes)}. Correct it, or give that class its probabilities.",
            row=row + 1,
            column="y",
        )
    return codes.to_physical().to_numpy().astype(np.float64)
