"""Content-addressed blobs in a folder or an S3 bucket."""

import errno
import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError as ObjectStoreError

from stackledger.errors import (
    DamagedBlobError,
    InvalidInputError,
    StorageFullError,
    UnavailableError,
)
from stackledger.storage.bucket import Bucket
from stackledger.storage.encoding import sha256
from stackledger.storage.folder import Folder

Chunks = Sequence[bytes | memoryview]


@dataclass(frozen=True)
class Blob:
    """Bytes in pieces, so that a large array is hashed and written without being copied."""

    chunks: Chunks
    sha256: str

    @classmethod
    def of(cls, *chunks: bytes | memoryview) -> "Blob":
        hasher = hashlib.sha256()
        for chunk in chunks:
            hasher.update(chunk)
        return cls(chunks, hasher.hexdigest())


class _Backend(Protocol):
    """A key that is not there raises FileNotFoundError."""

    def put(self, key: str, chunks: Chunks) -> None: ...
    def get(self, key: str) -> memoryview: ...
    def find(self, key: str) -> None: ...
    def delete(self, key: str) -> None: ...


class Blobs:
    """Each project has its own keys, so erasing in one never depends on another."""

    def __init__(self, backend: _Backend) -> None:
        self._backend = backend

    @classmethod
    def in_folder(cls, folder: Path) -> "Blobs":
        return cls(Folder(folder))

    @classmethod
    def at(cls, url: str) -> "Blobs":
        parts = urlsplit(url)
        if parts.scheme == "file":
            return cls.in_folder(Path(url2pathname(parts.netloc + parts.path)))
        if parts.scheme == "s3":
            return cls(Bucket(url))
        raise InvalidInputError("STACKLEDGER_BLOB_URL must begin with file:// or s3://.")

    def put(self, project: str, blob: Blob) -> None:
        """Durable on return. It always writes, so storing a blob again mends a damaged copy."""
        with _explained():
            self._backend.put(_key(project, blob.sha256), blob.chunks)

    def get(self, project: str, digest: str) -> memoryview:
        with _explained(), suppress(FileNotFoundError):
            data = self._backend.get(_key(project, digest))
            if Blob.of(data).sha256 == digest:
                return data
        raise DamagedBlobError(
            f"Blob {digest} is missing or no longer matches its digest. Upload the same matrix "
            "again, or copy the blob back from a backup.",
            blob=digest,
        )

    def has(self, project: str, digest: str) -> bool:
        with _explained(), suppress(FileNotFoundError):
            self._backend.find(_key(project, digest))
            return True
        return False

    def delete(self, project: str, digest: str) -> None:
        with _explained(), suppress(FileNotFoundError):
            self._backend.delete(_key(project, digest))

    def probe(self) -> None:
        """Raises unless a blob can be written and read back."""
        blob = Blob.of(secrets.token_bytes(16))
        self.put("", blob)
        self.get("", blob.sha256)
        self.delete("", blob.sha256)


def _key(project: str, digest: str) -> str:
    # Hashed, since some file systems take two projects that differ in letter case for one.
    return f"{sha256(project.encode())[:16]}/{digest}"


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, ObjectStoreError) as error:
        if isinstance(error, OSError) and is_disk_full(error):
            raise StorageFullError(
                "The blob store's disk is full, so nothing was stored. Free some space and "
                "try again."
            ) from error
        raise UnavailableError(
            "The blob store cannot be reached; the server's log has the cause."
        ) from error
