"""The linear pool of class probabilities."""

from typing import ClassVar

from pydantic import Field

from stackledger.stacking.methods.stacking import Stacking
from stackledger.stacking.scoring_rules.rule import ScoringRule, Terms


class StackedProbabilities(Stacking):
    kinds: ClassVar[tuple[str, ...]] = ("probabilities",)

    prior: float = Field(
        default=1.0, ge=1, le=1e15, description="Dirichlet alpha. Above 1 shrinks toward equality."
    )

    @property
    def terms(self) -> Terms:
        return Terms(prior=self.prior)

    def idle_options(self, rule: ScoringRule) -> set[str]:
        return super().idle_options(rule) | (set() if rule.name == "log" else {"prior"})
