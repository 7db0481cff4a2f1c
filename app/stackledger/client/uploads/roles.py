"""Turns arguments such as `subjects=` into the options that name a file's columns."""

from collections.abc import Collection, Mapping
from typing import Any

from stackledger.errors import InvalidInputError
from stackledger.schemas.columns import FILE_OPTIONS


def state_roles(fields: dict[str, Any], taken: Collection[str]) -> dict[str, Any]:
    """Rewrites `fields`, and returns the columns that were given as values, by their new names."""
    added: dict[str, Any] = {}

    def column_name(wanted: str, column: Any) -> str:
        if isinstance(column, str):
            return column
        while wanted in taken or wanted in added:
            wanted += "_"
        added[wanted] = column
        return wanted

    if isinstance(attributes := fields.get("attributes"), Mapping):
        added |= {str(name): labels for name, labels in attributes.items()}
        if shared := [name for name in added if name in taken]:
            raise InvalidInputError(f"{shared[0]!r} names both an attribute and another column.")
        fields["attributes"] = list(added)
    for argument, option in FILE_OPTIONS.items():
        if argument in fields:
            if option in fields:
                raise InvalidInputError(f"Give `{argument}` or `{option}`, not both.")
            fields[option] = column_name(argument, fields.pop(argument))
    if isinstance(offsets := fields.get("offsets"), Mapping):
        fields["offsets"] = [
            f"{model}={column_name(f'offsets {at + 1}', column)}"
            for at, (model, column) in enumerate(offsets.items())
        ]
    return added
