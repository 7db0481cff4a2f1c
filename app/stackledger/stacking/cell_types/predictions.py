"""A model's point prediction of the outcome. Weights average the predictions."""

from typing import TYPE_CHECKING

from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import CellType

if TYPE_CHECKING:
    from stackledger.stacking.dataset import Dataset

OUTCOME = "\0y"  # In a signature. No model can have this name.


class Predictions(CellType):
    kind, working_scale, is_log, needs_outcomes = "predictions", "prediction", False, True

    def pool(self, lines: Floats, weights: Floats) -> Floats:
        return weights @ lines

    def reference(self, data: "Dataset") -> Floats:
        return data.outcomes

    def signature(self, data: "Dataset") -> dict[str, Floats]:
        return super().signature(data) | {OUTCOME: data.outcomes}


PREDICTION = Predictions(
    "prediction", "point prediction", "A prediction is finite, and within 1e100."
)
