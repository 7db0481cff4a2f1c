"""Would other units give other weights? Refit on units drawn with replacement."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.stacking.analyses.analysis import Analysis, Level, Result
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset, Labels, Units
from stackledger.stacking.parallel import parallel_map
from stackledger.stacking.recipes import Recipe
from stackledger.stacking.resampling import stream

PROBABILITIES = (0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975)
BATCH_CELLS = 2**18
LARGEST_BATCH = 250
MOST_KEPT_WEIGHTS = 5_000_000


@dataclass(frozen=True)
class ResampledWeight:
    """`inclusion` is the share of replicates in which it is not zero."""

    weight: float
    mean: float
    standard_deviation: float | None
    interval: list[float]
    quantiles: dict[str, float]
    inclusion: float


@dataclass(frozen=True)
class BootstrapResult(Result):
    replicates: int
    level: float
    models: dict[str, ResampledWeight]


class Bootstrap(Analysis):
    """A task is a batch of replicates, with a random stream of its own."""

    name, result, needs_weights = "bootstrap", BootstrapResult, True

    replicates: int = Field(default=1000, ge=1, le=100_000, description="For bootstrap.")
    level: Level

    def workload(self, data: Dataset, recipe: Recipe) -> tuple[int, float]:
        if self.replicates > (most := MOST_KEPT_WEIGHTS // len(data.models)):
            raise InvalidInputError(f"With this many models, ask for at most {most:,} replicates.")
        seconds = recipe.pooled().seconds(data) / (6 if recipe.method.refits_at_once(data) else 1)
        batch = _batch_size(data, recipe)
        return -(-self.replicates // batch), batch * seconds

    def run(self, data: Dataset, recipe: Recipe, tasks: range) -> list[Any]:
        refit = recipe.method.pooled().refitter(data, recipe.rule)
        units, batch = _resampled(data), _batch_size(data, recipe)

        def replicates(task: int) -> Floats:
            size = min(batch, self.replicates - task * batch)
            drawn = stream(self.seed, task).integers(units.count, size=(size, units.count))
            counts = np.empty(drawn.shape)
            for line, replicate in zip(counts, drawn, strict=True):
                line[:] = np.bincount(replicate, minlength=units.count)
            return refit(counts if units.are_rows else counts[:, units.of_row])

        # Small refits are mostly Python, which threads only slow; large ones use threads inside.
        is_threaded = recipe.method.refits_at_once(data)
        batches = parallel_map(replicates, tasks) if is_threaded else [*map(replicates, tasks)]
        return list(np.concatenate(batches).tolist())

    def summarise(self, data: Dataset, recipe: Recipe, records: list[Any]) -> BootstrapResult:
        level, replicates = self.level, np.array(records)
        probabilities = [(1 - level) / 2, (1 + level) / 2, *PROBABILITIES]
        quantiles = np.quantile(replicates, probabilities, axis=0).T
        fitted = recipe.pooled().solve(data).weights
        models = {
            model: ResampledWeight(
                weight=float(weight),
                mean=float(draws.mean()),
                standard_deviation=float(draws.std(ddof=1)) if len(draws) > 1 else None,
                interval=cuts[:2].tolist(),
                quantiles=dict(zip(map(str, PROBABILITIES), cuts[2:].tolist(), strict=True)),
                inclusion=float((draws != 0).mean()),
            )
            for model, weight, draws, cuts in zip(
                data.models, fitted, replicates.T, quantiles, strict=True
            )
        }
        widest = int((quantiles[:, 1] - quantiles[:, 0]).argmax())
        low, high = quantiles[widest, :2]
        units = _resampled(data)
        noun = "stretches of time" if data.units.periods else f"{units.noun}s"
        summary = (
            f"Over {len(replicates):,} resamples of the {units.count:,} {noun}, "
            f"the least certain weight is that of {data.models[widest]!r}: {fitted[widest]:.2f}, "
            f"with a {100 * level:g}% interval of {low:.2f} to {high:.2f}."
        )
        return BootstrapResult(summary, len(replicates), level, models)


def _resampled(data: Dataset) -> Units:
    """In time, runs of about the cube root of the number of periods, as in a block bootstrap."""
    if not (periods := data.units.periods):
        return data.units
    count = max(2, round(periods.count ** (2 / 3)))
    return data.with_columns({"clusters": Labels(periods.stretches(count), range(count))}).units


def _batch_size(data: Dataset, recipe: Recipe) -> int:
    most = LARGEST_BATCH if recipe.method.refits_at_once(data) else 1
    return min(most, max(1, BATCH_CELLS // data.n_rows))
