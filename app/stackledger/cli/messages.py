"""Errors and warnings on standard error, in the command line's own terms."""

import re
import sys
from collections.abc import Mapping

from stackledger.client.display.escaping import printable
from stackledger.schemas.columns import FILE_OPTIONS

# The service's names for what a command takes under another.
_ALIASES = {"test_sets": "spend", "budget": "challenges", **FILE_OPTIONS}


def complain(label: str, message: str, flags: Mapping[str, str] | None = None) -> None:
    """The service names a field in backquotes; `flags` gives the option that sets each."""

    def as_flag(field: re.Match[str]) -> str:
        return (flags or {}).get(_ALIASES.get(field[1], field[1]), field[0])

    message = re.sub(
        r"POST /v1/matrices/(\w+)/distinct",
        r"stackledger distinct \1 --from ID --reason TEXT",
        message,
    )
    print(printable(f"{label}: {re.sub(r'`([a-z_]+)`', as_flag, message)}"), file=sys.stderr)
