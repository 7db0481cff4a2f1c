"""The main table in the result of each kind of analysis."""

from collections.abc import Mapping
from typing import Any

from stackledger.client.display.summary import ShownTable

# For each kind: the member that holds the rows, and a heading for each field, the label first.
_LAYOUTS = {
    "bootstrap": (
        "models",
        {
            "model": "model",
            "weight": "weight",
            "interval": "interval",
            "inclusion": "share above 0",
        },
    ),
    "influence": ("units", {"unit": "left out", "model": "moves most", "change": "by"}),
    "drop_model": ("models", {"model": "without", "loss": "objective worse by"}),
    "cross_validation": (
        "methods",
        {
            "method": "method",
            "score": "score",
            "difference": "the fit's minus this",
            "standard_error": "standard error",
        },
    ),
    "total_profile": (
        "profile",
        {
            "total": "total",
            "score": "loss",
            "difference": "this minus the total nearest 1",
            "standard_error": "standard error",
        },
    ),
}


def result_table(kind: str, result: Mapping[str, Any]) -> ShownTable:
    if kind not in _LAYOUTS:  # A newer service's. Its summary is still shown.
        return ShownTable([], [])
    member, headings = _LAYOUTS[kind]
    records = result[member]
    if isinstance(records, Mapping):
        records = [{next(iter(headings)): name, **record} for name, record in records.items()]
    rows = [[_cell(record[field]) for field in headings] for record in records]
    return ShownTable(list(headings.values()), rows)


def _cell(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
