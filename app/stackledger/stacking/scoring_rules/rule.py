"""What a scoring rule has to provide. It has no default solver, so it must bring its own."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Forecast, Mask
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.options import OptionSet
from stackledger.stacking.parallel import row_blocks, sum_over_blocks
from stackledger.stacking.scoring_rules.absences import capped, completed
from stackledger.stacking.solvers.certificate import Certificate
from stackledger.stacking.solvers.constraints import CONSTRAINTS, Constraint

# In log-score units: a likelihood ratio of 0.9.
SMALL_LOSS = 0.1


@dataclass(frozen=True)
class Terms:
    """What is asked of the weights beside a good score."""

    constraint: Constraint = CONSTRAINTS["simplex"]
    prior: float = 1.0
    intercept: bool = False
    ridge: float = 0.0


@dataclass(frozen=True, eq=False)
class Optimum:
    """`gradient` is that of the penalised loss. A subclass hands the solver's work on to the
    diagnostics, which would otherwise repeat it."""

    weights: Floats
    certificate: Certificate
    gradient: Floats
    intercept: float | None

    def combined(self) -> Floats | None:
        return None

    def row_scores(self, data: Dataset) -> Floats | None:
        return None

    def linear_form(self, data: Dataset, combined: Floats) -> tuple[Floats, Floats]:
        """Lines, models x rows, and their weighted sum, of which the loss is a function."""
        return data.values.T, combined

    def baselines(self, data: Dataset) -> tuple[Floats | None, float | None]:
        """The totals of each model and of equal weights, where they are at hand."""
        return None, None


class ScoringRule(OptionSet):
    """The defaults are those of a loss of point predictions. `y` and `fitted` are by row, and
    derivatives are with respect to `fitted`."""

    label: ClassVar[str]
    seconds: ClassVar[tuple[float, float]]
    """A guess at the cost of a solve: fixed, and for each cell."""
    kind: ClassVar[str] = "predictions"
    better: ClassVar[Literal["higher", "lower"]] = "lower"
    constraints: ClassVar[tuple[str, ...]] = tuple(CONSTRAINTS)
    domain: ClassVar[str | None] = None
    is_quadratic: ClassVar[bool] = False
    """Then it can take an intercept and a ridge, and its optimum is linear in the total."""
    can_tie: ClassVar[bool] = False
    """Whether independent columns can still have several optima."""

    @abstractmethod
    def solve(self, data: Dataset, terms: Terms) -> Optimum: ...

    @abstractmethod
    def loss(self, y: Floats, fitted: Floats) -> Floats: ...

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        """A rule of a `Mixture` has none."""
        raise NotImplementedError

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        """The second derivative, or its expectation where that can be negative or undefined.
        Only the diagnostics of an optimum need it, and those are for cells of one number."""
        raise NotImplementedError

    def on(self, data: Dataset) -> "ScoringRule":
        """With whatever `loss` and `slope` need to know of the data's parts."""
        return self

    def linearised(self, data: Dataset) -> tuple[Dataset, "ScoringRule"]:
        """The simplest problem with the same best weights, whose cells pool into cells."""
        return data, self.on(data)

    def score(self, y: Floats, combined: Floats) -> Floats:
        """What is reported for each row."""
        return self.loss(y, combined)

    def outside_domain(self, values: Floats) -> Mask:
        return np.zeros(values.shape, dtype=bool)

    def small_loss(self, mean_score: float) -> float:
        """Of the same likelihood ratio, if the errors were normal with this mean square."""
        return SMALL_LOSS * 2 * mean_score

    def metrics(self, test: Dataset, combined: Floats) -> dict[str, float] | None:
        errors = test.outcomes - combined
        mse = float(np.average(errors**2, weights=test.mass))
        mae = float(np.average(np.abs(errors), weights=test.mass))
        return {"mse": mse, "rmse": math.sqrt(mse), "mae": mae}

    @property
    def sign(self) -> float:
        """What to multiply a score by so that higher is better."""
        return 1.0 if self.better == "higher" else -1.0

    def row_scores(self, data: Dataset, combined: Forecast) -> Floats:
        """Each row's part of the total."""
        return weighted(self.on(data).score(data.outcomes, combined), data.row_weights)

    def model_scores(self, data: Dataset, rows: slice) -> Floats:
        """Models x rows, without the rows' weights."""
        return self.on(data).score(data.outcomes[rows], data.forecasts[:, rows])

    def model_totals(self, data: Dataset) -> Floats:
        """Over all rows. See `completed` for those that a model did not forecast."""
        if data.present is not None:
            gains = completed(self._gains(data), data)
            return np.asarray(self.sign * weighted(gains, data.row_weights).sum(axis=1))

        def totals(rows: slice) -> Floats:
            scores = self.model_scores(data, rows)
            if data.row_weights is None:
                return np.asarray(scores.sum(axis=1))
            mass = data.row_weights[rows]
            return np.asarray(scores @ mass if mass.all() else weighted(scores, mass).sum(axis=1))

        return sum_over_blocks(totals, data.n_rows, data.values[0].size)

    def ranking(self, data: Dataset, totals: Floats) -> list[int]:
        """The columns, best first. Ties go by name, so that column order does not matter."""
        gains = self.merits(data, totals)
        gains = np.minimum(gains, gains.max() - 1e-14 * abs(gains.max()))
        return sorted(range(len(gains)), key=lambda column: (-gains[column], data.models[column]))

    def merits(self, data: Dataset, totals: Floats) -> Floats:
        """The totals as they rank the models, with higher better.

        One zero among thousands of rows does not make a user pass over a model, so it is `capped`.
        """
        gains = self.sign * totals
        if np.isinf(gains).any() and data.present is not None:
            gains = completed(capped(self._gains(data)), data) @ data.mass
        elif np.isinf(gains).any():
            blocks = row_blocks(data.n_rows, len(gains))
            lines = ((self.sign * self.model_scores(data, rows), rows) for rows in blocks)
            gains = np.sum([capped(each) @ data.mass[rows] for each, rows in lines], axis=0)
        if data.present is not None:
            gains = np.where(data.mass @ data.present > 0, gains, -np.inf)
        return gains

    def _gains(self, data: Dataset) -> Floats:
        """Models x rows, with higher better, and NaN where a forecast is missing."""
        blocks = row_blocks(data.n_rows, data.values[0].size)
        gains = self.sign * np.hstack([self.model_scores(data, rows) for rows in blocks])
        return gains if data.present is None else np.where(data.present.T, gains, np.nan)

    def require_kind(self, data: Dataset) -> None:
        if data.kind != self.kind:
            raise InvalidInputError(
                f"The matrix holds {data.kind}, and the {self.label} is for {self.kind}. Use "
                "options and a matrix of one kind."
            )
        data.cell_type.require_shape(data.values, data.parts)

    def require_domain(self, data: Dataset) -> None:
        """Refuse a stacking set on which the loss is undefined, and say where."""
        if self.domain is None:
            return
        models = zip(map("model {!r}".format, data.models), data.values.T, strict=True)
        for name, values in (("y", data.outcomes), *models):
            if (outside := self.outside_domain(values) & (data.mass > 0) & ~np.isnan(values)).any():
                row = int(outside.argmax())
                raise InvalidInputError(
                    f"The {self.label} needs {self.domain} outcomes and predictions, but {name} is "
                    f"{values[row]:g} in {data.describe_row(row)}. Choose another loss, or leave "
                    "out what is at fault."
                )
