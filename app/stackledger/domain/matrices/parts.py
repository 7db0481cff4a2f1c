"""The parts of a cell: from what was sent, and what was said of it, to their one order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from stackledger.domain.matrices.classes import settle_classes
from stackledger.domain.matrices.json_arrays import read_labels
from stackledger.errors import InvalidInputError, LimitExceededError
from stackledger.stacking import Dataset
from stackledger.wording import listing

MOST_DRAWS = 20_000
_NORMAL = {"mean": "mean", "mu": "mean", "sd": "sd", "sigma": "sd", "std": "sd"}
_STATED_FOR = {"classes": "probabilities", "levels": "quantiles"}


class Stating(Protocol):
    @property
    def classes(self) -> list[Any] | None: ...
    @property
    def levels(self) -> list[float] | None: ...


def require_stated_for(scale: str, stating: Stating) -> None:
    for field, own in _STATED_FOR.items():
        if getattr(stating, field) and scale != own:
            raise InvalidInputError(f"`{field}` is for scale={own}. Leave it out, or say that.")


def settle_parts(content: Dataset, stating: Stating, locate: Callable[[int], str]) -> Dataset:
    """`content.parts` has what the columns of a file call them."""
    if content.scale == "probabilities":
        classes = read_labels("classes", stating.classes or [], len(stating.classes or []))
        return settle_classes(content, classes.to_list(), locate)
    if not content.cell_type.has_parts:
        return content
    noun = content.cell_type.part_noun
    if content.values.ndim != 3:
        raise InvalidInputError(
            f"A cell of scale={content.scale} has a number for each {noun}: in JSON as a list, and "
            f"in a file as the columns MODEL:{noun.upper()}."
        )
    if content.scale == "quantiles":
        return _settle_levels(content, stating.levels or [])
    return _settle_normal(content) if content.scale == "normal" else _settle_draws(content)


def named_parts(content: Dataset) -> dict[str, Any]:
    """As a matrix, a fit or a download states them."""
    return {
        "classes": list(content.parts) if content.scale == "probabilities" else None,
        "levels": list(map(float, content.parts)) if content.scale == "quantiles" else None,
    }


def levels_in(parts: Sequence[str]) -> list[float]:
    """From labels such as 0.05, q0.05 and 5%."""
    labels = pl.Series(parts, dtype=pl.String).str.replace(",", ".", literal=True)
    numbers = labels.str.strip_chars("qQ_% ").cast(pl.Float64, strict=False)
    levels = (numbers / 100).zip_with(labels.str.ends_with("%"), numbers)
    if levels.has_nulls():
        raise InvalidInputError(
            f"{parts[levels.is_null().arg_true()[0]]!r} is no level, such as 0.05."
        )
    return list(levels.to_list())


def _settle_levels(content: Dataset, stated: Sequence[float]) -> Dataset:
    named, stated = ([*map(_tidy, each)] for each in (levels_in(content.parts), stated))
    levels = named or stated
    if named and stated and sorted(named) != sorted(stated):
        raise InvalidInputError(
            f"`levels` and the columns differ in {listing(list(map(str, {*named} ^ {*stated})))}. "
            "Leave `levels` out, or name the other columns in `ignore`."
        )
    if len(levels) != content.values.shape[2]:
        raise InvalidInputError(
            f"Each cell has {content.values.shape[2]} numbers, and `levels` has {len(levels)}. "
            "Give the level of each number, in order. Every model needs the same levels."
        )
    if len(set(levels)) < len(levels) or not all(0 < level < 1 for level in levels):
        raise InvalidInputError("Each of the `levels` must be between 0 and 1, and be given once.")
    return _ordered(content, np.argsort(levels).tolist(), list(map(repr, sorted(levels))))


def _tidy(level: float) -> float:
    """0.15 is one level, be it reckoned as 0.15000000000000002 or saved in single precision."""
    return round(level, 5 if abs(level - round(level, 5)) < 1e-7 * level else 10)


def _settle_normal(content: Dataset) -> Dataset:
    named = [_NORMAL.get(part.casefold()) for part in content.parts] or ["mean", "sd"]
    if content.values.shape[2] != 2 or set(named) != {"mean", "sd"}:
        raise InvalidInputError(
            "A cell of scale=normal is a mean and then a standard deviation, not a variance: in a "
            "file, the columns MODEL:mean and MODEL:sd."
        )
    return _ordered(content, [named.index("mean"), named.index("sd")], ["mean", "sd"])


def _settle_draws(content: Dataset) -> Dataset:
    values = content.values
    if values.shape[2] > MOST_DRAWS:
        raise LimitExceededError(f"A cell is past the limit of {MOST_DRAWS:,} draws. Thin them.")
    # Two models may number their draws apart. Every row of a model keeps them in one order.
    if (is_unused := np.asarray(np.isnan(values).all(axis=0)))[:, :-1].any():
        order = np.argsort(is_unused, axis=1, kind="stable")[:, : (~is_unused).sum(axis=1).max()]
        values = np.asfortranarray(np.take_along_axis(values, order[None], axis=2))
    return replace(content, values=values, parts=tuple(map(str, range(1, values.shape[2] + 1))))


def _ordered(content: Dataset, order: list[int], parts: list[str]) -> Dataset:
    values = content.values if order == sorted(order) else content.values.T[order].T
    return replace(content, values=values, parts=tuple(parts))
