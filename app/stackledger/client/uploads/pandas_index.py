"""The index of a pandas frame, sent as `to_csv` would write it. The service judges it."""

from collections.abc import Sequence
from typing import Any

from stackledger.errors import InvalidInputError
from stackledger.schemas.columns import FILE_OPTIONS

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
        elif not _has_ids(unit, present, fields):
            if index.nlevels == 1 and name is None:
                return row_labels(index)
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


def row_labels(index: Any) -> dict[str, Any]:
    """An index without a name, as a column without one. The default index says nothing."""
    is_default = (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)
    return {} if is_default else {"__index_level_0__": index}


def _names_in_options(fields: dict[str, Any]) -> set[str]:
    options = (*FILE_OPTIONS, *FILE_OPTIONS.values(), "model_column", "attributes")
    values = [fields.get(option) for option in options]
    for option in ("attributes", "observation_column"):
        if isinstance(fields.get(option), list | tuple):
            values += fields[option]
    return {value for value in values if isinstance(value, str)}
