"""Small cases whose answers were worked out on paper."""

import numpy as np
import pytest

from stackledger.errors import InvalidInputError
from stackledger.stacking import Stack, blend_draws, evaluate, mix_log_densities, predict
from stackledger.stacking.scoring_rules.log_score import LogScore
from tests.stacking.cases import (
    codes,
    comparison,
    dataset,
    diagnosed,
    evaluated,
    fitted,
    predictions,
    probabilities,
    weights_of,
)

A, B = [0.9, 0.9, 0.9, 0.1], [0.1, 0.1, 0.1, 0.9]


def test_mirrored_models_share_the_weight():
    data = probabilities(A=[0.8, 0.2, 0.4], B=[0.2, 0.8, 0.4])
    assert fitted(data).weights == pytest.approx({"A": 0.5, "B": 0.5})
    assert fitted(data).objective == pytest.approx(-2.3026, abs=1e-4)
    assert diagnosed(data).baselines.models == pytest.approx({"A": -2.7489, "B": -2.7489}, abs=1e-4)


def test_a_worse_model_earns_a_twelfth():
    data = probabilities(A=[0.8, 0.8, 0.8, 0.2], B=[0.2, 0.2, 0.2, 0.8])
    result = fitted(data)
    assert result.weights["B"] == pytest.approx(1 / 12, abs=1e-9)
    assert result.objective == pytest.approx(-2.2493, abs=1e-4)
    assert diagnosed(data).baselines.models["A"] - result.objective == pytest.approx(
        -0.02953, abs=1e-5
    )


def test_a_stack_can_lose_on_the_test_set():
    stacking = probabilities(A=[0.9, 0.1], B=[0.1, 0.9])
    evaluation = evaluated(stacking, probabilities(A=[0.8, 0.7], B=[0.2, 0.3]))
    assert evaluation.score == pytest.approx(-1.3863, abs=1e-4)
    assert evaluation.model_scores["A"] == pytest.approx(-0.5798, abs=1e-4)
    assert "the stack minus A is -0.8065" in evaluation.verdict


def test_mixture_of_one_row():
    mixed = mix_log_densities(Stack({"A": 0.4, "B": 0.6}), ["A", "B"], np.log([[0.7, 0.3]]))
    assert np.exp(mixed) == pytest.approx([0.46])


def test_two_regressions():
    data = predictions([4, 9, 6, 12, 3], GLM=[2, 7, 5, 11, 4], GBM=[5, 8, 4, 13, 4])
    result, evaluation = fitted(data), evaluated(data, data)
    assert result.weights == pytest.approx({"GLM": 0.4, "GBM": 0.6})
    assert evaluation.model_scores == pytest.approx({"GLM": 5 * 2.2, "GBM": 5 * 1.6})
    assert evaluation.metrics["mse"] == pytest.approx(1.12)
    assert predict(result.stack, data.models, [[6, 9]]) == pytest.approx([7.8])


@pytest.mark.parametrize("shift", [0, 800, -800, [[0], [-800], [0], [0]]])
def test_shifts_that_overflow_exp(shift):
    assert weights_of(dataset(np.log([A, B]).T + shift)) == pytest.approx(
        [0.8125, 0.1875], abs=1e-9
    )


def test_identical_columns():
    data = probabilities(A=A, copy=A, B=B)
    assert weights_of(data) == pytest.approx([0.40625, 0.40625, 0.1875], abs=1e-9)
    assert diagnosed(data).unique is False
    assert {"not-unique", "identical-models"} <= set(codes(diagnosed(data)))


def test_row_weights():
    assert weights_of(probabilities([1, 1, 1, 3], A=A, B=B)) == pytest.approx([0.5, 0.5], abs=1e-9)


def test_a_near_tie_goes_to_a_corner_and_says_so():
    data = dataset(np.transpose([np.log(A), np.log(A) - 0.001]), ["A", "B"])
    assert fitted(data).weights == {"A": 1.0, "B": 0.0}
    diagnostics = diagnosed(data)
    assert diagnostics.zeros["B"].swap_loss == pytest.approx(0.004)
    assert diagnostics.near_equivalent.ranges == {"A": (0, 1), "B": (0, 1)}
    assert "loses only 0.004" in codes(diagnostics)["near-equivalent-weights"]


def test_models_that_each_rule_out_a_row():
    data = probabilities(A=[0.5, 0.5, 0.5, 0], B=[0, 0, 0, 0.5])
    assert weights_of(data) == pytest.approx([0.75, 0.25], abs=1e-9)
    for method in ("pseudo_bma", "pseudo_bma_plus"):
        with pytest.raises(InvalidInputError, match="undefined"):
            fitted(data, method=method)


def test_the_simplex_is_not_rescaled_nnls():
    assert weights_of(predictions([1, 1], A=[2, 0], B=[0, 1])) == pytest.approx([0.4, 0.6])


def test_standard_error_of_a_difference():
    test = dataset([[-1, -1], [-2, -1], [-3, -1], [-6, -1]], ["A", "B"])
    evaluation = evaluate(
        test, Stack({"A": 1, "B": 0}), LogScore(), fit_models=test.models, best_model=None
    )
    against = comparison(evaluation, "B")
    assert (against.difference, against.standard_error) == pytest.approx((-8, 4.320494))
    assert against.interval == pytest.approx((-8 - 3.182446 * 4.320494, -8 + 3.182446 * 4.320494))


def test_draws_by_largest_remainder():
    stack = Stack({"A": 0.47, "B": 0.34, "C": 0.19})
    blend = blend_draws(stack, dict.fromkeys("ABC", np.zeros((20, 1))), 10, seed=0)
    assert blend.counts == {"A": 5, "B": 3, "C": 2}


def test_null_under_zero_weight():
    assert predict(Stack({"A": 1, "B": 0}), ["A", "B"], [[3, np.nan]]).tolist() == [3]
