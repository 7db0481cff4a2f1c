"""A model's probability for each class. Weights mix the models' distributions."""

from collections.abc import Callable, Sequence

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import CellType

# Printing three decimals moves each probability by up to half a thousandth.
ROUNDING_PER_CLASS, MOST_ROUNDING = 5.01e-4, 0.05
SUMS_TO_ONE = 1e-12


class Probabilities(CellType):
    kind, working_scale, is_log, needs_outcomes = "probabilities", "probabilities", False, True
    has_parts, reduced_scale, part_noun = True, "density", "class"
    reduces_by_outcome = True

    def pool(self, lines: Floats, weights: Floats) -> Floats:
        # Weights that sum to 1 only within rounding must not lift a certainty above it.
        return np.minimum(weights @ lines, 1.0)

    def reference(self, values: Floats, y: Floats) -> Floats:
        return np.zeros(len(values))

    def reduce(self, forecasts: Floats, y: Floats, parts: Sequence[str] = ()) -> Floats:
        """The probability of the observed class."""
        # A pass over all the cells, in their order, is quicker than picking them out.
        return np.asarray(np.einsum("...ik,ik->...i", forecasts, indicators(y, forecasts)))

    def check(
        self,
        values: Floats,
        models: Sequence[str],
        locate: Callable[[int], str],
        parts: Sequence[str] = (),
    ) -> None:
        if values.ndim != 3 or values.shape[2] < 2:
            raise InvalidInputError(
                "A cell of scale=probabilities has one number for each of two or more classes. "
                "For the observed class's probability alone, declare scale=density."
            )
        super().check(values, models, locate, parts)
        sums = values.sum(axis=2)
        wrong = np.abs(sums - 1) > min(ROUNDING_PER_CLASS * values.shape[2], MOST_ROUNDING)
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), len(models))
            raise InvalidInputError(
                f"{locate(row)}, column {models[column]!r} sums to {sums[row, column]:.6g} over "
                "the classes, not to 1. Give every class's probability, to three decimals or more.",
                row=row + 1,
                column=models[column],
            )


def indicators(y: Floats, forecast: Floats) -> Floats:
    """Rows x classes: 1 for the observed class."""
    return np.asarray(np.arange(forecast.shape[-1])[:, None] == y, dtype=np.float64).T


def _renormalised(values: Floats) -> Floats:
    sums = values.sum(axis=-1, keepdims=True)
    is_off = (sums > 1 + SUMS_TO_ONE).any() or (sums < 1 - SUMS_TO_ONE).any()
    return values / sums if is_off else values


PROBABILITIES = Probabilities(
    "probabilities",
    "class probability",
    "A probability is from 0 to 1.",
    bounds=(0.0, 1.0),
    to_working=_renormalised,
)
