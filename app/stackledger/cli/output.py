"""Results on standard output: readable, as JSON, or as bare ids."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Any

from pydantic import BaseModel

from stackledger.client.display.escaping import printable
from stackledger.client.display.summary import ShownTable
from stackledger.schemas.series import SeriesSettings

# In a file or a pipe, a row of a list stays on one line.
_UNLIMITED_WIDTH = 10_000
_IDENTIFIERS = ("id", "version", "seq", "name", "fit_id", "row")


@dataclass(frozen=True)
class Output:
    as_json: bool
    quiet: bool

    def show(self, result: BaseModel) -> None:
        if self.as_json:
            self.show_json(result)
        elif self.quiet:
            _print_identifier(result)
        else:
            from stackledger.client.display import summaries, text

            _draw(text.as_renderable(summaries.summarise(result)), text.TEXT_WIDTH)

    def show_json(self, result: BaseModel, indent: int | None = 2) -> None:
        print(_json(result, indent))

    def show_csv(self, text: str) -> None:
        if sys.stdout.isatty():
            print(*map(printable, text.removeprefix("\ufeff").split("\r\n")[:-1]), sep="\n")
        else:
            sys.stdout.buffer.write(text.encode())

    def show_list(self, items: Iterator[BaseModel], limit: int, columns: Mapping[str, str]) -> None:
        """The first `limit` items, or all for 0. `columns` gives each heading's attribute."""
        self._show_all(islice(items, limit or None), columns)
        if next(items, None) is not None:
            print(f"These are the first {limit}; --limit 0 lists all.", file=sys.stderr)

    def _show_all(self, items: Iterable[BaseModel], columns: Mapping[str, str]) -> None:
        if self.as_json:
            print(f"[{', '.join(_json(item, 2) for item in items)}]")
        elif self.quiet:
            for item in items:
                _print_identifier(item)
        elif rows := [[attrgetter(path)(item) for path in columns.values()] for item in items]:
            from stackledger.client.display import text

            _draw(text.drawn(ShownTable(list(columns), rows)), _UNLIMITED_WIDTH)
        else:
            print("Nothing found.", file=sys.stderr)


def _json(result: BaseModel, indent: int | None) -> str:
    # As ASCII, it suits any console and holds nothing that acts on one.
    return result.model_dump_json(indent=indent, ensure_ascii=True)


def _print_identifier(result: BaseModel) -> None:
    fields = ("name",) if isinstance(result, SeriesSettings) else _IDENTIFIERS
    found = next((field for field in fields if getattr(result, field, None)), None)
    if found is not None:
        print(getattr(result, found))


def _draw(renderable: Any, width_in_a_file: int) -> None:
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else width_in_a_file)
    with console.capture() as page:
        console.print(renderable)
    text = "\n".join(line.rstrip() for line in page.get().splitlines())
    # A console that cannot show a name's script gets escapes, not a traceback.
    print(text.encode(console.encoding, "backslashreplace").decode(console.encoding))
