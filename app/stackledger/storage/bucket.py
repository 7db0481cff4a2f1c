"""Blobs in an S3 bucket."""

from collections.abc import Sequence
from datetime import timedelta

from obstore.store import S3Store

_PART_BYTES = 16 * 2**20


class Bucket:
    """Endpoint and credentials come from the usual `AWS_*` variables."""

    def __init__(self, url: str) -> None:
        # The default retries for minutes; a caller is better served by a prompt 503.
        self._store = S3Store.from_url(
            url, retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)}
        )

    def put(self, key: str, chunks: Sequence[bytes | memoryview]) -> None:
        if sum(map(len, chunks)) <= _PART_BYTES:
            self._store.put(key, b"".join(chunks), use_multipart=False)
            return
        parts = (
            bytes(chunk[start : start + _PART_BYTES])
            for chunk in chunks
            for start in range(0, len(chunk), _PART_BYTES)
        )
        self._store.put(key, parts, chunk_size=_PART_BYTES, max_concurrency=4)

    def get(self, key: str) -> memoryview:
        return memoryview(self._store.get(key).bytes())

    def find(self, key: str) -> None:
        self._store.head(key)

    def delete(self, key: str) -> None:
        self._store.delete(key)
