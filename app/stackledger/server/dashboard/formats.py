"""How values are written. Stored JSON spells an infinity as text, so numbers may come as text."""

import math
from collections.abc import Callable
from datetime import datetime
from typing import Any

from stackledger.schemas.common import Recorded
from stackledger.schemas.matrices import Matrix
from stackledger.stacking import CELL_TYPES
from stackledger.wording import figure

Numeric = float | str | None

MINUS, UNDEFINED = "\N{MINUS SIGN}", "\N{EN DASH}"

SCALES = {scale: cell_type.label for scale, cell_type in CELL_TYPES.items()}
_KINDS = {"fit": "Fit", "eval": "Evaluation"}


def as_float(value: Numeric) -> float | None:
    """None for whatever is undefined."""
    return None if value is None or math.isnan(float(value)) else float(value)


def number(value: Numeric) -> str:
    if (x := as_float(value)) is None:
        return UNDEFINED
    # Ordinary sizes keep their trailing zeros, so that they line up in a column.
    text = f"{x:,.{3 if abs(x) < 10 else 2}f}" if 1e-3 <= abs(x) < 1e5 else figure(x or 0, 3)
    return text.replace("-", MINUS).replace("inf", "∞")


def signed(value: Numeric) -> str:
    return ("+" if (as_float(value) or 0) > 0 else "") + number(value)


def weight(value: Numeric) -> str:
    """An exact zero stays apart from a small weight: only the first means that a model is out."""
    x = as_float(value) or 0
    if 0 < abs(x) < 1e-3:
        return "<0.001" if x > 0 else f">{MINUS}0.001"
    return number(value)


def weight_change(value: float) -> str:
    return "≈0" if 0 < abs(value) < 1e-3 else signed(value)


def span(bounds: Any, write: Callable[[Numeric], str] = number) -> str:
    return f"{write(bounds[0])} to {write(bounds[1])}" if bounds else UNDEFINED


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def headline(record: Recorded) -> str:
    """A record without a name goes by its kind and the start of its id, which search finds."""
    prefix, _, digits = record.id.partition("_")
    kind = f"{record.role.capitalize()} set" if isinstance(record, Matrix) else _KINDS[prefix]
    return record.name or f"{kind} {digits[:8]}"


def words(name: str) -> str:
    return name.replace("_", " ").replace(".", " ")


def tag_list(tags: list[str] | dict[str, str]) -> list[str]:
    """As the `tag` filter spells them."""
    return [f"{key}={value}" for key, value in tags.items()] if isinstance(tags, dict) else tags


def by_size(weights: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(weights.items(), key=lambda item: -abs(item[1]))


FILTERS: dict[str, Callable[..., Any]] = {
    "scale": SCALES.__getitem__,
    **{f.__name__: f for f in (number, signed, weight, weight_change, counted, moment)},
    **{f.__name__: f for f in (headline, words, tag_list, by_size)},
}
