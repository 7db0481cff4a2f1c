"""A progress bar, drawn only in a terminal or a notebook so that logs stay clean."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from html import escape
from importlib import import_module

ShowShare = Callable[[float], None]


@contextmanager
def progress_bar(label: str, wanted: bool) -> Iterator[ShowShare]:
    """It appears with the first share, so that quick work does not wait for rich to load."""
    with ExitStack() as stack:
        bar = cache(lambda: stack.enter_context(_drawn_bar(label, wanted)))
        yield lambda share: bar()(share)


@contextmanager
def _drawn_bar(label: str, wanted: bool) -> Iterator[ShowShare]:
    if wanted:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        if console.is_jupyter:
            yield from _in_notebook(label)
            return
        if console.is_terminal:
            with Progress(console=console, transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(label, total=1)
                yield lambda share: bar.update(task, completed=share)
            return
    yield lambda share: None


def _in_notebook(label: str) -> Iterator[ShowShare]:
    """The browser's own element, since rich's bar needs ipywidgets there."""
    handle = import_module("IPython.display").display({"text/html": ""}, raw=True, display_id=True)

    def show(share: float) -> None:
        bar = f'{escape(label)} <progress value="{share:.3f}"></progress> {share:.0%}'
        handle.update({"text/html": bar}, raw=True)

    try:
        yield show
    finally:
        handle.update({"text/html": ""}, raw=True)
