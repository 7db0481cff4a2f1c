"""Names and numbers as they stand in a sentence."""

from collections.abc import Collection


def listing(names: Collection[str], most: int = 6) -> str:
    """It stays short however many names there are."""
    shown = ", ".join(repr(name) for name in list(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def figure(value: float, digits: int = 4, *, signed: bool = False) -> str:
    """So many significant digits, but 16,520 rather than 1.652e+04."""
    sign = "+" if signed else ""
    is_whole = 10**digits - 0.5 <= abs(value) < 1e15
    return f"{value:{sign},.0f}" if is_whole else f"{value:{sign},.{digits}g}"
