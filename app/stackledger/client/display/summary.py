"""What is shown of a result, apart from how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stackledger.client.display.escaping import printable


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def is_numeric(self, column: int) -> bool:
        return any(type(row[column]) in (int, float) for row in self.rows)


@dataclass(frozen=True)
class Summary:
    title: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()

    def stated_facts(self) -> list[tuple[str, str]]:
        return [(label, text) for label, fact in self.facts.items() if (text := cell_text(fact))]


def cell_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"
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
