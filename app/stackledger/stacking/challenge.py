"""A yes-or-no answer on a sealed test set, which stays valid however the questions adapt to it."""

import math

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.paired import row_differences, spread_of_total
from stackledger.stacking.periods import Spread
from stackledger.stacking.scoring_rules.rule import ScoringRule

CHANCE_OF_A_FALSE_WIN = 0.05


def level_of(budget: int, wins: int) -> float:
    """The chance of a false win, shared out over every question that the budget could lead to.

    A user learns nothing but the answers, so each history of answers leads to one question. There
    are as many histories that leave room for a question as ways to place 1 to `wins` wins.
    """
    return CHANCE_OF_A_FALSE_WIN / sum(math.comb(budget, won) for won in range(1, wins + 1))


def chance_of_gain(test: Dataset, rule: ScoringRule, challenger: Floats, defender: Floats) -> float:
    """The p value of a one-sided paired t test of two stacks' combined columns."""
    ours, theirs = (rule.sign * rule.row_scores(test, c) for c in (challenger, defender))
    # That the defender rules an outcome out is one row's word, and no evidence beyond chance.
    ours, theirs = np.where(np.isfinite(theirs), [ours, theirs], 0.0)
    by_row, units = row_differences(ours, theirs), test.units
    if units.most_folds < 2 or not np.isfinite(by_row).all() or by_row.sum() <= 0:
        return 1.0
    by_row /= np.abs(by_row).max()
    spread = spread_of_total(by_row, units)
    return max(_chance(way.sums(by_row), spread) for way in units.ways)


def _chance(gains: Floats, spread: Spread) -> float:
    # So few gains could all fall on one side by chance, however closely they agree.
    least = 0.5 ** int(np.count_nonzero(gains))
    if not (deviation := gains.std(ddof=1)) or not spread.error:
        return least
    t, skew = gains.sum() / spread.error, float((((gains - gains.mean()) / deviation) ** 3).mean())
    # Small gains with a rare large loss make t too bold. Edgeworth's first term gives the x for
    # which t = x + bend * (2 x^2 + 1), and x has the distribution that t should have.
    bend = max(-skew, 0.0) / (6 * math.sqrt(len(gains)))
    x = 2 * (t - bend) / (1 + math.sqrt(max(1 + 8 * bend * (t - bend), 0.0)))
    return max(float(scipy.special.stdtr(spread.freedom, -x)), least)
