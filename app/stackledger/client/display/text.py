"""Summaries in a terminal. Every string goes in as `Text`, so that none is read as markup."""

import io

from rich import box, table
from rich.console import Console, Group, RenderableType
from rich.text import Text

from stackledger.client.display.summary import ShownTable, Summary, cell_text

TEXT_WIDTH = 100


def as_text(summary: Summary) -> str:
    page = io.StringIO()
    console = Console(file=page, width=TEXT_WIDTH, color_system=None, force_jupyter=False)
    console.print(as_renderable(summary))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def as_renderable(summary: Summary) -> RenderableType:
    facts = table.Table.grid(padding=(0, 2))
    facts.add_column(style="dim")
    facts.add_column(overflow="fold")
    for label, text in summary.stated_facts():
        facts.add_row(Text(label), Text(text))
    parts: list[RenderableType] = [Text(cell_text(summary.title), style="bold"), facts]
    for source in summary.tables:
        parts += ["", drawn(source)]
    for note in summary.notes:
        parts += ["", Text(cell_text(note))]
    return Group(*parts)


def drawn(source: ShownTable) -> table.Table:
    result = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, header in enumerate(source.headers):
        result.add_column(
            Text(cell_text(header)),
            justify="right" if source.is_numeric(column) else "left",
            overflow="fold",
            # An id that is broken across lines cannot be copied.
            no_wrap=header in ("id", "fit", "concerns"),
        )
    for row in source.texts():
        result.add_row(*map(Text, row))
    return result
