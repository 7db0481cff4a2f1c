import numpy as np
import pytest
from scipy import stats

from stackledger.errors import InvalidInputError
from stackledger.stacking import Stack, evaluate, resolve_options
from stackledger.stacking.combiners.linear import GroupedStack
from stackledger.stacking.scoring_rules.log_score import LogScore
from tests.stacking.cases import (
    comparison,
    dataset,
    evaluated,
    labels,
    predictions,
    probabilities,
    random_scores,
)

HALVES = Stack({"A": 0.5, "B": 0.5, "C": 0.0})


def judged(test, stack=HALVES, options=None, best="A"):
    fit_models = tuple(stack.weights)
    return evaluate(
        test, stack, options.rule if options else LogScore(), fit_models=fit_models, best_model=best
    )


def test_columns_match_by_name_and_missing_rivals_are_left_out():
    evaluation = judged(probabilities(extra=[1, 1], B=[0.2, 0.4], A=[0.6, 0.2]), best="C")
    assert evaluation.score == pytest.approx(np.log(0.4 * 0.3))
    assert [each.against for each in evaluation.comparisons] == ["A", "B"]
    assert "lacks" in evaluation.verdict
    with pytest.raises(InvalidInputError, match="no values for 'B'"):
        judged(probabilities(A=[0.5]))


def test_a_model_named_best_is_told_apart():
    data = probabilities(best=[0.1, 0.3], other=[0.5, 0.2])
    listed = [(each.against, each.kind) for each in evaluated(data, data).comparisons]
    assert listed == [("best", "model"), ("other", "model"), ("equal", "equal"), ("best", "best")]


def test_what_is_undefined_is_none():
    one_row = comparison(judged(probabilities(A=[0.2], B=[0.6])), "A")
    assert (one_row.difference, one_row.standard_error) == (pytest.approx(np.log(2)), None)
    beaten = comparison(judged(probabilities(A=[0, 0.5], B=[0.5, 0.5])), "A")
    assert (beaten.difference, beaten.interval) == (np.inf, None)
    ruled_out = judged(probabilities(A=[0, 0.5], B=[0, 0.5], C=[1, 1]))
    assert (ruled_out.score, ruled_out.impossible_rows) == (-np.inf, 1)
    assert comparison(ruled_out, "A").difference is None
    assert comparison(ruled_out, "C").difference == -np.inf
    assert "rules out 1 of the 2" in ruled_out.verdict


def test_a_tiny_weight_still_covers_its_row():
    test = dataset([[-5000, 0]], ["A", "B"])
    assert judged(test, Stack({"A": 1.0, "B": 1e-200})).score == pytest.approx(np.log(1e-200))


def test_the_interval_is_a_paired_t_interval_over_subjects():
    values = random_scores(0, 40, 2)
    test = dataset(values, ["A", "B"], clusters=labels(np.arange(40) % 8))
    evaluation = judged(test, Stack({"A": 1.0, "B": 0.0}))
    totals = values.reshape(5, 8, 2).sum(axis=0)
    wanted = 8 * np.array(stats.ttest_rel(*totals.T).confidence_interval())
    assert evaluation.n_units == 8
    assert comparison(evaluation, "B").interval == pytest.approx(wanted)
    assert "is level with A" in evaluation.verdict


def test_weightless_rows_are_no_units():
    kept = judged(probabilities(A=[0.2, 0.5], B=[0.6, 0.1]))
    padded = judged(probabilities([1, 0, 1], A=[0.2, 0, 0.5], B=[0.6, 0, 0.1]))
    assert (padded.comparisons, padded.n_units, padded.impossible_rows) == (kept.comparisons, 2, 0)


def test_an_unseen_level_gets_the_pooled_weights():
    stack = GroupedStack({"A": 0.5, "B": 0.5}, by="site", group_weights={"x": {"A": 1.0, "B": 0.0}})
    values = np.log([[0.8, 0.2], [0.8, 0.2]])
    test = dataset(values, ["A", "B"], groups=labels(["new", "x"]))
    assert judged(test, stack).score == pytest.approx(np.log(0.5 * 0.8))
    with pytest.raises(InvalidInputError, match="per level of 'site'"):
        judged(dataset(values, ["A", "B"]), stack)


def test_lower_is_better_for_predictions():
    test = predictions([0, 0, 0], A=[1, 1.1, 0.9], B=[-1, -1, -1])
    evaluation = judged(test, options=resolve_options("predictions", ("A", "B")))
    mse = 0.005 / 3
    assert evaluation.metrics == pytest.approx({"mse": mse, "rmse": mse**0.5, "mae": 0.1 / 3})
    assert comparison(evaluation, "best").difference < 0
    for phrase in (
        "Better than the best single model (A); not compared with equal",
        "stack minus A",
        "lower is better",
        "a 95% interval of -4.506 to -1.524",
    ):
        assert phrase in evaluation.verdict


def test_errors_give_away_no_test_value():
    options = resolve_options("predictions", ("A", "B"), loss="gamma")
    with pytest.raises(InvalidInputError, match=r"^\D*positive outcomes\D*$"):
        judged(predictions([1, -7.25], A=[1, 1], B=[1, 1]), options=options)
    assert judged(predictions([1, 1], A=[1, -3], B=[1, 1]), options=options).impossible_rows == 1


def coverage(runs, clustered):
    """How often the interval holds the true difference: 50 subjects of 8 correlated records."""
    generator, subjects = np.random.default_rng(0), labels(np.arange(400) // 8)
    means, stack = np.array([-0.5, 0.7]), Stack({"A": 0.6, "B": 0.4})
    nodes, shares = np.polynomial.hermite_e.hermegauss(80)
    at_nodes = stats.norm.pdf(np.sqrt(2) * nodes[:, None], means, 1.4)
    truth = 400 * np.average(np.log(at_nodes @ [0.6, 0.4] / at_nodes[:, 0]), weights=shares)
    covered = 0
    for _ in range(runs):
        y = generator.normal(size=50)[subjects.codes] + generator.normal(size=400)
        values = -(((y[:, None] - means) / 1.4) ** 2) / 2
        test = dataset(values, ["A", "B"], clusters=subjects if clustered else None)
        low, high = comparison(judged(test, stack), "A").interval
        covered += low <= truth <= high
    return covered / runs


def test_intervals_cover_under_subject_effects():
    assert 0.92 <= coverage(2000, clustered=True) <= 0.98
    assert coverage(300, clustered=False) < 0.8
