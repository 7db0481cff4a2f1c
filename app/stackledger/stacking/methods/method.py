"""What a way of fitting a combiner has to provide."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Seed
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types import CELL_TYPES
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.options import OptionSet
from stackledger.stacking.scoring_rules.rule import Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.certificate import Certificate
from stackledger.wording import listing


@dataclass(frozen=True, eq=False)
class Solution:
    """With `optimum`, the combiner is that optimum, and the diagnostics of one apply."""

    combiner: Combiner
    certificate: Certificate | None = None
    optimum: Optimum | None = None

    @property
    def weights(self) -> Floats:
        """In the order of the columns."""
        return np.array(list(self.combiner.weights.values()))


class Method(OptionSet):
    kinds: ClassVar[tuple[str, ...]] = tuple(
        dict.fromkeys(each.kind for each in CELL_TYPES.values())
    )
    learns: ClassVar[bool] = True
    """Whether the values have a say in the weights."""
    gives_weights: ClassVar[bool] = True
    """Whether every fit is sure to be a linear pool."""
    takes_missing: ClassVar[bool] = False
    """Whether it can fit a matrix with missing forecasts."""

    seed: Seed = Field(default=0, description="The seed of whatever is random.")

    @abstractmethod
    def solve(self, data: Dataset, rule: ScoringRule) -> Solution: ...

    def under(self, rule: ScoringRule, models: tuple[str, ...]) -> Self:
        """Checked against the rule and the models, and in one form for requests that are alike."""
        return self

    def idle_options(self, rule: ScoringRule) -> set[str]:
        """Those that have no effect beside the others, and so must not be stated."""
        return set()

    def seconds(self, data: Dataset, rule: ScoringRule) -> float:
        """A guess that sizes pieces of work. It comes from the shape of the problem and never from
        a clock, so that every process divides an analysis in the same way."""
        return 1e-4 + 3e-9 * data.values.size

    @classmethod
    def variants(cls, rule: ScoringRule) -> list[dict[str, Any]]:
        """The options under which cross-validation tries it."""
        return [{}]

    @classmethod
    def contenders(cls, rule: ScoringRule, seed: int) -> list[Self]:
        """Its variants, and each with an intercept too where it can have one."""
        plain = [cls.of({"seed": seed, **variant}) for variant in cls.variants(rule)]
        able = [
            each for each in plain if "intercept" in dict(each).keys() - each.idle_options(rule)
        ]
        return plain + [each.model_copy(update={"intercept": True}) for each in able]

    @property
    def label(self) -> str:
        """Its name, with whichever options differ from the defaults."""
        stated = self.model_dump(exclude={"seed"}, exclude_defaults=True)
        changed = [f"{key}={value}" for key, value in stated.items() if not isinstance(value, dict)]
        return f"{self.name}({', '.join(changed)})" if changed else self.name

    @property
    def terms(self) -> Terms | None:
        """Those under which it optimises the rule, if it does."""
        return None

    @property
    def attribute(self) -> str | None:
        """The one whose labels it wants as the data's `groups`."""
        return None

    @property
    def needed_attributes(self) -> tuple[str, ...]:
        """All that it reads, as `groups` or from the data's `attributes`."""
        return ()

    def pooled(self) -> Self:
        """As it gives one vector of weights for all rows."""
        return self

    def refitter(self, data: Dataset, rule: ScoringRule) -> Callable[[Floats], Floats]:
        """From factors for the rows, replicates x rows, to weights, replicates x models."""
        return lambda lines: np.array([self.solve(data.reweighted(f), rule).weights for f in lines])

    def refits_at_once(self, data: Dataset) -> bool:
        return False


class DeclaredMethod(Method):
    """The caller gives the weights, so it can do without a matrix."""

    learns, takes_missing = False, True

    @abstractmethod
    def declare(self) -> dict[str, float]: ...

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        declared = self.declare()
        return Solution(Stack({model: declared[model] for model in data.models}))

    @classmethod
    def variants(cls, rule: ScoringRule) -> list[dict[str, Any]]:
        return []


def per_model(
    name: str, given: Mapping[str, float], models: tuple[str, ...], absent: float | None = None
) -> dict[str, float]:
    """In the order of the columns. `absent` is for a model that is left unnamed."""
    known = set(models)
    if unknown := [model for model in given if model not in known]:
        raise InvalidInputError(
            f"`{name}` names {listing(unknown)}, but the models are {listing(models)}."
        )
    if absent is None and (unnamed := [model for model in models if model not in given]):
        raise InvalidInputError(f"`{name}` of {listing(unnamed)} must be given.")
    return {model: given.get(model, absent or 0.0) for model in models}
