"""The kinds of chart. Each carries the table of its own numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from stackledger.server.dashboard.charts.axis import Axis
from stackledger.server.dashboard.formats import Numeric, as_float

Mark = Literal["bar", "dot"]


@dataclass(frozen=True)
class Row:
    label: str
    value: float | None
    cells: Sequence[str]
    interval: tuple[float, float] | None = None
    note: str | None = None
    is_main: bool = False


def row(label: str, value: Numeric, *cells: str, interval: Any = None, **rest: Any) -> Row:
    """From numbers as stored JSON has them."""
    low, high = map(as_float, interval or (None, None))
    bounds = None if low is None or high is None else (low, high)
    return Row(label, as_float(value), cells, bounds, **rest)


@dataclass(frozen=True)
class RowChart:
    """A table in which one column is the plot: bars, or the dots of a forest plot."""

    mark: Mark
    headings: Sequence[str]
    axis_label: str
    rows: Sequence[Row]
    with_zero: bool = True

    @property
    def axis(self) -> Axis:
        values = [value for r in self.rows for value in (r.value, *(r.interval or ()))]
        return Axis(self.axis_label, values, with_zero=self.with_zero)


@dataclass(frozen=True)
class WeightGrid:
    """Several sets of weights side by side, on one scale. A set may lack a model."""

    columns: dict[str, dict[str, float]]

    @property
    def axis(self) -> Axis:
        return Axis("Weight", (w for weights in self.columns.values() for w in weights.values()))

    @property
    def models(self) -> list[str]:
        """Those that matter in any column come first."""
        largest: dict[str, float] = {}
        for weights in self.columns.values():
            for model, weight in weights.items():
                largest[model] = max(largest.get(model, 0.0), abs(weight))
        return sorted(largest, key=lambda model: -largest[model])


@dataclass(frozen=True)
class Plane:
    """Two axes, with a histogram's `bins` (left, right, height) or a curve's `points` (x, y)."""

    x: Axis
    y: Axis
    headings: Sequence[str]
    table: Sequence[Sequence[str]]
    bins: Sequence[tuple[float, float, float]] = ()
    points: Sequence[tuple[float, float]] = ()
    chosen: tuple[float, float] | None = None
