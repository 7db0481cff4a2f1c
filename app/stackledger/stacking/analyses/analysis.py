"""What an analysis has to provide: its options, independent tasks, and their summary."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Seed
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import DeclaredMethod
from stackledger.stacking.options import OptionSet
from stackledger.stacking.recipes import Recipe

Level = Annotated[float, Field(default=0.95, gt=0, lt=1, description="Of intervals, such as 0.9.")]


@dataclass(frozen=True)
class Result:
    summary: str
    kind: str = field(default="", kw_only=True)
    n_units: int = field(default=0, kw_only=True)


class Analysis(OptionSet):
    """`recipe` is that of the fit which is analysed, and `data` its stacking set."""

    result: ClassVar[type[Result]]
    needs_weights: ClassVar[bool] = False

    seed: Seed = Field(description="The default seed is the fit's.")

    def under(self, recipe: Recipe, n_rows: int) -> Self:
        """Checked against the fit. By default an analysis refits the weights."""
        if isinstance(recipe.method, DeclaredMethod):
            raise InvalidInputError(
                f"The weights of method={recipe.method.name} are declared, so `{self.name}` has "
                "nothing to refit. Use `cross_validation` to compare them with fitted weights."
            )
        if self.needs_weights and not recipe.method.gives_weights:
            raise InvalidInputError(
                f"`{self.name}` follows the weights, and a fit by method={recipe.method.name} may "
                "have none. Use `cross_validation` or `drop_model`, or fit by method=stacking."
            )
        return self

    @abstractmethod
    def workload(self, data: Dataset, recipe: Recipe) -> tuple[int, float]:
        """The number of tasks, and a guess at the seconds that each takes."""

    @abstractmethod
    def run(self, data: Dataset, recipe: Recipe, tasks: range) -> list[Any]:
        """JSON-ready records. A task's records do not depend on which others run with it."""

    @abstractmethod
    def summarise(self, data: Dataset, recipe: Recipe, records: list[Any]) -> Result: ...
