"""A linear axis. Positions are percentages, so a chart fits any width and its text never scales."""

import math
from collections.abc import Iterable

from stackledger.server.dashboard.formats import MINUS

_MARGIN = 0.03
_LONG_LABEL = 7
# Past this, differences between values could overflow.
_LARGEST = 1e300
# Values closer than this, relatively, differ by rounding alone.
_SAME = 1e-9


class Axis:
    def __init__(
        self, label: str, values: Iterable[float | None], *, with_zero: bool = True
    ) -> None:
        drawn = [value for value in values if value is not None and abs(value) < _LARGEST]
        if with_zero or not drawn:
            drawn.append(0.0)
        low, high = min(drawn), max(drawn)
        if high - low <= max(_SAME * abs(high), 1 / _LARGEST):
            reach = abs(high) / 10 or 1.0
            low, high = low - reach * bool(low), high + reach
        margin = (high - low) * _MARGIN
        self.label = label
        self._low, self._high = low - margin * bool(low), high + margin

    def at(self, value: float) -> float:
        """What is off the scale lies at its edge."""
        return round(100 * min(max((value - self._low) / (self._high - self._low), 0), 1), 2)

    def holds(self, value: float) -> bool:
        return self._low <= value <= self._high

    def ticks(self, most: int = 6) -> list[tuple[float, str]]:
        rough = (self._high - self._low) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        multiples = range(math.ceil(self._low / step), math.floor(self._high / step) + 1)
        ticks = [(self.at(n * step), _label(n * step, step)) for n in multiples]
        is_crowded = len(ticks) > 3 and max(len(label) for _, label in ticks) > _LONG_LABEL
        return ticks[::2] if is_crowded else ticks


def _label(value: float, step: float) -> str:
    if value == 0:
        return "0"
    if step >= 1e-4 and abs(value) < 1e7:
        text = f"{value:,.{max(0, -math.floor(math.log10(step) + 1e-9))}f}"
    else:
        text = f"{value:.13g}" if abs(value) < 1 else f"{value:.{_digits(value, step)}e}"
    return text.replace("-", MINUS)


def _digits(value: float, step: float) -> int:
    return math.floor(math.log10(abs(value))) - math.floor(math.log10(step) + 1e-9)
