"""A matrix in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stackledger.matrices.scales import Floats, to_working
from stackledger.schemas.common import Scale, Unit
from stackledger.stacking import Dataset, Labels
from stackledger.tables import canonical_ids


@dataclass(frozen=True)
class Content:
    models: tuple[str, ...]
    scale: Scale
    values: Floats
    """Rows x models, column-major."""
    y: Floats | None = None
    row_weights: Floats | None = None
    record_counts: Floats | None = None
    subjects: pl.Series | None = None
    observations: pl.Series | None = None
    attributes: dict[str, pl.Series] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.values)

    def take(self, rows: NDArray[np.intp]) -> "Content":
        columns = ("y", "row_weights", "record_counts", "subjects", "observations")
        return replace(
            self,
            values=self.values.T.take(rows, axis=1).T,
            attributes={name: labels[rows] for name, labels in self.attributes.items()},
            **{
                name: column[rows]
                for name in columns
                if (column := getattr(self, name)) is not None
            },
        )

    def dataset(
        self, unit: Unit, *, models: Sequence[str] | None = None, by: str | None = None
    ) -> Dataset:
        """What the mathematics needs, for all models or some, grouped by an attribute or not."""
        chosen = self.models if models is None else tuple(models)
        values = self.values
        if chosen != self.models:
            position = {model: column for column, model in enumerate(self.models)}
            values = values.T[[position[model] for model in chosen]].T
        clustered = unit == "observation" and self.subjects is not None
        ids = [column for column in (self.subjects, self.observations) if column is not None]
        return Dataset(
            models=chosen,
            values=to_working(values, self.scale),
            y=self.y if self.scale == "prediction" else None,
            row_weights=self.row_weights,
            subjects=labels_of(canonical_ids(ids[0])) if clustered else None,
            groups=None if by is None else labels_of(self.attributes[by]),
            record_counts=self.record_counts,
            row_names=_LazyTexts(ids) if ids else None,
            row_noun="subject" if unit == "subject" else "row",
        )


def labels_of(column: pl.Series) -> Labels:
    """Codes follow the sorted names, so they do not depend on the order of rows."""
    names = column.unique().sort()
    codes = column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)
    return Labels(codes, _LazyTexts([names]))


class _LazyTexts(Sequence[str]):
    """Few of a million ids are ever shown, so none is made a Python string before then."""

    def __init__(self, columns: list[pl.Series]) -> None:
        self._columns = columns

    def __len__(self) -> int:
        return len(self._columns[0])

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return "/".join(column[int(index)] for column in self._columns)
