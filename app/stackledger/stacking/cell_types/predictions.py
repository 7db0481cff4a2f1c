"""A model's point prediction of the outcome. Weights average the predictions."""

from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import CellType

OUTCOME = "\0y"  # In a signature. No model can have this name.


class Predictions(CellType):
    kind, working_scale, is_log, needs_outcomes = "predictions", "prediction", False, True

    def pool(self, lines: Floats, weights: Floats) -> Floats:
        return weights @ lines

    def reference(self, values: Floats, y: Floats) -> Floats:
        return y

    def signature(self, columns: dict[str, Floats], y: Floats) -> dict[str, Floats]:
        return columns | {OUTCOME: y}


PREDICTION = Predictions(
    "prediction", "point prediction", "A prediction is finite, and within 1e100."
)
