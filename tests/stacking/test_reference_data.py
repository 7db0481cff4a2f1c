"""Real matrices, against answers computed elsewhere in higher precision."""

import numpy as np
import pandas as pd
import pytest

from stackledger.stacking import resolve_analysis, run_analysis
from tests.reference import DATA, expected, needs_reference_data
from tests.stacking.cases import (
    codes,
    comparison,
    diagnosed,
    evaluated,
    fitted,
    options_for,
    reference,
)

pytestmark = needs_reference_data

SCORES = {
    "pk_remifentanil": "",
    "pk_remifentanil_conditional": "",
    "pk_theoph_loso": "",
    "wells": "",
    "glass": "_log",
    "digits": "_log",
}
CONSTRAINTS = {
    "simplex": "simplex",
    "nonnegative": "nonnegative",
    "sum_to": "sum_to_one",
    "none": "unconstrained",
}


def assert_weights(actual, wanted):
    assert actual == pytest.approx(wanted, abs=1e-7)
    assert [weight == 0 for weight in actual.values()] == [w == 0 for w in wanted.values()]


@pytest.mark.parametrize("case", SCORES)
def test_log_score_fits(case):
    data, answer = reference(case, f"stacking{SCORES[case]}.csv"), expected(case)
    result, diagnostics = fitted(data), diagnosed(data)
    assert_weights(result.weights, answer["weights"])
    assert result.objective == pytest.approx(answer["objective"], abs=1e-8)
    assert diagnostics.baselines.equal == pytest.approx(answer["stacking_equal_weights"])
    for model, zero in diagnostics.zeros.items():
        assert -zero.slope == pytest.approx(answer["gradient_minus_n"][model], abs=1e-5)
    assert "scale-mismatch" not in codes(diagnostics)


@pytest.mark.parametrize("case", [case for case in SCORES if case != "pk_theoph_loso"])
def test_log_score_evaluations(case):
    stacking, test = (reference(case, f"{role}{SCORES[case]}.csv") for role in ("stacking", "test"))
    evaluation, answer = evaluated(stacking, test), expected(case)["test"]
    assert evaluation.score == pytest.approx(answer["stacked"], abs=1e-6)
    assert evaluation.model_scores == pytest.approx(
        {m: float(s) for m, s in answer["single"].items()}
    )
    assert comparison(evaluation, "best").difference == pytest.approx(
        answer["stacked_minus_that_model"]["sum"]
    )
    equal = answer["stacked_minus_equal"]
    error = equal.get("standard_error_clustered_by_subject", equal["standard_error"])
    assert comparison(evaluation, "equal").standard_error == pytest.approx(error)


@pytest.mark.parametrize("variant", ["stacking_missing_jacobian", "stacking_mol_per_litre"])
def test_other_scales(variant):
    data = reference("pk_remifentanil", f"{variant}.csv")
    assert_weights(fitted(data).weights, expected("pk_remifentanil")[variant]["weights"])


@pytest.mark.parametrize("with_counts", [False, True])
def test_a_missing_jacobian_is_flagged_and_a_poor_model_is_not(with_counts):
    records = reference("pk_remifentanil_conditional").columns["clusters"].codes
    counts = np.bincount(records) if with_counts else None
    wrong = reference("pk_remifentanil", "stacking_missing_jacobian.csv", record_counts=counts)
    gap = diagnosed(wrong).scale_gap
    assert set(gap.higher) == {"cmt3_lognormal", "cmt2_cov_logt4"}
    assert (gap.per_record is not None) == with_counts
    for file in ("stacking.csv", "stacking_mol_per_litre.csv"):
        assert diagnosed(reference("pk_remifentanil", file, record_counts=counts)).scale_gap is None


def test_unpooled_weights_per_group():
    stacking, answer = reference("wells"), expected("wells")["separate_weights_per_group"]
    options = {"by": "educ_group", "shrinkage": 0}
    result = fitted(stacking, **options)
    for level, group in answer["groups"].items():
        assert_weights(result.group_weights[level], group["weights"])
    assert result.objective == pytest.approx(answer["objective"])
    evaluation = evaluated(stacking, reference("wells", "test.csv"), **options)
    assert evaluation.score == pytest.approx(answer["test"])


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("case", ["car_frequency", "car_severity", "forest_fires", "exposure"])
def test_squared_error(case, constraint):
    folder = "car_frequency" if case == "exposure" else case
    sets, answers = [], expected(folder)
    for file in ("stacking.csv", "test.csv"):
        data = reference(folder, file)
        if case == "exposure":
            exposure = pd.read_csv(DATA / folder / file)["exposure"].to_numpy()
            data, answers = data.with_columns({"row_weights": 1 / exposure}), expected(folder)
            answers = answers["row_weight_one_over_exposure"]
        sets.append(data)
    answer, result = answers[CONSTRAINTS[constraint]], fitted(sets[0], constraint=constraint)
    assert_weights(result.weights, answer["weights"])
    assert result.objective == pytest.approx(answer["sse"], rel=1e-10)
    evaluation = evaluated(*sets, constraint=constraint)
    assert evaluation.score / evaluation.n_rows == pytest.approx(answer["test_mse"])
    best, wanted = comparison(evaluation, "best"), answer["test_sse_stacked_minus_best_single"]
    assert (best.difference, best.standard_error) == pytest.approx(tuple(wanted.values()))


def test_other_totals():
    for total, answer in expected("forest_fires")["sum_to_m"].items():
        result = fitted(reference("forest_fires"), constraint="sum_to", total=float(total))
        assert_weights(result.weights, answer["weights"])


def test_poisson_deviance():
    stacking, test = reference("car_frequency"), reference("car_frequency", "test.csv")
    answer = expected("car_frequency")["poisson_deviance_simplex"]
    assert_weights(fitted(stacking, loss="poisson").weights, answer["weights"])
    evaluation = evaluated(stacking, test, loss="poisson")
    assert evaluation.score == pytest.approx(answer["test_deviance"])
    assert evaluation.model_scores == pytest.approx(answer["test_single"])


@pytest.mark.parametrize("case", ["pk_remifentanil", "pk_theoph_loso", "wells"])
def test_bootstrap_intervals(case):
    """The reference ends are order statistics of 100 replicates, so they are judged by rank: with
    probability 0.998, the 5% point of 100 lies between the true 0.8% and 15% points."""
    data = reference(case)
    options = options_for(data)

    def intervals(level):
        analysis = resolve_analysis("bootstrap", options, n_rows=1, replicates=2000, level=level)
        return run_analysis(data, options, analysis)["models"]

    outer, inner = intervals(0.984), intervals(0.7)
    for model, (low, high) in expected(case)["bootstrap_100_weight_p05_p95"].items():
        assert outer[model]["interval"][0] - 1e-3 <= low <= inner[model]["interval"][0] + 1e-3
        assert inner[model]["interval"][1] - 1e-3 <= high <= outer[model]["interval"][1] + 1e-3
