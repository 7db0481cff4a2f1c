"""From a fit on class probabilities to its evaluation and its use, held against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tests.classes.cases import CLASSES, MODELS, classifiers, declared, reordered
from tests.dashboard.pages import page_of, visit
from tests.harness import ok, refused

METHODS = [
    {},
    {"method": "stacking"},
    {"method": "stacking", "loss": "brier"},
    {"method": "log_pool"},
    {"method": "meta"},
    {"method": "meta", "learner": "boosting"},
    {"method": "equal"},
]


def predict(api, fit, values, **fields):
    return api.post(f"/v1/fits/{fit['id']}/predictions", models=MODELS, values=values, **fields)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("options", METHODS, ids=lambda options: "-".join(options.values()))
def test_an_evaluation_measures_the_forecasts_that_are_served(api, options, n_classes):
    fit = api.fit(api.upload(**declared(1, n_classes=n_classes)), **options)
    assert fit["method"] == options.get("method", "auto")
    assert bool(fit["weights"]) != bool(fit["why_no_weights"])
    values, y = classifiers(2, n_classes=n_classes)
    forecast = np.array(ok(predict(api, fit, values))["values"])
    backward = reordered(declared(2, n_classes=n_classes), list(range(n_classes))[::-1])
    evaluation = api.evaluate(fit, api.upload(role="test", **backward))

    def measured(forecast):
        stated = forecast[:, 1] if n_classes == 2 else forecast
        return {
            "accuracy": metrics.accuracy_score(y, forecast.argmax(axis=1)),
            "auc": metrics.roc_auc_score(y, stated, multi_class="ovr"),
            "brier": metrics.brier_score_loss(y, stated),
            "log_loss": metrics.log_loss(y, stated),
        }

    ours, equal = measured(forecast), measured(values.mean(axis=1))
    assert evaluation["metrics"] == pytest.approx(ours)
    loss = "brier" if "loss" in options else "log_loss"
    assert (evaluation["mean_score"], evaluation["better"]) == (pytest.approx(ours[loss]), "lower")
    paired = next(c for c in evaluation["comparisons"] if c["kind"] == "equal")["metrics"]
    assert {name: each["difference"] for name, each in paired.items()} == pytest.approx(
        {name: ours[name] - equal[name] for name in ours}, abs=1e-12
    )
    if n_classes == 2:
        bins = [(each["observed"], each["forecast"]) for each in evaluation["reliability"]]
        assert np.allclose(bins, np.transpose(calibration_curve(y, forecast[:, 1], n_bins=10)))
    assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]
    assert f"{ours['accuracy']:.1%}" in page_of(api, evaluation).text
    assert (fit["why_no_weights"] or "Weights").replace("`", "") in page_of(api, fit).text


@pytest.fixture
def fit(api):
    return api.fit(api.upload(**declared(1)))


def test_auto_keeps_its_table_and_is_a_repeat_the_next_day(api, fit):
    assert sum(line["share"] for line in fit["selection"]["combiners"]) == pytest.approx(1)
    assert set(fit["diagnostics"]["importance"]["models"]) == set(MODELS)
    assert ok(api.try_fit(api.upload(**declared(1)), method="auto"), 200)["id"] == fit["id"]
    assert api.verification()["valid"]


def test_classes_are_matched_by_name_in_a_prediction(api, fit):
    values = classifiers(2, 5)[0]
    plain = np.array(ok(predict(api, fit, values))["values"])
    answer = ok(predict(api, fit, values[:, :, [2, 0, 1]], classes=["EEL", "cat", "dog"]))
    assert np.allclose(answer["values"], plain[:, [2, 0, 1]])
    assert answer["classes"] == ["EEL", "cat", "dog"]
    assert (
        "'cow'" in refused(predict(api, fit, values, classes=["cow", "cat", "dog"]), 422)["detail"]
    )
    assert (
        "for the class 'eel'"
        in refused(predict(api, fit, values[:, :, 0], classes=CLASSES[:2]), 422)["detail"]
    )
    assert "row 1, column 'sharp' sums" in refused(predict(api, fit, values / 2), 422)["detail"]


def test_one_number_in_gives_one_number_out(api):
    fit, values = api.fit(api.upload(**declared(1, n_classes=2))), classifiers(2, 5, 2)[0]
    both = np.array(ok(predict(api, fit, values))["values"])
    assert ok(predict(api, fit, values[:, :, 1]))["values"] == pytest.approx(both[:, 1])
    first = ok(predict(api, fit, values[:, :, 0], classes=["dog", "cat"]))
    assert first["values"] == pytest.approx(both[:, 0])


def test_contributions_add_up_to_the_forecast(api, fit):
    answer = ok(
        predict(api, fit, classifiers(2, 5)[0][:, :, ::-1], classes=CLASSES[::-1], explain=True)
    )
    found = answer["contributions"]
    assert np.allclose(np.sum(found["values"], axis=1) + found["base"], answer["values"])
    assert list(found["overall"].values()) == pytest.approx(
        np.abs(found["values"]).mean(axis=(0, 2))
    )


def test_a_linear_stack_is_explained_from_its_stacking_set(api):
    values = classifiers(1)[0][:, :, 0]
    fit = api.fit(api.upload(values, models=MODELS, scale="prediction", y=values @ [0.2, 0.3, 0.5]))
    found = ok(predict(api, fit, [[1, 1, 1]], explain=True))["contributions"]
    assert found["values"][0] == pytest.approx([0.2, 0.3, 0.5] * (1 - values.mean(axis=0)))


def test_a_test_set_needs_the_classes_of_the_fit(api, fit):
    test = api.upload(role="test", **declared(2, n_classes=2))
    problem = refused(api.try_evaluate(fit, test), 409, "incompatible-test-set")
    assert "'cat', 'dog', 'eel'" in problem["detail"]


def test_mislabelled_columns_of_a_test_set_are_implausible(api):
    fit = api.fit(api.upload(**declared(1, 300)), method="stacking")
    test = api.upload(role="test", **declared(2, 300) | {"classes": ["dog", "eel", "cat"]})
    refused(api.try_evaluate(fit, test), 409, "implausible-test-set")


def test_batches_rivals_and_challenges_may_each_order_the_classes(api, fit):
    rival = api.fit(api.upload(**reordered(declared(3), [1, 2, 0])), method="log_pool")
    orders = {4: [2, 1, 0], 5: [0, 2, 1]}
    budget = {"challenges": {"budget": 1, "wins": 1}}
    batches = [
        api.upload(role="test", **reordered(declared(s), o), **budget) for s, o in orders.items()
    ]
    worst = api.fit(
        api.upload(**reordered(declared(6), [2, 0, 1])), method="fixed", weights={"noisy": 1}
    )
    assert ok(api.try_challenge(rival, worst, batches[0]))["won"]
    evaluation = ok(api.try_pool(fit, *batches, against_fits=[rival["id"]]))
    values, y = map(np.concatenate, zip(*map(classifiers, orders), strict=True))
    ours, theirs = (
        metrics.log_loss(
            y, ok(predict(api, each, values, classes=CLASSES))["values"], normalize=False
        )
        for each in (fit, rival)
    )
    assert evaluation["score"] == pytest.approx(ours)
    assert evaluation["comparisons"][-1]["difference"] == pytest.approx(ours - theirs)


def test_a_fit_without_weights_is_registered_compared_and_served(api, fit):
    api.register("pets", fit)
    version = ok(api.get("/v1/registry/pets/latest", **api.scoped()))
    assert (version["why_no_weights"], version["classes"]) == (fit["why_no_weights"], CLASSES)
    assert "no weighted sum" in visit(api, "/registry/pets", project=api.project).text
    body = {"models": MODELS, "values": classifiers(2, 3)[0]}
    by_name = ok(api.post(f"/v1/registry/pets/latest/predictions?project={api.project}", **body))
    assert by_name == ok(predict(api, fit, body["values"])) | {"version": 1}
    other = api.fit({"id": fit["matrix_id"]}, method="equal")
    comparison = ok(api.get(f"/v1/fits/{fit['id']}/comparison/{other['id']}"))
    assert comparison["max_weight_difference"] is None
    assert "cannot be compared" in visit(api, f"/compare?fit={fit['id']}&fit={other['id']}").text


@pytest.mark.parametrize(
    ("method", "kinds"),
    [("log_pool", ["cross_validation", "drop_model"]), ("stacking", ["bootstrap", "influence"])],
)
def test_analyses_run_and_are_drawn(live, method, kinds):
    fit = live.fit(live.upload(**declared(1, 40)), method=method)
    options = {"cross_validation": {"folds": 2}, "bootstrap": {"replicates": 20}}
    for kind in kinds:
        analysis = live.finished(live.start_analysis(fit, kind, **options.get(kind, {})))
        assert analysis["result"]["summary"] in page_of(live, fit).text
