"""What a cell can hold, by the `scale` that an upload declares."""

from typing import TYPE_CHECKING, Literal

from stackledger.stacking.cell_types.draws import DRAWS
from stackledger.stacking.cell_types.normal import NORMAL
from stackledger.stacking.cell_types.predictions import PREDICTION
from stackledger.stacking.cell_types.probabilities import PROBABILITIES
from stackledger.stacking.cell_types.quantiles import QUANTILES
from stackledger.stacking.cell_types.scores import DENSITY, LOG_DENSITY, MINUS_LOG, MINUS_TWO_LOG

CELL_TYPES = {
    each.scale: each
    for each in (
        LOG_DENSITY,
        DENSITY,
        MINUS_LOG,
        MINUS_TWO_LOG,
        PREDICTION,
        PROBABILITIES,
        QUANTILES,
        NORMAL,
        DRAWS,
    )
}

if TYPE_CHECKING:
    Scale = str
else:
    Scale = Literal[tuple(CELL_TYPES)]
