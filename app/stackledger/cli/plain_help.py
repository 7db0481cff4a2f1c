"""Help in sections, as plain text. Typer's boxed help takes as long to load as all the rest."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = [
            (_section(parameter, f"{parameter.param_type_name.capitalize()}s"), record)
            for parameter in self.get_params(ctx)
            if (record := parameter.get_help_record(ctx)) is not None
        ]
        _write_sections(formatter, rows)


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = [
            (_section(command, "Commands"), (name, command.help or ""))
            for name, command in self.commands.items()
        ]
        _write_sections(formatter, rows)


def _section(item: object, default: str) -> str:
    panel = getattr(item, "rich_help_panel", None)
    return panel if isinstance(panel, str) else default


def _write_sections(formatter: Any, rows: Iterable[tuple[str, tuple[str, str]]]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for title, row in rows:
        sections.setdefault(title, []).append(row)
    for title, members in sections.items():
        with formatter.section(title):
            formatter.write_dl(members)
