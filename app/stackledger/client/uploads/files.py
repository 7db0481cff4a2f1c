"""Files as parts of a form. They are sent as they are: the service reads every format."""

import csv
import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from stackledger.client.uploads.form import CHUNK_BYTES
from stackledger.errors import InvalidInputError


def is_files(data: Any) -> bool:
    items = data if isinstance(data, list | tuple) else [data]
    return bool(items) and all(
        isinstance(item, str | os.PathLike) or hasattr(type(item), "read") for item in items
    )


def file_parts(data: Any) -> list["FilePart"]:
    return [FilePart(item) for item in (data if isinstance(data, list | tuple) else [data])]


def id_list_part(ids: Any) -> "FilePart":
    """From a file with an id on each line, or from the ids themselves."""
    if isinstance(ids, str | os.PathLike) or hasattr(type(ids), "read"):
        return FilePart(ids)
    csv.writer(text := io.StringIO()).writerows([cell] for cell in ids)
    text.seek(0)
    return FilePart(text)


class FilePart:
    def __init__(self, source: Any) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self._source = Path(source).expanduser() if is_path else source
        self.name = Path(str(getattr(self._source, "name", "file"))).name
        try:
            with self._open() as file:
                # A pipe can be read only once, and text has no length in bytes.
                if isinstance(file.read(0), str) or not file.seekable():
                    content: str | bytes = file.read()
                    self._source = file = io.BytesIO(
                        content.encode() if isinstance(content, str) else content
                    )
                self._start = file.tell()
                self.size = file.seek(0, os.SEEK_END) - self._start
                file.seek(self._start)
        except OSError as error:
            raise InvalidInputError(f"Cannot read {source}: {error.strerror or error}.") from None

    def chunks(self) -> Iterator[bytes]:
        with self._open() as file:
            file.seek(self._start)
            left = self.size
            while left and (chunk := file.read(min(CHUNK_BYTES, left))):
                left -= len(chunk)
                yield chunk
            if left or file.read(1):
                raise InvalidInputError(f"{self.name} changed while it was being sent.")

    def _open(self) -> AbstractContextManager[BinaryIO]:
        if isinstance(self._source, Path):
            return self._source.open("rb")
        return nullcontext(self._source)
