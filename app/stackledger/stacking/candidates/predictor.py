"""The candidates as models that predict new rows, and that can be kept as JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, as_floats
from stackledger.stacking.candidates.basis import Regression
from stackledger.stacking.parallel import serial_blas
from stackledger.wording import listing


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    variables: tuple[str, ...]
    regression: Regression


@dataclass(frozen=True, eq=False)
class Predictor:
    """Each candidate, as fitted to all the training rows."""

    candidates: list[Candidate]
    format: Literal[1] = 1

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.candidates)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.candidates for name in each.variables))

    @serial_blas
    def predict(self, variables: Mapping[str, ArrayLike]) -> Floats:
        """Rows x `models`, as the predictions route takes them. A data frame will do."""
        if missing := [name for name in self.variables if name not in variables]:
            raise InvalidInputError(f"The candidates need {listing(missing)}. Give each a column.")
        n_rows = len(column_of(variables[self.variables[0]], self.variables[0], None))
        columns = {name: column_of(variables[name], name, n_rows) for name in self.variables}
        return np.column_stack(
            [each.regression.predict(points(columns, each.variables)) for each in self.candidates]
        )

    def to_json(self) -> str:
        return json.dumps(TypeAdapter(Predictor).dump_python(self))

    @staticmethod
    def from_json(text: str | bytes) -> "Predictor":
        try:
            predictor = TypeAdapter(Predictor).validate_python(json.loads(text))
            # Arrays of the wrong shape show only in use.
            predictor.predict({name: [0.0] for name in predictor.variables})
        except (ValueError, TypeError, IndexError) as error:
            raise InvalidInputError(
                "This is not a predictor as `save` or `to_json` writes it. Save it again."
            ) from error
        return predictor

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @staticmethod
    def load(path: str | Path) -> "Predictor":
        return Predictor.from_json(Path(path).read_bytes())


def points(columns: Mapping[str, Floats], names: tuple[str, ...]) -> Floats:
    return np.column_stack([columns[name] for name in names])


def column_of(values: ArrayLike, name: str, length: int | None) -> Floats:
    column = as_floats(values, repr(name))
    if column.ndim != 1 or length not in (None, len(column)) or not np.isfinite(column).all():
        raise InvalidInputError(f"{name!r} must have one finite number for each row.")
    return column
