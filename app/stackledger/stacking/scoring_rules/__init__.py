"""How forecasts are scored, by the `loss` that a fit names. The first of a kind is its default."""

from stackledger.stacking.scoring_rules import (
    classes,
    deviance,
    huber,
    interval_score,
    log_score,
    mixtures,
    pinball,
    squared,
)
from stackledger.stacking.scoring_rules.rule import ScoringRule

SCORING_RULES: tuple[type[ScoringRule], ...] = (
    log_score.LogScore,
    squared.Squared,
    pinball.Absolute,
    pinball.Pinball,
    deviance.Poisson,
    deviance.Gamma,
    huber.Huber,
    classes.LogLoss,
    classes.Brier,
    interval_score.IntervalScore,
    mixtures.NormalLogLoss,
    mixtures.NormalCrps,
    mixtures.DrawsCrps,
)
