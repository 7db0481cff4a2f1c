"""Decides whether the index of a pandas frame holds ids."""

from collections.abc import Sequence
from typing import Any

from stackledger.client.uploads.roles import COLUMN_OPTIONS
from stackledger.client.uploads.row_numbers import counts_rows
from stackledger.errors import InvalidInputError

_UNITS = ("subject", "observation")


def index_columns(index: Any, columns: Sequence[str], fields: dict[str, Any]) -> dict[str, Any]:
    """Adds the index to `fields` as ids, and returns the levels that options refer to by name."""
    referred = _names_in_options(fields)
    by_name: dict[str, Any] = {}
    present = {name.strip().casefold() for name in columns}
    for level, unit in enumerate(_units_of_levels(index, fields["unit"])):
        name, labels = index.names[level], index.get_level_values(level)
        if isinstance(name, str) and name in referred and name not in columns:
            by_name[name] = labels
        elif not _has_ids(unit, present, fields) and (index.nlevels > 1 or holds_ids(index)):
            if unit is None:
                raise InvalidInputError(
                    f"The index has the levels {list(index.names)}. Name those that hold ids in "
                    "`subjects` and `observations`, or drop the index."
                )
            fields[f"{unit}s"] = labels
    return by_name


def _units_of_levels(index: Any, target: str) -> list[str | None]:
    named = [str(name).casefold() for name in index.names]
    other = target if index.nlevels == 1 else None
    return [name if name in _UNITS else other for name in named]


def _has_ids(unit: str | None, columns: set[str], fields: dict[str, Any]) -> bool:
    if unit is None:
        return _has_ids(fields["unit"], columns, fields)
    stated = f"{unit}s" in fields or f"{unit}_column" in fields
    return stated or unit in columns or (unit == fields["unit"] and "id" in columns)


def holds_ids(index: Any) -> bool:
    return index.name is not None or not counts_rows(index)


def _names_in_options(fields: dict[str, Any]) -> set[str]:
    options = (*COLUMN_OPTIONS, *COLUMN_OPTIONS.values(), "model_column", "attributes")
    values = [fields.get(option) for option in options]
    if isinstance(fields.get("attributes"), list | tuple):
        values += fields["attributes"]
    return {value for value in values if isinstance(value, str)}
