"""How far a long fit has come. Nothing listens unless a caller is `watching`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class _Stage:
    hook: Callable[[float], None]
    done: float
    start: float
    end: float


_current: ContextVar[_Stage | None] = ContextVar("stage", default=None)


@contextmanager
def watching(hook: Callable[[float], None]) -> Iterator[None]:
    """Call `hook` often, in this thread, with the fraction done. It may raise, to cancel."""
    token = _current.set(_Stage(hook, 0.0, 0.0, 1.0))
    try:
        yield
    finally:
        _current.reset(token)


def report(fraction: float = 0.0) -> None:
    """Of the current stage. Work of unknown length reports 0, which still lets it be cancelled."""
    if now := _current.get():
        now.done = max(now.done, now.start + fraction * (now.end - now.start))
        now.hook(now.done)


@contextmanager
def stage(start: float, end: float) -> Iterator[None]:
    """Work that takes the current stage from one fraction to another."""
    if not (now := _current.get()):
        yield
        return
    low, high = now.start, now.end
    now.start, now.end = low + start * (high - low), min(high, low + end * (high - low))
    try:
        yield
        report(1.0)
    finally:
        now.start, now.end = low, high
