"""A matrix in memory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import get_args, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stackledger.domain.matrices.scales import Floats, to_working
from stackledger.readers import canonical_ids
from stackledger.schemas.common import IdColumn, Scale, Unit
from stackledger.stacking import Dataset, Labels

Ids = Mapping[IdColumn, pl.Series]

ID_COLUMNS: tuple[IdColumn, ...] = get_args(IdColumn)
NUMBER_COLUMNS = ("y", "row_weights", "record_counts")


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
    cohorts: pl.Series | None = None
    origins: pl.Series | None = None
    targets: pl.Series | None = None
    attributes: dict[str, pl.Series] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def ids(self) -> Ids:
        """The columns that say which unit a row is, as they were sent."""
        return {name: ids for name in ID_COLUMNS if (ids := getattr(self, name)) is not None}

    @cached_property
    def spelled_ids(self) -> Ids:
        return spell_ids(self.ids)

    def take(self, rows: NDArray[np.intp]) -> "Content":
        return replace(
            self,
            values=self.values.T.take(rows, axis=1).T,
            attributes={name: labels[rows] for name, labels in self.attributes.items()},
            **{
                name: column[rows]
                for name in (*NUMBER_COLUMNS, *ID_COLUMNS)
                if (column := getattr(self, name)) is not None
            },
        )

    def only(self, rows: NDArray[np.bool_]) -> "Content":
        return self if rows.all() else self.take(np.flatnonzero(rows))

    def columns_of(self, models: Sequence[str]) -> Floats:
        if tuple(models) == self.models:
            return self.values
        position = {model: column for column, model in enumerate(self.models)}
        return self.values.T[[position[model] for model in models]].T

    def clusters(self, unit: Unit) -> Labels | None:
        """Each row's subject, where a subject may have several rows."""
        is_timed = self.origins is not None or self.targets is not None
        if self.subjects is None or (unit == "subject" and not is_timed):
            return None
        of_subject = {name: ids for name, ids in self.ids.items() if name in _OF_SUBJECT}
        return subject_labels(spell_ids(of_subject))

    def dataset(
        self,
        unit: Unit,
        *,
        models: Sequence[str] | None = None,
        by: str | None = None,
        levels: Collection[str] = (),
    ) -> Dataset:
        """What the mathematics needs, for all models or some, grouped by an attribute or not.

        `levels` are those of a fit that has been made, whose spelling the groups then take.
        """
        chosen = self.models if models is None else tuple(models)
        return Dataset(
            models=chosen,
            values=to_working(self.columns_of(chosen), self.scale),
            y=self.y if self.scale == "prediction" else None,
            row_weights=self.row_weights,
            subjects=self.clusters(unit),
            groups=None if by is None else labels_of(spell_like(self.attributes[by], levels)),
            record_counts=self.record_counts,
            row_names=row_names(self.ids),
            row_noun="subject" if unit == "subject" else "row",
        )


_OF_SUBJECT = ("subjects", "cohorts")


def spell_ids(ids: Ids) -> Ids:
    return {
        name: spell_cohorts(column) if name == "cohorts" else canonical_ids(column)
        for name, column in ids.items()
    }


def spell_cohorts(cohorts: pl.Series) -> pl.Series:
    """Upper case first, so that ß and ss are one."""
    return canonical_ids(cohorts).str.to_uppercase().str.to_lowercase()


@lru_cache
def cohort_key(cohort: str | None) -> str | None:
    return None if cohort is None else str(spell_cohorts(pl.Series([cohort]))[0])


def spell_like(labels: pl.Series, levels: Collection[str] = ()) -> pl.Series:
    """Labels that are one id get one text: that of `levels`, or else the first in sorted order."""
    distinct = labels.unique().sort()
    texts = [*sorted(levels), *distinct]
    spellings = canonical_ids(pl.Series(texts, dtype=pl.String)).to_list()
    chosen = dict(zip(reversed(spellings), reversed(texts), strict=True))
    respelled = {
        text: chosen[spelling]
        for text, spelling in zip(texts, spellings, strict=True)
        if text not in levels and text != chosen[spelling]
    }
    return labels.replace(respelled) if respelled else labels


def subject_labels(spelled: Ids) -> Labels:
    """Subject 1 of one cohort is not subject 1 of another."""
    subjects = spelled["subjects"]
    return labels_of(spelled["cohorts"] + "/" + subjects if "cohorts" in spelled else subjects)


def labels_of(column: pl.Series) -> Labels:
    """Codes follow the sorted names, so they do not depend on the order of rows."""
    names = column.unique().sort()
    codes = column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)
    return Labels(codes, _LazyTexts([names]))


def row_names(ids: Ids) -> Sequence[str] | None:
    names = sorted(ids, key=lambda name: name != "cohorts")
    return _LazyTexts([ids[name] for name in names]) if names else None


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
