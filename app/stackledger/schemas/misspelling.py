"""Telling a model that is absent from one whose name was mistyped."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

_SEPARATOR = re.compile(r"[\s_.-]")
_MARK = re.compile(r"\d+|(?<![a-z])[a-z](?![a-z])")


def find_misspelling(wanted: Collection[str], sent: Collection[str]) -> tuple[str, str] | None:
    """A wanted name that was not sent, and a name sent beside it that is nearly the same.

    Names with another number or lone letter, or with a word more, are models of one family.
    """
    strangers = sorted({*sent}.difference(wanted))
    for name in sorted({*wanted}.difference(sent)):
        for stranger in strangers:
            if _are_alike(name.casefold(), stranger.casefold()):
                return name, stranger
    return None


def _are_alike(one: str, other: str) -> bool:
    ours, theirs = (_SEPARATOR.sub("", name) for name in (one, other))
    return ours == theirs or (
        abs(len(ours) - len(theirs)) < 2
        and _MARK.findall(one) == _MARK.findall(other)
        and SequenceMatcher(None, ours, theirs).ratio() >= 0.8
    )
