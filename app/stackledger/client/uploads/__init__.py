"""From what a caller holds (files, arrays, frames) to the form of an upload."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from stackledger.client.sending.encoding import form_fields
from stackledger.client.uploads.files import file_part, id_list_part, is_file
from stackledger.client.uploads.prepared import PreparedMatrix
from stackledger.client.uploads.roles import state_roles
from stackledger.errors import InvalidInputError


@contextmanager
def open_form(data: Any, options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The `data` and `files` of httpx's multipart request."""
    fields = _without_none(options)
    if isinstance(data, PreparedMatrix):
        data, fields = data.values, _without_none(data.declaration(fields))
    if missing := [name for name in ("unit", "scale") if name not in fields]:
        raise InvalidInputError(f"`{missing[0]}` is required.")
    with ExitStack() as opened:
        files: list[tuple[str, Any]] = []
        if "trained_on" in fields:
            files.append(("trained_on_file", id_list_part(fields.pop("trained_on"), opened)))
        sources = data if isinstance(data, list | tuple) else [data]
        if sources and all(map(is_file, sources)):
            if given := state_roles(fields, taken=()):
                raise InvalidInputError(
                    "Values cannot be sent beside a file. Give the name of a column of the file in "
                    f"place of {next(iter(given))!r}, or load the file and upload the frame."
                )
            files += [("file", file_part(source, opened)) for source in sources]
        else:
            # NumPy and Arrow are loaded only by callers who hold data in memory.
            from stackledger.client.uploads.arrow import ArrowFile
            from stackledger.client.uploads.columns import gather_columns, npy_file

            columns = gather_columns(data, fields)
            if columns.cube is not None:
                files.append(("file", ("data.npy", npy_file(columns.cube))))
            if columns.names:
                files.append(("file", ("data.arrow", ArrowFile(columns))))
        yield {"data": form_fields(fields), "files": files}


def _without_none(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
