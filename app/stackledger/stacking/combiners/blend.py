"""A linear pool of other combiners."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class Blend(RecordedCombiner):
    """`members` are stored combiners. The share `uniform` is then spread over the classes."""

    tag: ClassVar[str] = "blend"
    members: list[dict[str, Any]]
    shares: list[float]
    uniform: float = 0.0
    why_no_weights: str = (
        "The forecast is no weighted sum of the models'. It blends the combiners in `selection`."
    )

    @cached_property
    def _loaded(self) -> list[Combiner]:
        return [load_member(member) for member in self.members]

    @property
    def needed_models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(m for member in self._loaded for m in member.needed_models))

    @property
    def usable_models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(m for member in self._loaded for m in member.usable_models))

    @property
    def takes_missing(self) -> bool:
        return all(member.takes_missing for member in self._loaded)

    def combine(self, data: Dataset) -> Floats:
        self.require_parts(data)
        lines = np.stack([member.combine(data).T for member in self._loaded], axis=-2)
        return with_uniform(data.cell_type.pool(lines, np.array(self.shares)).T, self.uniform)


def with_uniform(forecast: Floats, share: float) -> Floats:
    return (1 - share) * forecast + share / forecast.shape[-1] if share else forecast


def load_member(stored: Mapping[str, Any]) -> Combiner:
    # The list of combiners holds those that have members, so it cannot be imported before them.
    from stackledger.stacking.combiners import load_combiner

    return load_combiner(stored)
