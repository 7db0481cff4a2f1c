"""Weights that are learnt round by round. See docs/series.md.

Cells are rows x models, or rows x models x parts, and a missing forecast is all NaN.
"""

from stackledger.stacking.series.adaptive import Adaptive
from stackledger.stacking.series.learner import Learner
from stackledger.stacking.series.online import BOA, MLpol
from stackledger.stacking.series.recency import Stacking


class Mean(Learner):
    name = "mean"


class Median(Learner):
    name, kinds = "median", ("predictions", "quantiles")


LEARNERS: tuple[type[Learner], ...] = (Adaptive, MLpol, BOA, Stacking, Mean, Median)
"""The first is the default."""
