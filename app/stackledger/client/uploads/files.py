"""Files as parts of a form. They are sent as they are: the service reads every format."""

import csv
import io
import os
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from stackledger.errors import InvalidInputError

NamedFile = tuple[str, IO[bytes]]

# Smaller ones are read at once, since a process may not hold hundreds of files open.
_SMALLEST_STREAMED = 1 << 20


def is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or hasattr(type(data), "read")


def id_list_part(ids: Any, opened: ExitStack) -> NamedFile:
    """From a file with an id on each line, or from the ids themselves."""
    if is_file(ids):
        return file_part(ids, opened)
    if len(shape := getattr(ids, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise InvalidInputError(
                f"`trained_on` has shape {shape}, and takes one column of ids. Select that column, "
                "or join the parts of each id with `/`."
            )
        import numpy as np

        ids = np.asarray(ids)[:, 0]
    csv.writer(text := io.StringIO()).writerows([cell] for cell in ids)
    return "file", io.BytesIO(text.getvalue().encode())


def file_part(source: Any, opened: ExitStack) -> NamedFile:
    file = Path(source).expanduser() if isinstance(source, str | os.PathLike) else source
    name = Path(str(getattr(file, "name", "file"))).name.encode(errors="replace").decode()
    try:
        if isinstance(file, Path) and file.stat().st_size >= _SMALLEST_STREAMED:
            file = opened.enter_context(file.open("rb"))
        # httpx asks the disk for a file's length, and sends it from its start at each attempt.
        if isinstance(file, io.BufferedReader) and file.seekable() and file.tell() == 0:
            return name, file
        content: str | bytes = file.read_bytes() if isinstance(file, Path) else file.read()
    except OSError as error:
        raise InvalidInputError(f"Cannot read {source}: {error.strerror or error}.") from None
    return name, io.BytesIO(content.encode() if isinstance(content, str) else content)
