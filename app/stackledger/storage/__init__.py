"""The database and the blob store."""

from stackledger.storage.store import Store

__all__ = ["Store"]
