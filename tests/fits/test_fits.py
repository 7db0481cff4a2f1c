import numpy as np
import pytest
import scipy
from pytest import approx
from scipy import stats

from tests.harness import names, ok, refused, scores


def test_a_fit_is_stored_with_its_provenance(api):
    matrix = api.upload(scores(1))
    fit = ok(api.try_fit(matrix, name="first", tags=["pk"], provenance={"git": "abc"}), 201)
    assert ok(api.get(f"/v1/fits/{fit['id']}")) == fit
    provenance = fit["provenance"]
    assert (provenance["matrix_sha256"], provenance["caller"]) == (matrix["sha256"], {"git": "abc"})
    assert (provenance["seed"], provenance["versions"]["scipy"]) == (0, scipy.__version__)


def test_the_same_request_in_other_words_returns_the_stored_fit(api):
    matrix = api.upload(scores(1))
    fit = api.fit(matrix, name="first", tags=["pk"], provenance={"git": "abc"})
    same = {"method": "stacking", "seed": 0, "models": names(4)[::-1], "name": "second"}
    assert ok(api.try_fit(matrix, **same), 200) == fit


def test_another_seed_makes_another_fit(api):
    matrix = api.upload(scores(1))
    assert ok(api.try_fit(matrix, seed=1), 201)["id"] != ok(api.try_fit(matrix), 201)["id"]


def test_the_certificate_is_that_of_the_returned_weights(api):
    values = scores(2, 200, 6)
    fit = api.fit(api.upload(values))
    density, weights = np.exp(values), np.array(list(fit["weights"].values()))
    gradient = (density / (density @ weights)[:, None]).sum(axis=0)
    assert fit["certificate"]["gap"] == approx(200 * np.log(gradient.max() / 200), abs=1e-10)
    assert fit["objective"] == approx(np.log(density @ weights).sum())


SCORE_METHODS = [
    {},
    {"method": "equal"},
    {"method": "best"},
    {"method": "fixed", "weights": {"m0": 0.25, "m2": 0.75}},
    {"method": "pseudo_bma"},
    {"method": "pseudo_bma_plus", "replicates": 50, "seed": 3},
    {
        "method": "bma",
        "log_marginal_likelihoods": dict(zip(names(4), [-1, -2, -3, -np.inf], strict=True)),
    },
    {"prior": 2},
    {"by": "site"},
    {"by": "site", "shrinkage": np.inf},
    {"models": ["m1", "m3"]},
]
PREDICTION_METHODS = [
    {"intercept": True, "ridge": 0.1},
    {"constraint": "sum_to", "total": 1.2},
    {"loss": "absolute"},
    {"loss": "pinball", "quantile": 0.9},
    {"loss": "poisson"},
    {"loss": "gamma", "constraint": "nonnegative"},
]


@pytest.mark.parametrize("options", SCORE_METHODS + PREDICTION_METHODS, ids=str)
def test_every_method_is_guarded_stored_reproduced_and_evaluated(api, options):
    def upload(seed, role):
        values, fields = scores(seed), {"attributes": {"site": ["x", "y", "z"] * 10}}
        if options in PREDICTION_METHODS:
            values, fields = -values, {"scale": "prediction", "y": 0.1 - values.mean(axis=1) * 0.9}
        return api.upload(values, role, **fields)

    stacking, test = upload(1, "stacking"), upload(2, "test")
    refused(api.try_fit(test, **options), 409, "would-spend-test-set")
    fit = api.fit(stacking, **options)
    assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]
    evaluation = api.evaluate(fit, test)

    rows = ok(api.get(f"/v1/matrices/{test['id']}/values"))
    body = {"models": rows["models"], "values": rows["values"]}
    if "by" in options:
        body["groups"] = rows["attributes"]["site"]
    mixed = np.array(ok(api.post(f"/v1/fits/{fit['id']}/predictions", **body))["values"])
    if rows["y"]:
        assert evaluation["metrics"]["mae"] == approx(np.abs(mixed - rows["y"]).mean())
    else:
        assert evaluation["score"] == approx(mixed.sum())


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"method": "magic"}, "pseudo_bma"),
        ({"loss": "squared"}, "loss"),
        ({"models": ["m0", "nope"]}, "'nope'"),
        ({"by": "site"}, "attribute"),
        ({"unit": "observation"}, "subject"),
        ({"metod": "equal"}, "metod"),
        ({"seed": True}, "seed"),
    ],
)
def test_senseless_options_are_refused_with_the_cause(api, options, word):
    assert word in refused(api.try_fit(api.upload(scores(1)), **options), 422)["detail"]
    assert api.items("/v1/fits") == []


def test_declared_weights_have_no_objective_and_no_analyses(api):
    evidence = {"A": np.log(0.2), "B": np.log(0.6)}
    target = api.scoped(unit="subject", scale="log_density")
    fit = ok(api.post("/v1/fits", method="bma", log_marginal_likelihoods=evidence, **target))
    assert fit["weights"] == approx({"A": 0.25, "B": 0.75})
    assert (fit["declared"], fit["objective"], fit["certificate"]) == (True, None, None)
    refused(api.post(f"/v1/fits/{fit['id']}/analyses", kind="bootstrap"), 422)


def test_a_fit_needs_a_matrix_or_declared_weights(api):
    refused(api.post("/v1/fits", **api.scoped(unit="subject", scale="log_density")), 422)


NORMALS = {"models": ["B", "A"], "means": [[4, 0]], "variances": [[4, 1]]}
DRAWS = {"A": [[1, 2]] * 8, "B": [[5, 6]] * 8, "C": None}


def predictions_of(api, **weights):
    return f"/v1/fits/{api.declare(weights)['id']}/predictions"


def test_a_mixture_of_normals_has_its_own_moments_and_quantiles(api):
    path = predictions_of(api, A=0.25, B=0.75)
    mixture = ok(api.post(path, **NORMALS, quantiles=[0.5], interval=0.9))
    assert [mixture[key][0] for key in ("mean", "within", "between")] == approx([3, 3.25, 3])
    points = np.array([*mixture["quantiles"][0], *mixture["interval"][0]])
    cdf = 0.25 * stats.norm.cdf(points) + 0.75 * stats.norm.cdf(points, 4, 2)
    assert cdf == approx([0.5, 0.05, 0.95])


def test_blended_draws_keep_whole_trajectories(api):
    blend = ok(api.post(predictions_of(api, A=0.25, B=0.75, C=0), draws=DRAWS, seed=4))
    assert sorted(blend["draws"]) == [[1, 2]] * 2 + [[5, 6]] * 6


def test_a_seed_gives_the_same_blend_again(api):
    path = predictions_of(api, A=0.25, B=0.75, C=0)
    assert ok(api.post(path, draws=DRAWS, seed=4)) == ok(api.post(path, draws=DRAWS, seed=4))


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(NORMALS | {"count": 3}, id="a count without draws"),
        pytest.param({"models": ["A"], "values": [[-1]]}, id="a weighted model left out"),
        pytest.param({"draws": DRAWS, "count": 10**12}, id="too many draws"),
    ],
)
def test_a_prediction_that_cannot_be_made_is_refused(api, body):
    refused(api.post(predictions_of(api, A=0.25, B=0.75, C=0), **body), 422)


def test_two_fits_are_compared(api):
    matrix = api.upload(scores(1))
    first, second = api.fit(matrix, method="equal"), api.fit(matrix, method="equal", models=["m0"])
    comparison = ok(api.get(f"/v1/fits/{first['id']}/comparison/{second['id']}"))
    assert comparison["weights"]["m1"] == {"first": 0.25, "second": None, "difference": -0.25}
    assert (comparison["same_data"], list(comparison["data"])) == (True, ["models"])
    assert comparison["objective_difference"] == approx(second["objective"] - first["objective"])


def test_objectives_under_two_deltas_are_not_compared(api):
    matrix = api.upload(scores(1), scale="prediction", y=scores(2)[:, 0])
    first, second = (api.fit(matrix, loss="huber", delta=delta) for delta in (0.1, 1))
    comparison = ok(api.get(f"/v1/fits/{first['id']}/comparison/{second['id']}"))
    assert (list(comparison["options"]), comparison["objective_difference"]) == (["delta"], None)


def test_rounding_is_no_win_over_identical_models(api):
    fit = api.fit(api.upload(np.repeat(scores(1, 30, 1), 3, axis=1)))
    evaluation = api.evaluate(fit, api.upload(np.repeat(scores(2, 300, 1), 3, axis=1), "test"))
    assert "is level with m0" in evaluation["verdict"]
    assert {comparison["difference"] for comparison in evaluation["comparisons"]} == {0}


@pytest.mark.parametrize(
    ("scale", "cell"), [("log_density", -1.7e308), ("minus_two_log", 1e300), ("prediction", 1e140)]
)
def test_a_cell_that_would_overflow_a_sum_is_refused_with_the_limit(api, scale, cell):
    response = api.try_upload([[1, 2], [3, cell]], scale=scale, y=[1, 2])
    problem = refused(response, 422)
    assert (problem["row"], problem["column"]) == (2, "m1")
    assert "1e100" in problem["detail"]
