"""Gives a text file as UTF-8 lines, without decoding a large file that is so already."""

import io
import re
from dataclasses import dataclass
from typing import BinaryIO

import charset_normalizer

from stackledger.errors import InvalidInputError
from stackledger.readers.options import Source

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 8


@dataclass(frozen=True)
class Text:
    """`head` is the first whole lines of `file`."""

    name: str
    file: BinaryIO
    encoding: str
    head: str


def decode(name: str, data: bytes) -> tuple[str, str]:
    """The text and its encoding."""
    # Judged as prose, short UTF-8 tables can pass for Windows-1252. With a sample of one
    # character there is nothing to judge, and the first encoding that fits every byte is taken.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text(name)
    return str(match), match.encoding.replace("_", "-")


def open_text(source: Source) -> Text:
    file = source.file
    start = _head(file)
    # UTF-16 has zero bytes, and cannot be cut into lines as bytes.
    if b"\0" not in start and not re.search(rb"\r(?!\n)", start):
        head, encoding = decode(source.name, start)
        if encoding == "utf-8":
            return Text(source.name, file, encoding, head)
    file.seek(0)
    text, encoding = decode(source.name, file.read())
    if "\0" in text:
        raise _not_text(source.name)
    file = io.BytesIO(text.replace("\r\n", "\n").replace("\r", "\n").encode())
    return Text(source.name, file, encoding, _head(file).decode())


def _head(file: BinaryIO) -> bytes:
    return file.read(_HEAD_BYTES) + b"".join(file.readline() for _ in range(_HEAD_LINES))


def _not_text(name: str) -> InvalidInputError:
    return InvalidInputError(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor xlsx, Parquet, Arrow or npy. "
        "Save it as CSV in UTF-8.",
        file=name,
    )
