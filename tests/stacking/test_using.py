import numpy as np
import pytest
from scipy import stats

from stackledger.errors import InvalidInputError
from stackledger.stacking import (
    Stack,
    blend_draws,
    draw_quantiles,
    mix_log_densities,
    mixture_moments,
    mixture_quantiles,
    predict,
)
from stackledger.stacking.combiners.linear import GroupedStack

STACK = Stack({"A": 0.25, "B": 0.75, "C": 0.0})
GROUPED = GroupedStack({"A": 0.5, "B": 0.5}, by="site", group_weights={"x": {"A": 1.0, "B": 0.0}})
AB = ["A", "B"]


def test_columns_match_by_name():
    assert predict(
        Stack({"A": 2, "B": -1}, 10), ["B", "z", "A"], [[1, np.nan, 4]]
    ) == pytest.approx([17])
    mixed = mix_log_densities(STACK, ["B", "A"], [[-np.inf, -3000], [-np.inf, -np.inf]])
    assert mixed == pytest.approx([-3000 + np.log(0.25), -np.inf])


def test_each_row_takes_the_weights_of_its_group():
    mixed = mix_log_densities(GROUPED, AB, np.log([[0.8, np.nan], [0.8, 0.2]]), ["x", "new"])
    assert np.exp(mixed) == pytest.approx([0.8, 0.5])
    moments = mixture_moments(GROUPED, AB, [[1, 3]] * 2, [[1, 1]] * 2, ["new", "x"])
    assert moments.mean == pytest.approx([2, 1])
    assert blend_draws(GROUPED, {"A": [[1.0]]}, 3, 0, "x").counts == {"A": 3, "B": 0}


def test_variance_within_and_between():
    moments = mixture_moments(STACK, AB, [[1e9, 1e9 + 4]], [[1, 5]])
    assert np.ravel(moments).tolist() == [1e9 + 3, 7, 4, 3]


def test_quantiles_invert_the_mixture():
    generator = np.random.default_rng(0)
    means = generator.normal(0, 10, (300, 2))
    deviations = np.exp(generator.normal(0, 2, (300, 2)))
    levels = [1e-12, 0.025, 0.25, 0.5, 0.9, 1 - 1e-9]
    quantiles = mixture_quantiles(STACK, AB, means, deviations**2, levels)
    for level, column in zip(levels, quantiles.T, strict=True):
        tail, wanted = (stats.norm.cdf, level) if level < 0.6 else (stats.norm.sf, 1 - level)
        reached = tail(column[:, None], means, deviations) @ [0.25, 0.75]
        assert reached == pytest.approx(wanted, rel=1e-8, abs=0)


def test_zero_variance_is_a_point_mass():
    quantiles = mixture_quantiles(STACK, AB, [[1, 5], [2, 2]], np.zeros((2, 2)), [0.2, 0.3, 0.9])
    assert quantiles == pytest.approx(np.array([[1, 5, 5], [2, 2, 2]]))


def test_quantiles_of_draws_weight_each_model_whatever_its_count():
    generator = np.random.default_rng(0)
    draws = {"A": generator.normal(size=(40, 3)), "B": generator.normal(2, 1, (10, 3))}
    pooled = np.vstack([draws["A"], np.repeat(draws["B"], 12, axis=0)])
    levels = [0.03, 0.25, 0.5, 0.99]
    wanted = np.quantile(pooled, levels, axis=0, method="inverted_cdf").T
    assert draw_quantiles(STACK, draws, levels) == pytest.approx(wanted)


@pytest.mark.parametrize("count", [1, 7, 40, 1001])
def test_blends_are_exact_seeded_and_whole(count):
    draws = {"A": np.arange(90.0).reshape(30, 3), "B": -np.arange(90.0).reshape(30, 3) - 1}
    blend = blend_draws(STACK, draws, count, seed=4)
    assert len(blend.draws) == sum(blend.counts.values()) == count
    assert abs(blend.counts["A"] - count / 4) < 1
    for line, source in zip(blend.draws.tolist(), blend.sources, strict=True):
        assert line in draws[source].tolist()
    assert len(np.unique(blend.draws, axis=0)) == min(count, 60)
    assert np.array_equal(blend.draws, blend_draws(STACK, draws, count, seed=4).draws)


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda: predict(STACK, AB, [[1, 1], [1, np.nan]]), "'B' has weight.*row 2"),
        (lambda: predict(STACK, ["A"], [[1]]), "no values for 'B'"),
        (lambda: predict(STACK, ["A", "A"], [[1, 1]]), "named twice"),
        (lambda: predict(STACK, AB, [[1]]), "each of the 2 models"),
        (lambda: mix_log_densities(STACK, AB, [[np.inf, 0]]), "below \\+inf"),
        (lambda: mix_log_densities(STACK, AB, [[0, 0]], ["x"]), "no weights per group"),
        (lambda: mix_log_densities(GROUPED, AB, [[0, 0]], []), "each of the 1 rows"),
        (lambda: mixture_moments(Stack({"A": 2, "B": -1}), AB, [[0, 0]], [[1, 1]]), "sum to 1"),
        (lambda: mixture_moments(STACK, AB, [[0, 0]], [[1, -1]]), "nonnegative variance"),
        (lambda: mixture_quantiles(STACK, AB, [[0, 0]], [[1, 1]], [1]), "between 0 and 1"),
        (lambda: blend_draws(STACK, {"A": [[1]], "B": [[1, 2]]}, 5, 0), "same points"),
        (lambda: blend_draws(STACK, {"A": [[1]], "B": [[np.nan]]}, 5, 0), "finite draws"),
        (lambda: blend_draws(STACK, {"A": [[1]], "B": [[1]]}, 0, 0), "`count`"),
    ],
)
def test_bad_input(use, cause):
    with pytest.raises(InvalidInputError, match=cause):
        use()
