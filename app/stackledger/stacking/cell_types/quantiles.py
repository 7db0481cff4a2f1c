"""A model's quantiles of the outcome. Weights average each level, so quantiles never cross."""

from collections.abc import Callable, Sequence

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, as_floats
from stackledger.stacking.cell_types.predictions import Predictions


class Quantiles(Predictions):
    kind = working_scale = "quantiles"
    has_parts, reduced_scale, part_noun = True, "prediction", "level"

    def pool(self, lines: Floats, weights: Floats) -> Floats:
        # Rounding must not part two levels that are tied.
        return np.maximum.accumulate(weights @ lines, axis=0)

    def reduce(self, forecasts: Floats, y: Floats, parts: Sequence[str] = ()) -> Floats:
        """The median, between its neighbours if need be, or else the level nearest to it."""
        place = float(np.interp(0.5, levels_of(parts), np.arange(len(parts))))
        below, share = forecasts[..., int(place)], place % 1
        return below + share * (forecasts[..., int(place) + 1] - below) if share else below

    def check(
        self,
        values: Floats,
        models: Sequence[str],
        locate: Callable[[int], str],
        parts: Sequence[str] = (),
    ) -> None:
        self.require_shape(values, parts)
        super().check(values, models, locate, parts)
        for level in range(1, len(parts)):
            if (crosses := values[..., level] < values[..., level - 1]).any():
                fault = (
                    f"is below its quantile at level {parts[level - 1]}. Quantiles may tie, but "
                    "not cross: sort each cell."
                )
                raise self.refusal(crosses, models, locate, parts[level], fault)

    def require_shape(self, values: Floats, parts: Sequence[str]) -> None:
        if values.shape[2:] != levels_of(parts).shape:
            raise InvalidInputError(
                f"A cell of scale=quantiles has one number for each of the {len(parts)} `levels`."
            )


def levels_of(parts: Sequence[str]) -> Floats:
    levels = as_floats(parts, "`levels`")
    if not len(levels) or not (np.diff(levels, prepend=0.0, append=1.0) > 0).all():
        raise InvalidInputError("Give `levels` in ascending order, once each, between 0 and 1.")
    return levels


QUANTILES = Quantiles("quantiles", "quantile", "A quantile is finite, and within 1e100.")
