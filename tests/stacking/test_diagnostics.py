import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from benchmarks.families import FAMILIES
from tests.stacking.cases import (
    codes,
    dataset,
    diagnosed,
    fitted,
    labels,
    predictions,
    probabilities,
    random_predictions,
    random_scores,
    weights_of,
)


def either_kind(kind, n_rows, **columns):
    if kind == "scores":
        return dataset(random_scores(1, n_rows), **columns)
    values, y = random_predictions(1, n_rows)
    return dataset(values, y=y, **columns)


def test_a_healthy_fit_has_no_findings():
    data = dataset(FAMILIES["all active"](np.random.default_rng(0), 2000, 4))
    diagnostics = diagnosed(data)
    assert (diagnostics.findings, diagnostics.unique, diagnostics.rank) == ([], True, 4)
    assert diagnostics.on_boundary is False


def test_the_runner_up_gets_zero_beside_its_twin():
    y = np.random.default_rng(0).standard_t(3, 500)[:, None]
    deviations = np.array([1, 1, 5])
    values = -((y / deviations) ** 2) / 2 - np.log(deviations) - [0, 0.005, 0]
    values[:, 2] -= 0.5
    diagnostics = diagnosed(dataset(values, ["first", "twin", "wide"]))
    assert diagnostics.zeros["twin"].resembles == "first"
    assert diagnostics.zeros["twin"].gradient_ratio == pytest.approx(np.exp(-0.005))
    assert diagnostics.near_duplicates == {"first": "twin", "twin": "first"}
    assert "'twin' gets no weight" in codes(diagnostics)["redundant-model"]


@pytest.mark.parametrize("n_rows", [50, 20_000])
def test_a_column_that_mixes_two_others_is_not_unique(n_rows):
    values = FAMILIES["all active"](np.random.default_rng(0), n_rows, 3)
    blend = logsumexp(values[:, :2], axis=1) - np.log(2)
    diagnostics = diagnosed(dataset(np.column_stack([values, blend])))
    assert (diagnostics.unique, diagnostics.rank, diagnostics.identical) == (False, 3, [])
    assert diagnosed(dataset(np.column_stack([values, blend])), prior=2).unique is True


def test_copies_without_weight_leave_the_optimum_unique():
    diagnostics = diagnosed(probabilities(A=[0.8, 0.7], B=[0.1, 0.2], C=[0.1, 0.2]))
    assert (diagnostics.unique, diagnostics.identical) == (True, [["B", "C"]])
    assert "single-model" in codes(diagnostics)


def test_dependent_predictions_are_unique_only_at_a_corner():
    assert diagnosed(predictions([1, 2], A=[1, 2], B=[2, 3], C=[3, 4])).unique is True
    assert diagnosed(predictions([2, 3], A=[1, 2], B=[2, 3], C=[3, 4])).unique is False


def test_columns_that_differ_in_one_unsampled_row_are_distinct():
    values, y = random_predictions(0, 20_000, 3)
    values[:, 2] = values[:, 1]
    values[777, 2] += 1
    assert diagnosed(dataset(values, y=y), constraint="none").unique is True


@pytest.mark.parametrize("n_rows", [60, 5000])
@pytest.mark.parametrize("kind", ["scores", "predictions"])
def test_ranges_are_nearly_those_of_a_profile(kind, n_rows):
    data = either_kind(kind, n_rows)
    near, start = diagnosed(data).near_equivalent, weights_of(data)
    lines = np.exp(data.values) if data.y is None else data.values

    def loss(w):
        return -np.log(lines @ w).sum() if data.y is None else ((lines @ w - data.y) ** 2).sum()

    def least_loss_at(column, weight):
        """As a share of the allowance."""
        held = {"type": "eq", "fun": lambda w: [w.sum() - 1, w[column] - weight]}
        best = minimize(
            lambda w: loss(w) / n_rows, start, bounds=[(0, 1)] * 5, constraints=held, tol=1e-13
        )
        return (loss(best.x) - loss(start)) / near.allowance

    for column, model in enumerate(data.models):
        for end in near.ranges[model]:
            assert least_loss_at(column, end) <= (1.3 if n_rows > 1000 else 1.001)
            if 1e-9 < (beyond := start[column] + 1.5 * (end - start[column])) < 1:
                assert least_loss_at(column, beyond) > 1


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("n_rows", [100, 6000])
@pytest.mark.parametrize("kind", ["scores", "predictions"])
def test_the_most_influential_unit_moves_the_weights_as_stated(kind, n_rows, clustered):
    unit_of_row = np.arange(n_rows) // (4 if clustered else 1)
    names = (
        {"clusters": labels(unit_of_row)}
        if clustered
        else {"observations": unit_of_row.astype(str)}
    )
    data = either_kind(kind, n_rows, **names)
    top = diagnosed(data).influential_units[0]
    without = fitted(data.take_rows(np.flatnonzero(unit_of_row != int(top.unit))))
    change = without.weights[top.model] - fitted(data).weights[top.model]
    assert top.change == pytest.approx(change, rel=1e-5 if top.refitted else 0.35)


def test_one_decisive_row_among_few():
    found = codes(diagnosed(probabilities(A=[0.5, 0.5, 0.5, 0], B=[0, 0, 0, 0.5])))
    assert "row 4" in found["influential-unit"]
    assert "only 4 independent rows" in found["few-units"]


def test_contributions_count_every_unit():
    data = dataset(random_scores(0, 300), clusters=labels(np.arange(300) // 3))
    diagnostics = diagnosed(data)
    best = data.values[:, data.models.index(diagnostics.best_model)]
    gains = (np.log(np.exp(data.values) @ weights_of(data)) - best).reshape(100, 3).sum(axis=1)
    counts, edges = np.histogram(gains, 40)
    assert diagnostics.contributions.counts == counts.tolist()
    assert diagnostics.contributions.edges == pytest.approx(edges)
    assert diagnostics.contributions.largest[0].unit == str(np.abs(gains).argmax())


def test_size_does_not_grow_with_the_rows():
    small, large = (
        len(json.dumps(asdict(diagnosed(either_kind("scores", n))))) for n in (99, 50_000)
    )
    assert large < 1.3 * small


def test_negative_predictions_of_a_nonnegative_outcome():
    data = predictions([0, 0, 0, 10], A=[1, 2, 3, 4])
    assert (
        "in 1 of 4 rows"
        in codes(diagnosed(data, constraint="none", intercept=True))["negative-predictions"]
    )
    assert diagnosed(data).negative_predictions == 0
    assert diagnosed(predictions([-1, 1], A=[-1, 1])).negative_predictions is None


def test_weights_that_rule_out_a_row():
    data = probabilities(A=[0.5, 0.5, 0], B=[0, 0, 0.5])
    assert "impossible-rows" in codes(diagnosed(data, method="best"))
    assert diagnosed(data).best_model == "A"


@pytest.mark.parametrize("affected", [[0], [0, 1, 2]])
def test_a_missing_normal_constant(affected):
    generator = np.random.default_rng(0)
    records = generator.integers(5, 30, 40)
    values = -2.0 * records[:, None] + generator.normal(size=(40, 4))
    assert diagnosed(dataset(values, record_counts=records)).scale_gap is None
    values[:, affected] += records[:, None] * np.log(2 * np.pi) / 2
    gap = diagnosed(dataset(values, record_counts=records)).scale_gap
    assert sorted(gap.higher) == [f"m{column}" for column in affected]
    assert gap.per_record == pytest.approx(0.92, abs=0.1)


def test_a_good_classifier_is_no_scale_fault():
    sure = np.random.default_rng(0).uniform(0.95, 1, 100)
    assert diagnosed(probabilities(good=sure, chance=np.full(100, 0.01))).scale_gap is None


@pytest.mark.parametrize("requested", [{}, {"intercept": True, "ridge": 50}])
def test_baselines_of_many_rows(requested):
    mass = 1.0 * (np.arange(60_000) % 3)
    data = either_kind("predictions", 60_000, row_weights=mass)
    baselines = diagnosed(data, **requested).baselines
    errors = data.values - data.y[:, None]
    assert list(baselines.models.values()) == pytest.approx(mass @ errors**2, rel=1e-10)
    assert baselines.equal == pytest.approx(mass @ errors.mean(axis=1) ** 2, rel=1e-10)
