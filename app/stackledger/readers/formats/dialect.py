"""Splits text into records, and finds the delimiter that does so."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.text_rows import Record
from stackledger.readers.notation import PADDING, looks_like_number

_BY_NAME = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n', re.IGNORECASE)
_LINES_TO_COMPARE = 40
_CELLS_TO_COMPARE = 30


def split_records(
    name: str, text: str, delimiter: str, first_line: int = 1, strict: bool = False
) -> Iterator[Record]:
    """`strict` refuses a quote mark that is left open, which would swallow the rows after it."""
    if delimiter != " ":
        text = re.sub(rf'(?<!")" +(?={re.escape(delimiter)}|[\r\n]|$)', '"', text)
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield Record(line, [cell.strip(PADDING) for cell in cells])
            line = first_line + reader.line_num
    except csv.Error:
        raise InvalidInputError(
            f"The row in line {line} of {name} cannot be split into cells. Look for a quote mark "
            "that is never closed, or a line break inside a cell.",
            file=name,
            line=line,
        ) from None


def has_excel_hint(head: str) -> bool:
    return _EXCEL_HINT.match(head) is not None


def find_delimiter(head: str, declared: str | None) -> str:
    """The delimiter that best yields a table. A comma loses ties, as it may be a decimal mark."""
    hint = _EXCEL_HINT.match(head)
    if declared is not None or hint:
        delimiter = _BY_NAME.get(declared, declared) if declared is not None else hint and hint[1]
        if not delimiter or delimiter not in tuple("\t ,;|:^~!@/\\"):
            raise InvalidInputError(
                "`delimiter` must be one mark, such as a comma, semicolon or bar, or `tab` or "
                "`space`."
            )
        return delimiter
    filled = list(filter(str.strip, head.split("\n")))
    # The last comment above the table may be its header, as numpy.savetxt writes one.
    start = next((at for at, line in enumerate(filled[1:]) if not line.startswith("#")), 0)
    lines = filled[start if filled and filled[0].startswith("#") else 0 :][:_LINES_TO_COMPARE]
    one_column = all(looks_like_number(line.strip()) for line in lines[1:])
    if one_column and len(lines) > 1 and not re.search(r"[,;\t]|^[-+.\d]", lines[0]):
        return ";" if any("," in line for line in lines) else ","
    evidence = {mark: _weigh(lines, mark) for mark in "\t;|, "}
    if evidence["\t"].numbers or evidence[";"].numbers:
        del evidence[" "]
    best = max(evidence, key=evidence.__getitem__)
    return best if evidence[best].numbers else max(",;\t|", key="".join(lines).count)


class _Evidence(NamedTuple):
    """A header outranks numbers, which names such as ARIMA(1,1,1) hold too."""

    has_header: bool
    numbers: int


def _weigh(lines: list[str], delimiter: str) -> _Evidence:
    """Judges by the rows of the width that yields most numbers."""
    by_width: Counter[int] = Counter()
    header_widths = set()
    for line in lines:
        cells = re.sub(r'"[^"]*"', _unquote, line).strip(" \r").split(delimiter)
        if len(cells) > 1:
            cells = [cell for cell in cells if cell] if delimiter == " " else cells
            numbers = sum(looks_like_number(cell.strip()) for cell in cells[-_CELLS_TO_COMPARE:])
            by_width[len(cells)] += numbers
            # Any title has spaces.
            if not numbers and not by_width.total() and delimiter != " ":
                header_widths.add(len(cells))
    width, numbers = max(by_width.items(), key=lambda item: item[1], default=(0, 0))
    return _Evidence(numbers > 0 and width in header_widths, numbers)


def _unquote(cell: re.Match[str]) -> str:
    return "0" if looks_like_number(cell[0][1:-1].strip()) else "text"
