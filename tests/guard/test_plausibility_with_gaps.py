"""Each model is judged on the rows that it forecast."""

import numpy as np
import pytest
from scipy.stats import norm

from stackledger.domain.guard.plausibility import likely_mistake
from tests.guard.wrong_test_sets import sample

SPREADS = np.array([0.5, 0.7, 1, 3])


def gappy(kind, seed, share):
    """The first model skips `share` of the rows, and the others a tenth."""
    generator = np.random.default_rng(seed)
    y, errors = 3 * generator.normal(size=300), generator.normal(size=(300, 4)) * SPREADS
    errors[generator.random((300, 4)) < [share, 0.1, 0.1, 0.1]] = np.nan
    return (
        sample(y[:, None] + errors, y) if kind == "y" else sample(norm.logpdf(errors, 0, SPREADS))
    )


@pytest.mark.parametrize("kind", ["y", "scores"])
@pytest.mark.parametrize("share", [0.3, 0.7, 0.9, 1.0])
def test_an_honest_set_passes_however_much_is_missing(kind, share):
    for seed in range(3):
        old, new = gappy(kind, seed, 0), gappy(kind, seed + 10, share)
        assert (likely_mistake(old, new), likely_mistake(new, old)) == (None, None)


@pytest.mark.parametrize("kind", ["y", "scores"])
def test_a_mistake_in_a_model_that_mostly_skips_is_found(kind):
    test = gappy(kind, 1, 0.8)
    test.values[:, 0] *= -1
    assert "for 'm0' look like" in likely_mistake(gappy(kind, 0, 0), test)


def test_a_shifted_score_is_found_beside_its_peers():
    test = gappy("scores", 1, 0.5)
    test.values[:, 0] += 1.8
    assert "for 'm0' look" in likely_mistake(gappy("scores", 0, 0), test)
