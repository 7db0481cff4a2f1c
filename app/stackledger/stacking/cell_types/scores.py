"""The density that a model gave the outcome. Weights mix the models' distributions."""

import math
import sys

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import CellType
from stackledger.stacking.solvers.densities import LOG_FLOOR


class Scores(CellType):
    kind, working_scale, is_log, needs_outcomes = "scores", "log_density", True, False

    def pool(self, lines: Floats, weights: Floats) -> Floats:
        lines += np.log(weights)[:, None]
        top = lines.max(axis=0)
        with np.errstate(over="ignore"):
            lines -= np.where(top > -np.inf, top, 0.0)
        np.exp(lines.clip(LOG_FLOOR, 0.0, out=lines), out=lines)
        return np.asarray(top + np.log(lines.sum(axis=0)))

    def reference(self, values: Floats, y: Floats) -> Floats:
        top = np.fmax.reduce(values, axis=1)
        return np.where(top > -np.inf, top, 0.0)


LOG_DENSITY = Scores(
    "log_density", "log density", "A log density is -inf, or within 1e100.", impossible=-math.inf
)
DENSITY = Scores(
    "density",
    "density or probability",
    "A density is finite and not negative. If these are logs, declare scale=log_density.",
    bounds=(0.0, sys.float_info.max),
    impossible=0.0,
    to_working=np.errstate(divide="ignore")(lambda values: np.log(values)),
    from_working=np.exp,
)
MINUS_LOG = Scores(
    "minus_log",
    "\N{MINUS SIGN}log density",
    "Minus a log density is +inf, or within 1e100.",
    impossible=math.inf,
    to_working=np.negative,
    from_working=np.negative,
)
MINUS_TWO_LOG = Scores(
    "minus_two_log",
    "\N{MINUS SIGN}2 log-likelihood",
    "-2 log density is +inf, or within 1e100.",
    impossible=math.inf,
    to_working=lambda values: values * -0.5,
    from_working=lambda values: values * -2.0,
)
