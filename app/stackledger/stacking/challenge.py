"""A yes-or-no answer on a sealed test set, which stays valid however the questions adapt to it."""

import math

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.paired import unit_differences
from stackledger.stacking.scoring_rules.rule import ScoringRule

CHANCE_OF_A_FALSE_WIN = 0.05


def level_of(budget: int, wins: int) -> float:
    """The chance of a false win, shared out over every question that the budget could lead to.

    A user learns nothing but the answers, so each history of answers leads to one question. There
    are as many histories that leave room for a question as ways to place 1 to `wins` wins.
    """
    return CHANCE_OF_A_FALSE_WIN / sum(math.comb(budget, won) for won in range(1, wins + 1))


def chance_of_gain(test: Dataset, rule: ScoringRule, challenger: Floats, defender: Floats) -> float:
    """The p value of a one-sided paired t test, by unit, of two stacks' combined columns."""
    ours, theirs = (rule.sign * rule.row_scores(test, c) for c in (challenger, defender))
    # That the defender rules an outcome out is one row's word, and no evidence beyond chance.
    ours, theirs = np.where(np.isfinite(theirs), [ours, theirs], 0.0)
    gains = unit_differences(ours, theirs, test.units)
    n = len(gains)
    if n < 2 or not np.isfinite(gains).all() or gains.mean() <= 0:
        return 1.0
    # So few units could all fall on one side by chance, however closely they agree.
    least = 0.5 ** int(np.count_nonzero(gains))
    gains = gains / np.abs(gains).max()
    if not (spread := gains.std(ddof=1)):
        return least
    t = math.sqrt(n) * gains.mean() / spread
    # Small gains with a rare large loss make t too bold. Edgeworth's first term gives the x for
    # which t = x + bend * (2 x^2 + 1), and x has the distribution that t should have.
    bend = max(-float((((gains - gains.mean()) / spread) ** 3).mean()), 0.0) / (6 * math.sqrt(n))
    x = 2 * (t - bend) / (1 + math.sqrt(max(1 + 8 * bend * (t - bend), 0.0)))
    return max(float(scipy.special.stdtr(n - 1, -x)), least)
