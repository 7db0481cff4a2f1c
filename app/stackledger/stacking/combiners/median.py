"""The median of the models' predictions, or of their quantiles at each level."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.stacking.arrays import Floats, median_of_present
from stackledger.stacking.combiners.recorded import RecordedCombiner, columns_of
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.parallel import parallel_map, row_blocks


@dataclass(frozen=True, kw_only=True)
class Median(RecordedCombiner):
    tag: ClassVar[str] = "median"
    models: list[str]
    why_no_weights: str = "The forecast is the median of the models', which is no weighted sum."

    @property
    def needed_models(self) -> tuple[str, ...]:
        return tuple(self.models)

    @property
    def takes_missing(self) -> bool:
        return True

    def combine(self, data: Dataset) -> Floats:
        self.require_parts(data)
        data.require_forecasts(self.models)
        columns = columns_of(self.models, data.models, "that the fit uses")

        def medians(rows: slice) -> Floats:
            return median_of_present(data.values[rows][:, columns], axis=1).T

        blocks = row_blocks(data.n_rows, len(columns) * max(1, len(data.parts)))
        return np.concatenate(parallel_map(medians, blocks), axis=-1).T
