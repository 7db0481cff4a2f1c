"""The options of a fit, and the reading of a caller's request for them."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from stackledger.errors import InvalidInputError
from stackledger.stacking.wording import listing


@dataclass(frozen=True)
class Options:
    """Resolved options. A field that does not apply to the method is None."""

    method: str = "stacking"
    loss: str | None = None
    constraint: str | None = None
    total: float | None = None
    intercept: bool | None = None
    ridge: float | None = None
    quantile: float | None = None
    prior: float | None = None
    by: str | None = None
    shrinkage: float | None = None
    seed: int = 0
    replicates: int | None = None
    weights: dict[str, float] | None = None
    log_marginal_likelihoods: dict[str, float] | None = None
    model_priors: dict[str, float] | None = None

    def pooled(self) -> "Options":
        """The options that give the pooled weights alone."""
        return replace(self, by=None, shrinkage=None)


class Request:
    """What a caller stated. Whatever no one asks for would be ignored, so `finish` refuses it."""

    def __init__(self, stated: Mapping[str, Any]) -> None:
        self._stated = {name: value for name, value in stated.items() if value is not None}
        self._asked: list[str] = []

    def take(self, name: str, default: Any = None) -> Any:
        self._asked.append(name)
        return self._stated.get(name, default)

    def choice(self, name: str, choices: Collection[str], where: str) -> str:
        """One of `choices`; the first is the default."""
        value = self.take(name, next(iter(choices)))
        if not isinstance(value, str) or value not in choices:
            raise InvalidInputError(
                f"{name}={value!r} is not available {where}. Choose from: {', '.join(choices)}."
            )
        return value

    def flag(self, name: str) -> bool:
        value = self.take(name, False)
        if not isinstance(value, bool):
            raise InvalidInputError(f"`{name}` must be true or false.")
        return value

    def number(
        self, name: str, default: float | None, rule: str, holds: Callable[[float], bool]
    ) -> float:
        return checked_number(f"`{name}`", self.take(name, default), rule, holds)

    def whole_number(self, name: str, default: int, lowest: int, highest: int) -> int:
        return checked_whole_number(name, self.take(name, default), lowest, highest)

    def seed(self, default: int = 0) -> int:
        return self.whole_number("seed", default, 0, LARGEST_SEED)

    def per_model(
        self,
        name: str,
        models: tuple[str, ...],
        rule: str,
        holds: Callable[[float], bool],
        *,
        default: Mapping[str, float] | None = None,
        absent: float | None = None,
    ) -> dict[str, float]:
        """A number for each model, in column order; `absent` is for a model left unnamed."""
        given = self.take(name, default)
        if not isinstance(given, Mapping) or not given:
            raise InvalidInputError(f"This method needs `{name}`: a number for each model by name.")
        known = set(models)
        if unknown := [model for model in given if model not in known]:
            raise InvalidInputError(
                f"`{name}` names {listing(unknown)}, but the models are {listing(models)}."
            )
        return {
            model: checked_number(f"`{name}` of {model!r}", given.get(model, absent), rule, holds)
            for model in models
        }

    def finish(self, where: str) -> None:
        if ignored := [name for name in self._stated if name not in self._asked]:
            raise InvalidInputError(
                f"{listing(ignored)} would be ignored {where}; leave it out. "
                f"The options that apply are: {', '.join(self._asked)}."
            )


LARGEST_SEED = 2**64 - 1


def checked_number(what: str, value: object, rule: str, holds: Callable[[float], bool]) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InvalidInputError(f"{what} must be given as {rule}.")
    try:
        number = float(value) + 0.0  # Adding zero makes -0.0 and 0.0 one request.
    except OverflowError:
        number = math.nan
    if math.isnan(number) or not holds(number):
        raise InvalidInputError(f"{what} must be {rule}, not {number:g}.")
    return number


def checked_whole_number(name: str, value: object, lowest: int, highest: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not (lowest <= int(value) <= highest)
    ):
        raise InvalidInputError(f"`{name}` must be a whole number from {lowest} to {highest}.")
    return int(value)
