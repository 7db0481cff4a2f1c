import json

import numpy as np
import pytest

from benchmarks.families import FAMILIES
from stackledger.errors import InvalidInputError
from stackledger.stacking import (
    analyses,
    resolve_analysis,
    run_analysis,
    stack_log_scores,
)
from stackledger.stacking.analyses import divide_analysis, influence, run_piece, summarise_analysis
from stackledger.stacking.solvers.batched import Reweightings
from tests.stacking.cases import (
    classes,
    dataset,
    evaluated,
    fitted,
    labels,
    options_for,
    probabilities,
    random_classes,
    random_predictions,
    random_scores,
)

VALUES, Y = random_predictions(0, 36)
SUBJECT = np.arange(36) // 3
SCORES = dataset(random_scores(0, 36), clusters=labels(SUBJECT))
PREDICTIONS = dataset(VALUES, y=Y, clusters=labels(SUBJECT))
CLASSES = classes(*random_classes(0, 36), clusters=labels(SUBJECT))
both_kinds = pytest.mark.parametrize("data", [SCORES, PREDICTIONS], ids=lambda data: data.kind)


def analysed(data, kind, fit=None, **requested):
    options = options_for(data, **(fit or {}))
    analysis = resolve_analysis(kind, options, n_rows=data.n_rows, **requested)
    return run_analysis(data, options, analysis)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (d, kind)
        for d in (SCORES, PREDICTIONS)
        for kind in analyses.ANALYSES
        if d.y is not None or kind != "total_profile"
    ],
)
def test_the_result_does_not_depend_on_the_split(data, kind, monkeypatch):
    options, extra = options_for(data), {"replicates": 300} if kind == "bootstrap" else {}
    analysis = resolve_analysis(kind, options, n_rows=36, seed=5, **extra)
    assert analysis.of(json.loads(analysis.model_dump_json())) == analysis
    assert len(divide_analysis(data, options, analysis)) == 1
    whole = run_analysis(data, options, analysis)
    monkeypatch.setattr(analyses, "SECONDS_PER_PIECE", 0)
    count = len(divide_analysis(data, options, analysis))
    stored = [json.dumps(run_piece(data, options, analysis, i)) for i in reversed(range(count))]
    pieces = [json.loads(piece) for piece in reversed(stored)]
    assert 1 < count <= 250
    assert summarise_analysis(data, options, analysis, pieces) == whole
    assert "NaN" not in json.dumps(whole)


@pytest.mark.parametrize("n_rows", [6, 400])
@pytest.mark.parametrize("family", FAMILIES)
def test_batched_replicates_equal_plain_refits(family, n_rows):
    generator = np.random.default_rng(n_rows)
    values = FAMILIES[family](generator, n_rows, 7)
    counts = generator.multinomial(n_rows, np.full(n_rows, 1 / n_rows), 25).astype(float)
    relative = np.exp((values - values.max(axis=1, keepdims=True)).clip(-200)).T
    batch = Reweightings(relative, stack_log_scores(values).weights).solve(counts)
    for weights, line in zip(batch, counts, strict=True):
        score = line @ (np.log(weights @ relative) + values.max(axis=1))
        assert score == pytest.approx(
            stack_log_scores(values, row_weights=line).objective, abs=1e-6
        )
        assert (weights.min() >= 0, weights.sum()) == (True, pytest.approx(1))


@pytest.mark.parametrize("fit", [{}, {"prior": 1 + 1e-9}], ids=["batched", "one by one"])
def test_bootstrap_of_a_share_is_binomial_over_subjects(fit):
    values = np.repeat([[0, -np.inf]] * 2 + [[-np.inf, 0]] * 8, 5, axis=0)
    data = dataset(values, clusters=labels(np.arange(50) // 5))
    first = analysed(data, "bootstrap", fit, replicates=600)["models"]["m0"]
    assert first["standard_deviation"] == pytest.approx(np.sqrt(0.2 * 0.8 / 10), rel=0.1)
    assert first["interval"] == pytest.approx([0, 0.5], abs=0.101)
    assert (first["quantiles"]["0.05"], first["quantiles"]["0.5"]) == pytest.approx(
        (0, 0.2), abs=1e-6
    )
    assert first["inclusion"] == pytest.approx(1 if fit else 1 - 0.8**10, abs=0.04)


def test_another_seed_gives_another_bootstrap():
    first, second = (analysed(SCORES, "bootstrap", replicates=20, seed=seed) for seed in (1, 2))
    assert first["models"] != second["models"]


@both_kinds
def test_influence_equals_plain_refits(data):
    result = analysed(data, "influence")
    assert (len(result["units"]), result["screened"]) == (12, False)
    for record in result["units"]:
        plain = fitted(data.take_rows(np.flatnonzero(int(record["unit"]) != SUBJECT)))
        assert record["weights"] == pytest.approx(plain.weights, abs=1e-7)
    changes = [abs(record["change"]) for record in result["units"]]
    assert changes == sorted(changes, reverse=True)


@pytest.mark.parametrize("method", ["stacking", "pseudo_bma"])
def test_screening_finds_the_most_influential(method, monkeypatch):
    data = dataset(random_scores(3, 300) / (1 if method == "stacking" else 20))
    everyone = analysed(data, "influence", {"method": method})
    monkeypatch.setattr(influence, "SECONDS_BEFORE_SCREENING", 0)
    screened = analysed(data, "influence", {"method": method})
    assert (screened["screened"], screened["n_refitted"]) == (True, 20)
    assert "screened" in screened["summary"]
    assert screened["units"][:3] == everyone["units"][:3]


@both_kinds
def test_drop_model_equals_plain_refits(data):
    result = analysed(data, "drop_model")
    for column, record in enumerate(result["models"].values()):
        plain = fitted(data.take_models([m for m in data.models if m != data.models[column]]))
        assert record["weights"] == pytest.approx(plain.weights, abs=1e-7)
        assert record["loss"] == pytest.approx(abs(plain.objective - result["objective"]), abs=1e-8)


def test_a_model_that_cannot_be_dropped():
    result = analysed(probabilities(A=[0.5, 0.5], B=[0.9, 0]), "drop_model")
    assert "row 2" in result["models"]["A"]["reason"]
    assert result["summary"] == "There is no fit without 'A'."


def left_out_scores(data, **requested):
    """Each subject's score under a fit to all the others."""
    parts = [
        [data.take_rows(np.flatnonzero((s == SUBJECT) == k)) for k in (0, 1)] for s in range(12)
    ]
    return np.array([evaluated(rest, own, **requested).score for rest, own in parts])


@both_kinds
def test_cross_validation_equals_leaving_each_subject_out(data):
    result = analysed(data, "cross_validation", folds=30)
    assert result["folds"] == 12
    ours = left_out_scores(data)
    for method in ("stacking", "equal", "best"):
        theirs, row = left_out_scores(data, method=method), result["methods"][method]
        assert row["score"] == pytest.approx(theirs.sum())
        assert row["standard_error"] == pytest.approx(np.sqrt(12) * (ours - theirs).std(ddof=1))


def test_cross_validation_names_the_fit_and_survives_undefined_methods():
    data = probabilities(A=[0.5, 0] * 4, B=[0, 0.5] * 4)
    result = analysed(data, "cross_validation", {"prior": 2})
    assert result["fitted"] == "stacking(prior=2.0)"
    assert result["methods"]["pseudo_bma"]["score"] is None
    assert (result["best"], result["methods"]["best"]["score"]) == ("equal", -np.inf)


def test_cross_validation_tries_an_intercept():
    result = analysed(dataset(VALUES + 50, y=Y), "cross_validation", folds=4)
    assert "intercept=True" in result["best"]


@pytest.mark.parametrize(("kind", "asked"), [("bootstrap", {"replicates": 10}), ("influence", {})])
def test_a_linear_pool_of_classes_is_analysed_as_its_observed_class(kind, asked):
    pool = {"method": "stacking", "prior": 2}
    assert analysed(CLASSES, kind, pool, **asked) == analysed(
        CLASSES.reduced(), kind, pool, **asked
    )


def test_fits_without_weights_are_cross_validated_and_lose_models():
    pool = {"method": "log_pool", "floor": 0.01}
    methods = analysed(CLASSES, "cross_validation", pool, folds=2)["methods"]
    assert {"auto", "stacking", "meta", "log_pool(floor=0.01)"} <= methods.keys()
    without = analysed(CLASSES, "drop_model", pool)["models"]["m0"]
    plain = fitted(CLASSES.take_models(CLASSES.models[1:]), **pool)
    assert (without["weights"], without["objective"]) == ({}, pytest.approx(plain.objective))


@pytest.mark.parametrize("fit", [{"intercept": True}, {"loss": "absolute"}])
def test_total_profile_equals_plain_refits(fit):
    result = analysed(PREDICTIONS, "total_profile", fit, folds=12, totals=[1.4, 0.7])
    for point in result["profile"]:
        plain = left_out_scores(PREDICTIONS, constraint="sum_to", total=point["total"], **fit)
        assert point["score"] == pytest.approx(plain.sum())


def test_total_profile_finds_a_total_that_is_not_one():
    values, _ = random_predictions(1, 500)
    y = 1.3 * values.mean(axis=1) + np.random.default_rng(0).normal(0, 0.3, 500)
    assert analysed(dataset(values, y=y), "total_profile")["best_total"] == 1.3


def test_one_unit():
    assert analysed(probabilities(A=[0.5], B=[0.2]), "influence")["units"] == []


@pytest.mark.parametrize(
    ("data", "kind", "fit", "requested", "message"),
    [
        (SCORES, "jackknife", {}, {}, "Choose from: bootstrap"),
        (SCORES, "bootstrap", {}, {"folds": 3}, "'folds' would be ignored"),
        (SCORES, "bootstrap", {}, {"replicates": 0}, "greater than or equal to 1"),
        (SCORES, "bootstrap", {}, {"level": 95}, "less than 1.*such as 0.9"),
        (SCORES, "influence", {"method": "fixed", "weights": {"m0": 1}}, {}, "declared"),
        (SCORES, "cross_validation", {}, {"folds": 37}, "more than the 36 rows"),
        (probabilities(A=[0.5]), "cross_validation", {}, {}, "at least two"),
        (dataset([[0], [0]], clusters=labels([1, 1])), "cross_validation", {}, {}, "only one"),
        (CLASSES, "bootstrap", {}, {}, "method=auto may have none"),
        (PREDICTIONS, "influence", {"method": "meta"}, {}, "fit by method=stacking"),
        (CLASSES, "total_profile", {"method": "stacking"}, {}, "needs a fit of predictions"),
        (SCORES, "total_profile", {}, {}, "needs a fit of predictions"),
        (PREDICTIONS, "total_profile", {"loss": "poisson"}, {}, "allows constraint=sum_to"),
        (PREDICTIONS, "total_profile", {}, {"totals": []}, "at least 1 item"),
    ],
)
def test_refusals(data, kind, fit, requested, message):
    with pytest.raises(InvalidInputError, match=message):
        analysed(data, kind, fit, **requested)
