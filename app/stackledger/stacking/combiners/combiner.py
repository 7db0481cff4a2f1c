"""What a fitted thing has to provide."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from stackledger.stacking.arrays import Floats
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
    def needed_attribute(self) -> str | None:
        """The one whose labels it wants as the data's `groups`."""
        return None

    @property
    def needed_attributes(self) -> tuple[str, ...]:
        """All that it reads, as `groups` or from the data's `attributes`."""
        return () if self.needed_attribute is None else (self.needed_attribute,)

    @property
    def numeric_attributes(self) -> tuple[str, ...]:
        """Those of them that it wants as numbers, and not as `Labels`."""
        return ()

    @abstractmethod
    def combine(self, data: Dataset) -> Floats:
        """One forecast for each row, on the working scale, which `data` is on too."""

    def stored(self) -> dict[str, Any]:
        return {"type": self.tag, **asdict(self)}
