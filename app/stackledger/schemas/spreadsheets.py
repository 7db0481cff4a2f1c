"""Text in CSV output, which a spreadsheet must not run."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?([eE][+-]?\d+)?|Infinity)")


def as_spreadsheet_text(text: str) -> str:
    """With an apostrophe in front, if it would be taken for a formula."""
    is_formula = text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula and not _NUMBER.fullmatch(text) else text
