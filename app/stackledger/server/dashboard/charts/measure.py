"""What a fit is scored by, in the words that axes use."""

from dataclasses import dataclass

from stackledger.domain.fits.applying import recipe_of
from stackledger.schemas.fits import FitSummary
from stackledger.server.dashboard.formats import Numeric, as_float


@dataclass(frozen=True)
class Measure:
    name: str
    better: str

    @classmethod
    def of(cls, fit: FitSummary) -> "Measure":
        rule = recipe_of(fit).rule
        return cls(rule.label, rule.better)

    def difference(self, first: str, second: str) -> str:
        side = "above" if self.better == "higher" else "below"
        return f"{first.capitalize()} minus {second}, in {self.name} ({side} 0 favours the {first})"

    def rank(self, score: Numeric) -> tuple[bool, float]:
        """A sort key: the best first, the undefined last."""
        value = as_float(score)
        return value is None, (value or 0.0) * (-1 if self.better == "higher" else 1)
