"""What a fitted thing has to provide."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Forecast
from stackledger.stacking.dataset import Dataset


@dataclass(frozen=True)
class Combiner(ABC):
    """Its fields are all that it needs, and must be plain JSON."""

    tag: ClassVar[str]
    weights: dict[str, float]

    @property
    @abstractmethod
    def needed_models(self) -> tuple[str, ...]: ...

    @property
    def usable_models(self) -> tuple[str, ...]:
        """Those too that have no weight, and stand in where all the needed ones are missing."""
        return tuple(self.weights) or self.needed_models

    @property
    def needed_attribute(self) -> str | None:
        """The one whose labels it wants as the data's `groups`."""
        return None

    @property
    def needed_attributes(self) -> tuple[str, ...]:
        """All that it reads, as `groups` or from the data's `attributes`."""
        return () if self.needed_attribute is None else (self.needed_attribute,)

    @property
    def known_levels(self) -> dict[str, list[str]]:
        """Of the covariates that it wants as `Labels`, and not as numbers."""
        return {}

    @property
    def takes_missing(self) -> bool:
        """Whether it can do without some of its models' forecasts."""
        return False

    def require_able(self, data: Dataset) -> None:
        """Refuse missing forecasts that it cannot do without, and do not say where they are."""
        if data.present is None or self.takes_missing:
            return
        if not data.present[:, [model in self.needed_models for model in data.models]].all():
            raise InvalidInputError(
                "Some forecasts are missing, and this fit needs all of its models'. Give them, or "
                "fit by method=stacking."
            )

    def rows_outside(self, data: Dataset) -> dict[str, int]:
        """By attribute, the rows that lie outside the range or the levels that it saw."""
        return {}

    @abstractmethod
    def combine(self, data: Dataset) -> Forecast:
        """One forecast for each row, on the working scale, which `data` is on too."""

    def stored(self) -> dict[str, Any]:
        return {"type": self.tag, **asdict(self)}
