"""Summaries in a notebook."""

from html import escape
from typing import Any

from stackledger.client.display.summary import ShownTable, Summary, cell_text

# Notebooks typeset whatever lies between dollar signs, except under these classes.
_NOT_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def as_html(summary: Summary) -> str:
    facts = "".join(
        f"<tr>{_cell('th', label)}{_cell('td', text)}</tr>"
        for label, text in summary.stated_facts()
    )
    parts = [
        f"<p><strong>{_escaped(summary.title)}</strong></p>",
        f"<table>{facts}</table>",
        *map(_table, summary.tables),
        *(f"<p>{_escaped(note)}</p>" for note in summary.notes),
    ]
    return f'<div class="{_NOT_MATHEMATICS}">{"".join(parts)}</div>'


def _table(table: ShownTable) -> str:
    numeric = [table.is_numeric(column) for column in range(len(table.headers))]

    def row(tag: str, values: Any) -> str:
        cells = (_cell(tag, value, right) for value, right in zip(values, numeric, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row("td", values) for values in table.texts())
    return f"<table><thead>{row('th', table.headers)}</thead><tbody>{body}</tbody></table>"


def _cell(tag: str, value: Any, right: bool = False) -> str:
    return f'<{tag} style="text-align:{"right" if right else "left"}">{_escaped(value)}</{tag}>'


def _escaped(value: Any) -> str:
    return escape(cell_text(value))
