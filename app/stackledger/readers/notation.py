"""Numbers as people and programs write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.options import ReadOptions
from stackledger.readers.wording import quoted_cell

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "."})
_SURELY_MISSING = MISSING - {"", "null", "none"}
PADDING = " \t\r\n\u00a0\u202f\u2009\u3000\u200b\ufeff\x1a"

_MINUS = "\u2212\u2013\u2010\u2011\uff0d"
_GROUP_MARKS = " \u00a0\u202f\u2009'\u2019"
_SIGN = f"[-+{_MINUS}]?"
_DIGITS = (
    rf"(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+"
    rf"|[0-9]{{1,3}}(?:[,{_GROUP_MARKS}][0-9]{{3}})+(?:\.[0-9]*)?"
    rf"|[0-9]{{1,3}}(?:[.{_GROUP_MARKS}][0-9]{{3}})+(?:,[0-9]*)?)"
)
# Wider than what is read: a column of 12% or $5 must be refused, not kept as labels.
NUMBER_LIKE = (
    rf"^['(]?{_SIGN}(?:[$€£¥]\s?{_SIGN})?"
    rf"(?:{_DIGITS}(?:[eE]{_SIGN}[0-9]+)?|(?i:inf|infinity)|∞)\s?[-%$€£)]?$"
)
_number_like = re.compile(NUMBER_LIKE).match
_could_be_thousands = re.compile(rf"{_SIGN}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}").fullmatch
_LONGEST_NUMBER = 400
_DECISIVE_VOTES = 50


def looks_like_number(cell: str) -> bool:
    return len(cell) <= _LONGEST_NUMBER and _number_like(cell) is not None


def looks_like_value(cell: str) -> bool:
    """A number, or a mark that stands for a missing one. A model may be called "null"."""
    return looks_like_number(cell) or cell.lower() in _SURELY_MISSING


@dataclass(frozen=True)
class Notation:
    """`grouped` lets the other mark separate thousands, which is safe once `decimal` is certain.

    Unless that is `stated`, a cell such as 66.564 among decimal commas may also be a slip.
    """

    decimal: str = "."
    grouped: bool = False
    stated: bool = False

    def parse(self, cells: pl.Series) -> pl.Series:
        """Correctly rounded numbers, with null for each cell that holds none."""
        if self.decimal == ".":
            numbers = cells.cast(pl.Float64, strict=False)
            if not numbers.has_nulls():
                return numbers
        cells = cells.str.strip_chars(PADDING).str.replace_many(
            {**dict.fromkeys(_MINUS, "-"), "∞": "inf"}
        )
        marks = _GROUP_MARKS + (".,".replace(self.decimal, "") if self.grouped else "")
        in_groups = cells.str.contains(
            rf"^[-+]?[1-9][0-9]{{0,2}}([{marks}][0-9]{{3}})+([{self.decimal}][0-9]*)?$"
        )
        if in_groups.any() and self.grouped and not self.stated and not self._proves_groups(cells):
            in_groups &= ~cells.str.contains(rf"^[-+]?[0-9]+[{marks[-1]}][0-9]{{3}}$")
        if in_groups.any():
            cells = cells.str.replace_all(f"[{marks}]", "").zip_with(in_groups, cells)
        if self.decimal == ",":
            if self.grouped:
                cells = cells.str.replace(".", "?", literal=True)
            cells = cells.str.replace(",", ".", literal=True)
        return cells.cast(pl.Float64, strict=False)

    def _proves_groups(self, cells: pl.Series) -> bool:
        """Some cell has two marks, or the column is of whole numbers, some of them small."""
        return cells.str.contains(r"[.,].*[.,]").any() or (
            cells.str.contains(r"^[-+]?[0-9]{1,3}$").any()
            and not cells.str.contains(self.decimal, literal=True).any()
        )


def infer_notation(
    cells: Iterable[tuple[str, str]], delimiter: str | None, options: ReadOptions
) -> Notation:
    """The decimal mark that most cells prove. Each cell comes with words that place it."""
    if options.decimal:
        return Notation(options.decimal, grouped=True, stated=True)
    votes = {".": 0, ",": 0}
    doubtful: dict[str, tuple[str, str]] = {}
    for cell, place in cells:
        mark = max(".,", key=cell.rfind)
        if cell.count(mark) != 1 or not looks_like_number(cell):
            continue
        if _could_be_thousands(cell):
            doubtful.setdefault(mark, (cell, place))
        else:
            votes[mark] += 1
            if votes[mark] == _DECISIVE_VOTES:
                break
    if any(votes.values()):
        return Notation(max(votes, key=votes.__getitem__), grouped=True)
    usual = "," if delimiter == ";" else "."
    unusual = ".,".replace(usual, "")
    if unusual not in doubtful:
        return Notation(usual)
    # Densities and their logs are not whole numbers above 1,000 in every row.
    if delimiter != "," and usual not in doubtful and options.scale.endswith("density"):
        return Notation(unusual)
    cell, place = doubtful[unusual]
    raise InvalidInputError(
        f"In {place}, the mark in {quoted_cell(cell)} may be a decimal mark or separate "
        "thousands. Give the file's decimal mark in `decimal`."
    )
