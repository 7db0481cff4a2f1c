"""The losses of point predictions, with the derivatives that solvers and diagnostics need."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.options import Options, Request

CONSTRAINTS = ("simplex", "nonnegative", "sum_to", "none")


class Loss(ABC):
    """Derivatives are with respect to the prediction."""

    label: ClassVar[str]
    constraints: ClassVar[tuple[str, ...]] = CONSTRAINTS
    domain: ClassVar[str | None] = None

    @abstractmethod
    def value(self, y: Floats, fitted: Floats) -> Floats: ...

    @abstractmethod
    def slope(self, y: Floats, fitted: Floats) -> Floats: ...

    @abstractmethod
    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        """The second derivative, or its expectation where that can be negative or undefined."""

    def outside_domain(self, values: Floats) -> Mask:
        return np.zeros(values.shape, dtype=bool)


class Squared(Loss):
    label = "squared error"

    def value(self, y: Floats, fitted: Floats) -> Floats:
        error = fitted - y
        return np.square(error, out=error)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * (fitted - y)

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return np.full(len(y), 2.0)


@dataclass(frozen=True)
class Pinball(Loss):
    """A cost of `under` for each unit that a prediction is too low, and `over` if too high."""

    label = "pinball loss"
    under: float
    over: float

    def value(self, y: Floats, fitted: Floats) -> Floats:
        error = y - fitted
        return np.maximum(self.under * error, -self.over * error)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return np.where(y > fitted, -self.under, self.over)

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        # In expectation, the jump in slope times the density of the errors at zero.
        share = min(0.5, 1.5 * len(y) ** (-1 / 3))
        distance = np.abs(y - fitted)
        width = float(np.quantile(distance, share) or distance.mean() or 1.0)
        return np.full(len(y), (self.under + self.over) * share / (2 * width))


class Absolute(Pinball):
    label = "absolute error"


class Deviance(Loss):
    constraints = ("simplex", "nonnegative")
    convex: ClassVar[bool]

    @abstractmethod
    def second_derivative(self, y: Floats, fitted: Floats) -> Floats: ...


class Poisson(Deviance):
    label, domain, convex = "Poisson deviance", "nonnegative", True

    def value(self, y: Floats, fitted: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            deviance = 2 * (np.where(y > 0, y * np.log(y / fitted), 0.0) - y + fitted)
        return np.where(fitted < 0, np.inf, deviance.clip(0))

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 - 2 * _ratio(y, fitted)

    def second_derivative(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * _ratio(_ratio(y, fitted), fitted)

    curvature = second_derivative

    def outside_domain(self, values: Floats) -> Mask:
        return values < 0


class Gamma(Deviance):
    label, domain, convex = "gamma deviance", "positive", False

    def value(self, y: Floats, fitted: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = y / fitted
            return np.where(fitted > 0, 2 * (ratio - 1 - np.log(ratio)).clip(0), np.inf)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * _ratio(1 - _ratio(y, fitted), fitted)

    def second_derivative(self, y: Floats, fitted: Floats) -> Floats:
        return (2 * _ratio(y, fitted) - 1) * self.curvature(y, fitted)

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return _ratio(np.full(len(y), 2.0), fitted**2)

    def outside_domain(self, values: Floats) -> Mask:
        return values <= 0


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where `bottom` is zero: at a finite loss, such a row has no count or no weight."""
    ratio: Floats = np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom > 0)
    return ratio


LOSSES = ("squared", "absolute", "pinball", "poisson", "gamma")


def loss_of(options: Options) -> Loss:
    match options.loss:
        case "absolute":
            return Absolute(1.0, 1.0)
        case "pinball":
            assert options.quantile is not None
            return Pinball(options.quantile, 1 - options.quantile)
        case "poisson":
            return Poisson()
        case "gamma":
            return Gamma()
    return Squared()


def resolve_loss(request: Request) -> tuple[str, float | None]:
    """The loss, and its quantile if it has one."""
    loss = request.choice("loss", LOSSES, "for predictions")
    if loss != "pinball":
        return loss, None
    return loss, request.number("quantile", None, "a number between 0 and 1", lambda q: 0 < q < 1)


def require_domain(data: Dataset, loss: Loss) -> None:
    """Refuse a stacking set on which the loss is undefined, and say where."""
    if loss.domain is None:
        return
    columns = [("y", data.outcomes)]
    columns += [(f"model {name!r}", v) for name, v in zip(data.models, data.values.T, strict=True)]
    for name, values in columns:
        outside = loss.outside_domain(values) & (data.mass > 0)
        if outside.any():
            row = int(outside.argmax())
            raise InvalidInputError(
                f"The {loss.label} needs {loss.domain} outcomes and predictions, but {name} is "
                f"{values[row]:g} in {data.describe_row(row)}. Choose another loss, or leave out "
                "what is at fault."
            )
