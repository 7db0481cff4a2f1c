"""The main table in the result of each kind of analysis."""

from collections.abc import Mapping
from typing import Any

from stackledger.client.display.summary import Table

_PAIRED = ("score", "difference", "standard_error")
# For each kind: the member that holds the rows, what labels them, and the columns to show.
_LAYOUTS = {
    "bootstrap": ("models", "model", ("weight", "interval", "inclusion")),
    "influence": ("units", "unit", ("model", "change")),
    "drop_model": ("models", "model", ("loss",)),
    "cross_validation": ("methods", "method", _PAIRED),
    "total_profile": ("profile", "total", _PAIRED),
}


def result_table(kind: str, result: Mapping[str, Any]) -> Table:
    member, label, columns = _LAYOUTS[kind]
    records = result[member]
    if isinstance(records, Mapping):
        records = [{label: name, **record} for name, record in records.items()]
    headers = [label, *columns]
    rows = [[_cell(record[header]) for header in headers] for record in records]
    return Table([header.replace("_", " ") for header in headers], rows)


def _cell(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
