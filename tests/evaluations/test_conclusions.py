"""A result is called what it is, in its verdict and wherever its weights are looked up."""

import numpy as np
import pytest
from scipy import stats

from tests.harness import ok, refused, scores
from tests.warning_codes import codes, message_of


def sets(api, stacking, test, **fields):
    return [
        api.upload(values, role, subjects=[f"{role}{i}" for i in range(len(values))], **fields)
        for role, values in (("stacking", stacking), ("test", test))
    ]


def specialists(seed, n_rows=200, share=0.5, edge=2.0):
    """The first model is better on that share of the rows, and the second on the rest."""
    favours_first = np.random.default_rng(seed).random((n_rows, 1)) < share
    return scores(seed, n_rows, 2) - edge * (favours_first != [True, False])


@pytest.mark.parametrize(
    ("share", "weights", "conclusion", "opening"),
    [
        (0.85, [0.85, 0.15], "better", "Better than the best single model (m0) and equal weights."),
        (0.85, [0.1, 0.9], "worse", "Worse than the best single model (m0) and equal weights."),
        (0.6, [0.995, 0.005], "worse", "Worse than equal weights; better than the best single"),
        (0.55, [0.55, 0.45], "no_clear_difference", "No clear difference from equal weights; bet"),
    ],
)
def test_the_verdict_leads_with_the_conclusion(api, share, weights, conclusion, opening):
    values = specialists(2, 400, share, 4)
    stacking, test = sets(api, specialists(1, 400, share, 4), values)
    fit = api.fit(stacking, method="fixed", weights=dict(zip(["m0", "m1"], weights, strict=True)))
    evaluation = api.evaluate(fit, test)

    ours = np.log(np.exp(values) @ weights)
    tests = [
        stats.ttest_rel(ours, rival) for rival in (values[:, 0], np.log(np.exp(values).mean(1)))
    ]
    signs = {np.sign(t.statistic) * (t.pvalue < 0.05) for t in tests}
    expected = "worse" if -1 in signs else "better" if signs == {1} else "no_clear_difference"
    assert evaluation["conclusion"] == expected == conclusion
    assert evaluation["verdict"].startswith(opening)
    assert evaluation["mean_score"] == pytest.approx(ours.mean())

    api.register("pk", fit)
    standing = ok(api.get("/v1/registry/pk/latest", **api.scoped()))["standing"]
    assert standing["conclusion"] == expected
    assert standing["summary"].startswith(evaluation["verdict"].partition(". ")[0])


def test_a_standing_adds_up_batches_that_each_prove_nothing(api):
    fit = api.fit(api.upload(specialists(1, 400, 0.8)))
    batches = [api.upload(specialists(seed, 12, 0.8), "test") for seed in range(2, 22)]
    apart = [api.evaluate(fit, batch) for batch in batches]
    assert sum(each["conclusion"] == "no_clear_difference" for each in apart) > 15
    standing, together = api.standing(fit), ok(api.try_pool(fit, *batches))
    assert standing["conclusion"] == together["conclusion"] == "better"
    assert standing["mean_score"] == pytest.approx(together["score"] / 240)


def classifiers(seed):
    rng = np.random.default_rng(seed)
    good = rng.beta(8, 2, 600)
    return np.c_[good, good * rng.uniform(0.6, 1, 600)]


def test_one_zero_does_not_hand_the_stack_a_weak_rival(api):
    values = classifiers(1)
    values[17, 0] = 0
    stacking, test = sets(api, values, classifiers(2), scale="density")
    fit = api.fit(stacking)
    assert fit["best_model"] == "m0"
    assert "'stacking17'" in message_of(fit, "best-model-rules-out-rows")
    assert api.fit(stacking, method="best")["weights"] == {"m0": 1, "m1": 0}
    assert api.evaluate(fit, test)["verdict"].startswith("Worse than the best single model (m0)")


def test_one_zero_in_the_test_set_is_no_infinite_win(api):
    values = classifiers(2)
    values[17, 0] = 0
    stacking, test = sets(api, classifiers(1), values, scale="density")
    evaluation = api.evaluate(api.fit(stacking, prior=20), test)
    best = next(each for each in evaluation["comparisons"] if each["kind"] == "best")
    assert best["difference"] == "Infinity"
    assert 0 < best["capped"]["difference"] < -np.log(1e-15)
    assert evaluation["conclusion"] == "no_clear_difference"


def test_a_weighted_fit_needs_a_weighted_test_set(api):
    mass = np.arange(1, 31)
    fit = api.fit(api.upload(scores(1), row_weights=mass))
    bare = api.upload(scores(2), "test")
    problem = refused(api.try_evaluate(fit, bare), 409, "implausible-test-set")
    assert "no row weights" in problem["detail"]
    evaluation = api.evaluate(fit, api.upload(scores(2), "test", row_weights=mass))
    assert evaluation["status"] == "primary"
    assert evaluation["mean_score"] == pytest.approx(evaluation["score"] / mass.sum())
    assert api.standing(fit)["mean_score"] == pytest.approx(evaluation["mean_score"])
    other = api.evaluate(fit, api.upload(scores(3), "test"), confirm={"reason": "a plain sample"})
    assert "no row weights" in message_of(other, "confirmed-implausible")


def test_weights_that_only_leave_rows_out_need_none(api):
    fit = api.fit(api.upload(scores(1), row_weights=[0] + [2] * 29))
    assert "confirmed-implausible" not in codes(api.evaluate(fit, api.upload(scores(2), "test")))
