"""What an analysis has to provide: a number of independent tasks, and their summary."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from stackledger.errors import InvalidInputError
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods import method_of
from stackledger.stacking.options import Options, Request


@dataclass(frozen=True)
class AnalysisOptions:
    """Resolved options. A field that does not apply to the kind is None."""

    kind: str
    seed: int = 0
    replicates: int | None = None
    folds: int | None = None
    level: float | None = None
    totals: list[float] | None = None


@dataclass(frozen=True, eq=False)
class Analysis(ABC):
    kind: ClassVar[str]
    data: Dataset
    options: Options
    settings: AnalysisOptions

    @classmethod
    def resolve(
        cls, request: Request, settings: AnalysisOptions, options: Options, n_rows: int
    ) -> AnalysisOptions:
        """Add this kind's own options. By default it has none, and it refits the weights."""
        if method_of(options).solve is None:
            raise InvalidInputError(
                f"The weights of method={options.method} are declared, so `{cls.kind}` has nothing "
                "to refit. Use `cross_validation` to compare them with fitted weights."
            )
        return settings

    @abstractmethod
    def workload(self) -> tuple[int, float]:
        """The number of tasks, and a guess at the seconds that each takes."""

    @abstractmethod
    def run(self, tasks: range) -> list[Any]:
        """JSON-ready records. A task's records do not depend on which others run with it."""

    @abstractmethod
    def summarise(self, records: list[Any]) -> dict[str, Any]: ...


def resolve_level(request: Request) -> float:
    return request.number("level", 0.95, "a number between 0 and 1", lambda level: 0 < level < 1)
