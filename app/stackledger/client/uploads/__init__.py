"""From what a caller holds (files, arrays, frames) to the form of an upload."""

from collections.abc import Mapping
from typing import Any

from stackledger.client.uploads.files import file_parts, id_list_part, is_files
from stackledger.client.uploads.form import Form, Part
from stackledger.client.uploads.prepared import PreparedMatrix
from stackledger.client.uploads.roles import state_roles
from stackledger.errors import InvalidInputError


def build_form(data: Any, options: Mapping[str, Any]) -> Form:
    fields = _without_none(options)
    if isinstance(data, PreparedMatrix):
        data, fields = data.values, _without_none(data.declaration(fields))
    if missing := [name for name in ("unit", "scale") if name not in fields]:
        raise InvalidInputError(f"`{missing[0]}` is required.")
    parts: list[tuple[str, Part]] = []
    if "trained_on" in fields:
        parts.append(("trained_on_file", id_list_part(fields.pop("trained_on"))))
    if is_files(data):
        if given := state_roles(fields, taken=()):
            raise InvalidInputError(
                "Values cannot be sent beside a file. Give the name of a column of the file in "
                f"place of {next(iter(given))!r}, or load the file and upload the frame."
            )
        return Form(fields, [*parts, *(("file", part) for part in file_parts(data))])
    # NumPy and Arrow are loaded only by callers who hold data in memory.
    from stackledger.client.uploads.arrow import ArrowPart
    from stackledger.client.uploads.columns import gather_columns

    return Form(fields, [*parts, ("file", ArrowPart(gather_columns(data, fields)))])


def _without_none(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
