"""What a combiner keeps about the stacking set, beside its coefficients."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.cell_types.cell_type import MAX_MAGNITUDE
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.dataset import Dataset
from stackledger.wording import listing


@dataclass(frozen=True, kw_only=True)
class RecordedCombiner(Combiner):
    """A field that is empty is not stored."""

    parts: list[str] = field(default_factory=list)
    """The levels, or the classes. Data may have those in any order, which a forecast follows."""
    background: dict[str, Any] = field(default_factory=dict)
    """Each model's average cell, which stands in for it in a Shapley contribution."""
    selection: dict[str, Any] = field(default_factory=dict)
    """How `auto` came to it."""

    def recording(self, data: Dataset) -> Self:
        """`data` is the stacking set. A mixture holds new data to no number of draws."""
        if data.cell_type.is_mixed:
            return self
        return replace(self, parts=list(data.parts), background=average_cells(data))

    def require_parts(self, data: Dataset) -> None:
        if self.parts and sorted(self.parts) != sorted(data.parts):
            strays = sorted({*self.parts} ^ {*data.parts})
            nouns, order = (
                ("levels", "") if data.kind == "quantiles" else ("classes", ", in any order")
            )
            raise InvalidInputError(
                f"The fit is for the {nouns} {listing(self.parts)}, and these values differ in "
                f"{listing(strays)}. Give the fit's {nouns} and no others{order}."
            )

    def part_positions(self, data: Dataset) -> Indices:
        """Where `data` has each of `parts`."""
        self.require_parts(data)
        return np.array([data.parts.index(part) for part in self.parts], dtype=np.intp)

    def lines(self, data: Dataset, models: Sequence[str], rows: slice) -> Floats:
        """Models x parts x rows, in the combiner's own order. One number is one part."""
        cells = data.values[rows].T[..., columns_of(models, data.models, "that the fit uses"), :]
        return cells[self.part_positions(data)].swapaxes(0, 1) if self.parts else cells[:, None]

    def stored(self) -> dict[str, Any]:
        empty = {name for name in ("parts", "background", "selection") if not getattr(self, name)}
        return {name: value for name, value in super().stored().items() if name not in empty}


def columns_of(needed: Collection[str], models: Sequence[str], which: str) -> Indices:
    position = {model: column for column, model in enumerate(models)}
    if missing := [model for model in needed if model not in position]:
        raise InvalidInputError(
            f"There are no values for {listing(missing)}. Give them for every model {which}."
        )
    return np.array([position[model] for model in needed], dtype=np.intp)


def average_cells(data: Dataset) -> dict[str, Any]:
    """Each model's mean cell; for log densities, the log of its mean density."""
    if data.present is not None:
        # A model that never forecasts has the average of the others, and so contributes nothing.
        seen = data.present & (data.mass > 0)[:, None]
        cells: dict[str, Any] = {}
        for column in np.flatnonzero(seen.any(axis=0)):
            cells |= average_cells(
                data.take_models([data.models[column]]).only_rows(seen[:, column])
            )
        usual = np.mean([*cells.values()], axis=0).tolist()
        return {model: cells.get(model, usual) for model in data.models}
    shares = data.mass / data.mass.sum()
    if not data.cell_type.is_log:
        return data.by_model((data.values.T @ shares).T)
    logs = [scipy.special.logsumexp(column, b=shares) for column in data.forecasts]
    return data.by_model(np.maximum(logs, -MAX_MAGNITUDE))
