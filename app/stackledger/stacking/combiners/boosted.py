"""Gradient-boosted trees on all the cells, which correct another combiner's forecast."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.blend import load_member
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.parallel import parallel_map, row_blocks
from stackledger.stacking.solvers.softmax import softmax

if TYPE_CHECKING:
    from xgboost import Booster

LARGEST_FEATURE = 1e30


@dataclass(frozen=True, kw_only=True)
class Boosted(RecordedCombiner):
    """`trees` is XGBoost's JSON, as text. They add to the predictions of `start`, or to the logs
    of its probabilities. XGBoost has seven digits, so they see (value - centre) / spread."""

    tag: ClassVar[str] = "boosted"
    start: dict[str, Any]
    inputs: list[str]
    centre: float = 0.0
    spread: float = 1.0
    rounds: int = 0
    trees: str = ""
    why_no_weights: str = "Boosted trees are no weighted sum. See the models' contributions."

    @property
    def needed_models(self) -> tuple[str, ...]:
        return tuple(self.inputs)

    @cached_property
    def _booster(self) -> "Booster":
        from xgboost import Booster

        return Booster({"nthread": 1}, model_file=bytearray(self.trees, "utf-8"))

    def features(self, data: Dataset, rows: slice) -> Any:
        lines = (self.lines(data, self.inputs, rows) - self.centre) / self.spread
        lines = lines.clip(-LARGEST_FEATURE, LARGEST_FEATURE, out=lines)
        return np.ascontiguousarray(lines.reshape(-1, lines.shape[-1]).T, dtype=np.float32)

    def margins(self, data: Dataset) -> Floats:
        """What the trees add to: rows, or rows x the combiner's classes."""
        forecast = load_member(self.start).combine(data)
        if self.parts:
            return np.log(forecast[:, self.part_positions(data)])
        return (forecast - self.centre) / self.spread

    def combine(self, data: Dataset) -> Floats:
        margins, booster = self.margins(data), self._booster

        def corrections(rows: slice) -> Any:
            zeros = np.zeros(margins[rows].shape, dtype=np.float32)
            features = self.features(data, rows)
            return booster.inplace_predict(features, predict_type="margin", base_margin=zeros)

        blocks = row_blocks(data.n_rows, data.values[0].size)
        margins += np.concatenate(parallel_map(corrections, blocks))
        if self.parts:
            return softmax(margins.T)[np.argsort(self.part_positions(data))].T
        return self.centre + self.spread * margins
