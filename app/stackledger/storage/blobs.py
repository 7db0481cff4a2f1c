"""Content-addressed blobs in a folder or an S3 bucket."""

import errno
import hashlib
import mmap
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError as ObjectStoreError
from obstore.store import S3Store

from stackledger.errors import (
    DamagedBlobError,
    InvalidInputError,
    StorageFullError,
    UnavailableError,
)
from stackledger.storage.encoding import sha256

Chunks = Sequence[bytes | memoryview]

_ABANDONED_SECONDS = 3600
_S3_PART_BYTES = 16 * 2**20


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
        return cls(_Folder(folder))

    @classmethod
    def at(cls, url: str) -> "Blobs":
        parts = urlsplit(url)
        if parts.scheme == "file":
            return cls.in_folder(Path(url2pathname(parts.netloc + parts.path)))
        if parts.scheme == "s3":
            return cls(_Bucket(url))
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


class _Folder:
    """Not obstore's folder store, which cannot fsync: a blob must be durable before its row."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._incoming = root / "incoming"
        self._incoming.mkdir(parents=True, exist_ok=True)
        for leftover in self._incoming.iterdir():
            with suppress(FileNotFoundError):
                if leftover.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    leftover.unlink()

    def put(self, key: str, chunks: Chunks) -> None:
        target = self._root / key
        if not target.parent.is_dir():
            target.parent.mkdir(exist_ok=True)
            _sync_folder(self._root)
        partial = self._incoming / secrets.token_hex(16)
        try:
            with partial.open("xb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        _sync_folder(target.parent)

    def get(self, key: str) -> memoryview:
        with (self._root / key).open("rb") as file:
            if os.fstat(file.fileno()).st_size == 0:
                return memoryview(b"")  # An empty file cannot be mapped.
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def find(self, key: str) -> None:
        (self._root / key).stat()

    def delete(self, key: str) -> None:
        (self._root / key).unlink()


def _sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder, and journals the rename itself.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class _Bucket:
    """Endpoint and credentials come from the usual `AWS_*` variables."""

    def __init__(self, url: str) -> None:
        # The default retries for minutes; a caller is better served by a prompt 503.
        self._store = S3Store.from_url(
            url, retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)}
        )

    def put(self, key: str, chunks: Chunks) -> None:
        if sum(map(len, chunks)) <= _S3_PART_BYTES:
            self._store.put(key, b"".join(chunks), use_multipart=False)
            return
        parts = (
            bytes(chunk[start : start + _S3_PART_BYTES])
            for chunk in chunks
            for start in range(0, len(chunk), _S3_PART_BYTES)
        )
        self._store.put(key, parts, chunk_size=_S3_PART_BYTES, max_concurrency=4)

    def get(self, key: str) -> memoryview:
        return memoryview(self._store.get(key).bytes())

    def find(self, key: str) -> None:
        self._store.head(key)

    def delete(self, key: str) -> None:
        self._store.delete(key)
