"""What a series learns from: rows of one round, with the outcomes that have come for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stackledger.stacking.arrays import Floats, Mask, median_of_present
from stackledger.stacking.scoring_rules.absences import RULED_OUT
from stackledger.stacking.scoring_rules.rule import ScoringRule


def present(values: Floats) -> Mask:
    """Rows x models."""
    return np.asarray(~np.isnan(values.reshape(*values.shape[:2], -1)[:, :, 0]))


def pool(values: Floats, weights: Floats) -> Floats:
    """A forecast for each line of `weights`, renormalised over the models that each row has."""
    here = present(values)
    cells = np.where(here[..., None], values.reshape(*here.shape, -1), 0.0)
    pooled = np.matmul(weights, cells) / (here @ weights.T)[..., None]
    return np.asarray(pooled.swapaxes(0, 1).reshape(len(weights), len(values), *values.shape[2:]))


def losses_of(rule: ScoringRule, y: Floats, forecasts: Floats) -> Floats:
    """Forecasters x rows. A probability of zero costs much, but not a model's whole future."""
    with np.errstate(all="ignore"):
        losses = rule.loss(y, forecasts)
    return np.where(np.isinf(losses), losses.max(where=losses < np.inf, initial=RULED_OUT), losses)


@dataclass(frozen=True, eq=False)
class Lesson:
    rule: ScoringRule
    models: tuple[str, ...]
    values: Floats
    y: Floats
    issued: Floats
    """The round's weights, and below them those of any advisers from which they were mixed."""
    number: int
    """The round's place in its series."""
    share: float
    """Of the round's rows."""

    @cached_property
    def here(self) -> Mask:
        """Models x rows, as all that follows."""
        return present(self.values).T

    @cached_property
    def losses(self) -> Floats:
        return np.where(self.here, losses_of(self.rule, self.y, self.values.swapaxes(0, 1)), np.nan)

    @cached_property
    def usual(self) -> Floats:
        """The loss of each row's median model."""
        return median_of_present(self.losses, axis=0)

    @cached_property
    def excess(self) -> Floats:
        """Each model's mean loss above the usual one. A missing forecast is no gain and no loss."""
        return np.asarray(np.where(self.here, self.losses - self.usual, 0.0).mean(axis=1))

    @cached_property
    def pool_losses(self) -> Floats:
        """The mean loss of each line of `issued`."""
        losses = losses_of(self.rule, self.y, pool(self.values, self.issued))
        return np.asarray(losses.mean(axis=1))

    def around(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """A pool's loss by row; each model's step away from it; and the loss's slope along that."""
        centre = pool(self.values, weights[None])[0]
        steps = (self.values.swapaxes(0, 1) - centre).reshape(*self.here.shape, -1)
        steps[~self.here] = 0.0
        slope = self.rule.slope(self.y, centre).reshape(len(self.y), -1)
        return losses_of(self.rule, self.y, centre), steps, np.einsum("mik,ik->mi", steps, slope)

    def regrets(self) -> Floats:
        """What each model would have saved, to first order."""
        return np.asarray(-self.share * self.around(self.issued[0])[2].mean(axis=1))

    def quadratic(self) -> tuple[Floats, Floats, Floats]:
        """`g` and `H` such that the mean loss of weights w is about a constant + g'w + w'Hw; and
        by row, what one model's own errors add to the loss of the models' mean.

        Each row's curvature is that which gives its models their true losses on average. So this
        is exact for squared error and the Brier score, and needs no second derivative.
        """
        loss, steps, slopes = self.around(np.ones(len(self.models)))
        excess = np.where(self.here, self.losses - loss - slopes, 0.0).clip(0).sum(axis=0)
        spread = np.einsum("mik,mik->i", steps, steps)
        steps *= np.sqrt(excess / np.where(spread > 0, spread, np.inf))[:, None]
        lines = steps.reshape(len(steps), -1)
        return slopes.mean(axis=1), lines @ lines.T / len(self.y), excess / self.here.sum(axis=0)
