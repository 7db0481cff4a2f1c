"""The log-score solver, judged by optimality conditions recomputed here in log space."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import logsumexp
from threadpoolctl import threadpool_info

from benchmarks.families import FAMILIES, distinct
from benchmarks.peers import slsqp
from stackledger.errors import InvalidInputError, NotCertifiedError
from stackledger.stacking import stack_log_scores
from stackledger.stacking.solvers import log_score
from tests.stacking.cases import dataset, diagnosed, fitted, random_scores


def assert_optimal(values, row_weights=None, prior=1.0):
    result = stack_log_scores(values, row_weights=row_weights, prior=prior)
    weights, used = result.weights, result.weights > 0
    mass = np.ones(len(values)) if row_weights is None else row_weights
    mixture = logsumexp(values[:, used] + np.log(weights[used]), axis=1)
    gradient = mass @ np.exp(values - mixture[:, None])
    if prior > 1:
        gradient += (prior - 1) / weights
    total = mass.sum() + (prior - 1) * len(weights)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    assert gradient.max() / total <= 1 + 1e-9
    assert gradient[used].min() / total >= 1 - 1e-8, "a weight that should be zero is not"
    assert result.gap == pytest.approx(total * np.log(gradient.max() / total), abs=1e-11 * total)
    assert result.objective == pytest.approx(mass @ mixture)
    return weights


@pytest.mark.parametrize("shape", [(1, 4), (3, 60), (40, 1), (300, 8), (400, 120), (30_000, 14)])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_and_shape(family, shape):
    assert_optimal(FAMILIES[family](np.random.default_rng(sum(shape)), *shape))


@pytest.mark.parametrize("seed", range(60))
def test_extreme_row_weights_and_priors(seed):
    generator = np.random.default_rng(seed)
    family = list(FAMILIES.values())[seed % len(FAMILIES)]
    values = family(generator, generator.integers(2, 40), generator.integers(2, 12))
    values = np.column_stack([values, values[:, 0]]) * generator.choice([1, 30])
    prior = 1 + 10 ** generator.uniform(-8, 5) if seed % 2 else 1
    assert_optimal(values, np.exp(5 * generator.normal(size=len(values))), prior)


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_a_general_optimiser(seed):
    values = random_scores(seed)
    assert stack_log_scores(values).weights == pytest.approx(slsqp(values), abs=5e-3)


@pytest.mark.parametrize("seed", range(5))
def test_shifts_and_orders_change_nothing(seed):
    generator, values = np.random.default_rng(seed), random_scores(seed)
    rows, columns = generator.permutation(len(values)), generator.permutation(values.shape[1])
    moved = (values + generator.uniform(-2000, 2000, (len(values), 1)))[rows][:, columns]
    assert assert_optimal(moved) == pytest.approx(assert_optimal(values)[columns], abs=1e-7)


def test_300_000_repeated_rows():
    values = np.log([[0.9, 0.1]] * 3 + [[0.1, 0.9]])
    for repeated in (np.tile(values, (75_000, 1)), np.repeat(values, 75_000, axis=0)):
        assert stack_log_scores(repeated).weights == pytest.approx([0.8125, 0.1875], abs=1e-8)


def test_a_model_that_alone_covers_one_unsampled_row():
    values = np.column_stack([random_scores(0, 40_000), np.full(40_000, -np.inf)])
    values[12_346] = [-np.inf] * 5 + [-900]
    assert assert_optimal(values)[-1] == pytest.approx(1 / 40_000)


def test_two_thousand_models():
    assert_optimal(distinct(np.random.default_rng(0), 50, 2000))


def test_a_prior_is_a_count_for_each_model():
    values = np.array([[0, -np.inf]] * 3 + [[-np.inf, 0]])
    assert stack_log_scores(values, prior=3).weights == pytest.approx([5 / 8, 3 / 8])


def test_a_weightless_row_may_be_impossible():
    values = [[0, -1], [-np.inf, -np.inf], [-1, 0]]
    assert stack_log_scores(values, row_weights=[1, 0, 1]).weights == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        ([[0, 0], [0, np.nan]], {}, "NaN or \\+inf in row 2"),
        ([[np.inf, 0]], {}, "NaN or \\+inf in row 1"),
        ([[0, 0], [-np.inf, -np.inf]], {}, "zero density to row 2"),
        ([[0, 0], [0]], {}, "equal length"),
        ([["a"]], {}, "numbers"),
        ([0, 1], {}, "shape"),
        (np.empty((0, 2)), {}, "at least one"),
        ([[0, 1]], {"row_weights": [-1]}, "nonnegative"),
        ([[0, 1]], {"row_weights": [0]}, "not all zero"),
        ([[0, 1]], {"row_weights": [1, 1]}, "1 finite"),
        ([[0, 1]], {"prior": 0.5}, "prior"),
    ],
)
def test_bad_input(values, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        stack_log_scores(values, **options)


@pytest.mark.parametrize("method", ["stacking", "equal", "best"])
def test_an_impossible_row_is_named(method):
    data = dataset([[0, -1], [-np.inf, -np.inf]], subjects=["s1", "s2"])
    with pytest.raises(InvalidInputError, match="'s2'"):
        fitted(data, method=method)


def test_an_unfinished_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(log_score, "MOST_ITERATIONS", 1)
    with pytest.raises(NotCertifiedError, match="duality gap"):
        stack_log_scores(random_scores(0))


def test_threads_get_identical_bits_and_leave_blas_as_it_was():
    values, before = random_scores(1, 60_000, 10), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(stack_log_scores, [values] * 8))
    assert len({result.weights.tobytes() for result in results}) == 1
    assert threadpool_info() == before


def test_a_diagnosed_fit_takes_about_one_copy_of_the_matrix():
    data = dataset(distinct(np.random.default_rng(0), 300_000, 50))
    tracemalloc.start()
    diagnosed(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.35 * data.values.nbytes
