"""What a way to learn a series' weights has to provide, and what it remembers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.options import OptionSet
from stackledger.stacking.series.lessons import Lesson

Sums = dict[str, Floats]

# Keeps every model in play, so that a row has a forecast whichever models it lacks.
LEAST_WEIGHT = 1e-12
# Memory grows with the square of the models. Beyond this, the longest absent are forgotten.
MOST_MODELS = 300


@dataclass(frozen=True, eq=False)
class Memory:
    """Its size does not depend on the number of lessons. The latest to be seen come first."""

    models: tuple[str, ...]
    sums: Sums


class Learner(OptionSet):
    """The default learns nothing, and gives equal weights."""

    kinds: ClassVar[tuple[str, ...]] = ("predictions", "quantiles", "probabilities")

    def blank(self, n_models: int) -> Sums:
        """Zeros, which must stand for a model that was never seen."""
        return {}

    def learn(self, sums: Sums, lesson: Lesson) -> None:
        """In place. The lesson's models are the first of the sums'."""

    def advise(self, sums: Sums, n_models: int) -> Floats:
        """Lines of weights, in proportion: the round's, and then any that later lessons score."""
        return np.ones((1, n_models))

    def credence(self, sums: Sums, values: Floats) -> Floats:
        """The share of its weight that each model keeps, given the forecasts to be combined."""
        return np.ones(values.shape[1])

    def fresh(self) -> Memory:
        return Memory((), self.blank(0))

    def after(self, memory: Memory, lessons: Iterable[Lesson]) -> Memory:
        for lesson in lessons:
            models = tuple(dict.fromkeys([*lesson.models, *memory.models]))[:MOST_MODELS]
            sums = self._for_models(memory, models)
            with np.errstate(all="ignore"):
                self.learn(sums, lesson)
            # A lesson that overflows would stay in the sums for good.
            if all(np.isfinite(each).all() for each in sums.values()):
                memory = Memory(models, sums)
        return memory

    def weights(self, memory: Memory, models: Sequence[str], values: Floats) -> Floats:
        sums = self._for_models(memory, models)
        lines, kept = self.advise(sums, len(models)), self.credence(sums, values)
        lines = lines / lines.sum(axis=1, keepdims=True)
        # Shared out evenly, or a model that had nearly all the weight would get it back.
        lost = np.outer(lines @ (1 - kept), kept / kept.sum())
        lines = np.maximum(lines * kept + lost, LEAST_WEIGHT)
        return np.asarray(lines / lines.sum(axis=1, keepdims=True))

    def _for_models(self, memory: Memory, models: Sequence[str]) -> Sums:
        """A copy. The axes that run over models are those that are empty without any."""
        if tuple(models) == memory.models:
            return {name: each.copy() for name, each in memory.sums.items()}
        known = {model: at for at, model in enumerate(memory.models)}
        positions = [known.get(model, len(known)) for model in models]
        sums = {}
        for name, empty in self.blank(0).items():
            sums[name] = np.pad(memory.sums[name], [(0, int(size == 0)) for size in empty.shape])
            for axis in np.flatnonzero(np.equal(empty.shape, 0)):
                sums[name] = sums[name].take(positions, axis=axis)
        return sums
