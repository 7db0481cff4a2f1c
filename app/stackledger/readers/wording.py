"""How messages quote what a file holds. A matrix may be sealed, so they quote little."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from polars.exceptions import PanicException

from stackledger.errors import InvalidInputError, StackledgerError
from stackledger.wording import listing

_LONGEST_QUOTE = 40
_LONGEST_LIST = 8


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def quoted(text: str) -> str:
    return repr(_shortened(text))


def quoted_cell(text: str) -> str:
    """A stray quote mark or a wrong delimiter can run several values into one cell."""
    short = len(text) <= _LONGEST_QUOTE and sum(map(text.count, ".,;|\t\n ")) <= 3
    return repr(text) if short else "the cell"


def listed(names: Sequence[str]) -> str:
    return listing([_shortened(name) for name in names], _LONGEST_LIST)


@contextmanager
def refusing_damage(name: str, kind: str) -> Iterator[None]:
    """Libraries fail on damaged bytes in many ways, and their messages may quote values."""
    try:
        yield
    except StackledgerError:
        raise
    except (Exception, PanicException) as error:
        raise InvalidInputError(
            f"{name} cannot be read as {kind}: it is damaged or cut short. Save it again.",
            file=name,
        ) from error
