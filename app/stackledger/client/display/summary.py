"""What is shown of a result, apart from how it is drawn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stackledger.client.display.escaping import printable
from stackledger.wording import figure

DIGITS = 5


@dataclass(frozen=True)
class ShownTable:
    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def is_numeric(self, column: int) -> bool:
        return any(type(row[column]) in (int, float, tuple) for row in self.rows)

    def texts(self) -> list[tuple[str, ...]]:
        return list(zip(*map(_column_texts, zip(*self.rows, strict=True)), strict=True))


@dataclass(frozen=True)
class Summary:
    title: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[ShownTable] = ()
    notes: Sequence[str] = ()

    def stated_facts(self) -> list[tuple[str, str]]:
        return [(label, text) for label, fact in self.facts.items() if (text := cell_text(fact))]


def cell_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return figure(value, DIGITS)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}Z"
        case Mapping():
            stated = ((key, cell_text(item)) for key, item in value.items())
            return ", ".join(f"{cell_text(key)}={text}" for key, text in stated if text)
        case tuple():
            return " to ".join(map(cell_text, value))
        case list():
            return ", ".join(map(cell_text, value))
    return printable(str(value))


def _column_texts(cells: Sequence[Any]) -> list[str]:
    """A column's numbers share their decimals, so that they can be compared down the page."""
    numbers = [n for cell in cells for n in (cell if isinstance(cell, tuple) else [cell])]
    largest = max((abs(n) for n in numbers if isinstance(n, float) and math.isfinite(n)), default=0)
    if not 1e-3 <= largest < 1e15:
        return [cell_text(cell) for cell in cells]
    decimals = max(DIGITS - 1 - max(math.floor(math.log10(largest)), 0), 0)

    def text(cell: Any) -> str:
        if isinstance(cell, tuple):
            return " to ".join(map(text, cell))
        if not isinstance(cell, float) or cell == 0:
            return cell_text(cell)
        # Only an exact zero may look like one.
        return figure(cell, 2) if abs(cell) < 10 ** (1 - decimals) else f"{cell:,.{decimals}f}"

    return [text(cell) for cell in cells]
