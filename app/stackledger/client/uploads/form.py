"""A multipart body that knows its length, is streamed, and can be sent again.

The HTTP library's own encoder reads 64 KB at a time, and only from files.
"""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from stackledger.client.sending.encoding import json_text, stated

# Large enough that Python's cost per chunk vanishes, small enough to stay in the cache.
CHUNK_BYTES = 1 << 20

_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "\\\\"})


class Part(Protocol):
    name: str
    size: int

    def chunks(self) -> Iterator[bytes]:
        """The whole content, from its start at each call."""


class Form:
    def __init__(self, fields: Mapping[str, Any], parts: Sequence[tuple[str, Part]]) -> None:
        self._boundary = secrets.token_hex(16)
        self._fields = b"".join(
            self._heading(name) + text.encode(errors="replace") + b"\r\n"
            for name, value in stated(fields).items()
            for text in _texts(name, value)
        )
        self._parts = [(self._heading(field, part.name), part) for field, part in parts]
        self._end = f"--{self._boundary}--\r\n".encode()
        # With a length, the service can refuse an oversized upload before it arrives.
        size = sum(len(heading) + part.size + 2 for heading, part in self._parts)
        self.headers = {
            "Content-Type": f"multipart/form-data; boundary={self._boundary}",
            "Content-Length": str(len(self._fields) + size + len(self._end)),
        }

    def __iter__(self) -> Iterator[bytes]:
        yield self._fields
        for heading, part in self._parts:
            yield heading
            yield from part.chunks()
            yield b"\r\n"
        yield self._end

    def _heading(self, name: str, file_name: str | None = None) -> bytes:
        disposition = f'form-data; name="{name.translate(_NAME_ESCAPES)}"'
        if file_name is not None:
            disposition += f'; filename="{file_name.translate(_NAME_ESCAPES)}"'
        heading = f"--{self._boundary}\r\nContent-Disposition: {disposition}\r\n\r\n"
        return heading.encode(errors="replace")


def _texts(name: str, value: Any) -> list[str]:
    if name == "tags" and isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else json_text(item) for item in items]
