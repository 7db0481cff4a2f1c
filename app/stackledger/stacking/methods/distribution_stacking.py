"""The weighted mean of quantiles, and the mixture of normal distributions or of draws."""

from stackledger.stacking.methods.stacking import Stacking
from stackledger.stacking.scoring_rules.rule import Terms


class StackedDistributions(Stacking):
    kinds = ("quantiles", "normal", "draws")

    @property
    def terms(self) -> Terms:
        return Terms()
