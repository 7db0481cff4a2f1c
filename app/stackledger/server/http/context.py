"""What the gate has established about a request."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from stackledger.domain.access import Caller
from stackledger.storage import Store

T = TypeVar("T")


def store_of(request: Request) -> Store:
    store: Store = request.scope["state"]["store"]
    return store


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["state"]["caller"]
    return caller


def context_of(request: Request) -> tuple[Store, Caller]:
    return store_of(request), caller_of(request)


async def quick_read(store: Store, read: Callable[..., T], *arguments: Any) -> T:
    """For a read of a few rows by key, which costs less than a hop to a thread.

    In WAL mode SQLite readers never wait for a lock. PostgreSQL may, so it gets the thread.
    """
    if store.database.is_sqlite:
        return read(store, *arguments)
    return await run_in_threadpool(read, store, *arguments)
