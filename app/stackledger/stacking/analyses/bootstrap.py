"""Would other units give other weights? Refit on units drawn with replacement."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.analyses.analysis import Analysis, AnalysisOptions, resolve_level
from stackledger.stacking.analyses.cost import fit_seconds
from stackledger.stacking.arrays import Floats
from stackledger.stacking.fitting import solve
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.options import Options, Request
from stackledger.stacking.parallel import parallel_map
from stackledger.stacking.resampling import stream
from stackledger.stacking.solvers.batched import Reweightings

PROBABILITIES = (0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975)
BATCH_CELLS = 2**18
LARGEST_BATCH = 250
MOST_KEPT_WEIGHTS = 5_000_000


class Bootstrap(Analysis):
    """A task is a batch of replicates, with a random stream of its own."""

    kind = "bootstrap"

    @classmethod
    def resolve(
        cls, request: Request, settings: AnalysisOptions, options: Options, n_rows: int
    ) -> AnalysisOptions:
        return replace(
            super().resolve(request, settings, options, n_rows),
            replicates=request.whole_number("replicates", 1000, 1, 100_000),
            level=resolve_level(request),
        )

    @property
    def _shares_densities(self) -> bool:
        return self.options.prior == 1

    @property
    def _is_batched(self) -> bool:
        return self._shares_densities and Reweightings.is_batched(*self.data.values.T.shape)

    @property
    def _batch(self) -> int:
        return (
            min(LARGEST_BATCH, max(1, BATCH_CELLS // self.data.n_rows)) if self._is_batched else 1
        )

    def workload(self) -> tuple[int, float]:
        assert self.settings.replicates is not None
        if self.settings.replicates > (most := MOST_KEPT_WEIGHTS // len(self.data.models)):
            raise InvalidInputError(f"With this many models, ask for at most {most:,} replicates.")
        seconds = fit_seconds(self.data, self.options.pooled()) / (6 if self._is_batched else 1)
        return -(-self.settings.replicates // self._batch), self._batch * seconds

    def run(self, tasks: range) -> list[Any]:
        refit = self._refitter()
        # Small refits are mostly Python, which threads only slow; large ones use threads inside.
        if self._is_batched:
            batches = parallel_map(lambda task: refit(self._multiplicities(task)), tasks)
        else:
            batches = [refit(self._multiplicities(task)) for task in tasks]
        return list(np.concatenate(batches).tolist())

    def _multiplicities(self, task: int) -> Floats:
        """How often each row is drawn, in each replicate of a batch."""
        assert self.settings.replicates is not None
        units = self.data.units
        size = min(self._batch, self.settings.replicates - task * self._batch)
        drawn = stream(self.settings.seed, task).integers(units.count, size=(size, units.count))
        counts = np.empty(drawn.shape)
        for line, replicate in zip(counts, drawn, strict=True):
            line[:] = np.bincount(replicate, minlength=units.count)
        return counts if units.are_rows else counts[:, units.of_row]

    def _refitter(self) -> Callable[[Floats], Floats]:
        data, options = self.data, self.options.pooled()
        if not self._shares_densities:
            return lambda lines: np.array(
                [solve(data.reweighted(line), options).weights for line in lines]
            )
        optimum = solve(data, options).optimum
        assert optimum is not None
        problem = Reweightings(optimum.densities.relative, optimum.point.weights)
        copies = identical_columns(data.values, data.row_weights)
        return lambda lines: share_equally(
            problem.solve(lines if data.row_weights is None else lines * data.row_weights), copies
        )

    def summarise(self, records: list[Any]) -> dict[str, Any]:
        assert self.settings.level is not None
        data, level, replicates = self.data, self.settings.level, np.array(records)
        probabilities = [(1 - level) / 2, (1 + level) / 2, *PROBABILITIES]
        quantiles = np.quantile(replicates, probabilities, axis=0).T
        fitted = solve(data, self.options.pooled()).weights
        models = {
            model: {
                "weight": float(weight),
                "mean": float(draws.mean()),
                "standard_deviation": float(draws.std(ddof=1)) if len(draws) > 1 else None,
                "interval": cuts[:2].tolist(),
                "quantiles": dict(zip(map(str, PROBABILITIES), cuts[2:].tolist(), strict=True)),
                "inclusion": float((draws != 0).mean()),
            }
            for model, weight, draws, cuts in zip(
                data.models, fitted, replicates.T, quantiles, strict=True
            )
        }
        widest = int((quantiles[:, 1] - quantiles[:, 0]).argmax())
        low, high = quantiles[widest, :2]
        return {
            "summary": (
                f"Over {len(replicates):,} resamples of the {data.units.count:,} "
                f"{data.units.noun}s, the least certain weight is that of {data.models[widest]!r}: "
                f"{fitted[widest]:.2f}, with a {100 * level:g}% interval of "
                f"{low:.2f} to {high:.2f}."
            ),
            "replicates": len(replicates),
            "level": level,
            "models": models,
        }
