"""Class probabilities through the client, the command line and scikit-learn."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

from stackledger.client.adapters.sklearn import holdout_matrix, out_of_fold_matrix
from tests.classes.cases import CLASSES, MODELS
from tests.classes.test_uploads import JSON, wide
from tests.cli.conftest import client, run

__all__ = ["client", "run"]

ARRAYS = dict(zip(MODELS, JSON["values"].swapaxes(0, 1), strict=True))
FRAMES = {model: pd.DataFrame(cells, columns=CLASSES) for model, cells in ARRAYS.items()}
HELD = {
    "array": (JSON["values"], {"models": MODELS, "classes": np.array(CLASSES)}),
    "arrays by model": (ARRAYS, {"classes": CLASSES}),
    "frames by model": (FRAMES, {}),
    "two levels of columns": (pd.concat(FRAMES, axis=1), {}),
    "wide frame": (wide().drop(columns=["id", "y"]), {}),
}


@pytest.mark.parametrize("held", HELD)
def test_what_a_user_holds_is_uploaded_and_predicted_from(client, live_server, held):
    data, options = HELD[held]
    rows = {field: JSON[field] for field in ("y", "observations", "unit", "scale")}
    matrix = client.upload(data, role="stacking", **rows, **options)
    assert np.array_equal(client.download(matrix).values, JSON["values"])
    fit = client.fit(matrix, method="equal")
    for reference in (fit, fit.id):
        assert np.allclose(
            client.predict(reference, data, **options).values, JSON["values"].mean(axis=1)
        )


@pytest.mark.parametrize("labels", [[0, 1, 2], ["b", "a:1", "c"], [False, True, True]])
def test_classifiers_go_from_scikit_learn_to_a_served_stack(client, labels):
    features, y = load_iris(return_X_y=True)
    y, is_test = np.array(labels)[y], np.arange(150) % 3 == 0
    features = features[:, :2] + np.random.default_rng(0).normal(0, 0.2, (150, 2))
    models = {"linear": LogisticRegression(), "bayes": GaussianNB()}
    names = np.array([f"iris-{row}" for row in range(150)])
    stacking = out_of_fold_matrix(models, features[~is_test], y[~is_test], ids=names[~is_test])
    fit = client.fit(client.upload(stacking, role="stacking"))
    fitted = {name: model.fit(features[~is_test], y[~is_test]) for name, model in models.items()}
    test = holdout_matrix(fitted, features[is_test], y[is_test], ids=names[is_test])
    evaluation = client.evaluate(fit, client.upload(test, role="test"))
    output = {name: model.predict_proba(features[is_test]) for name, model in fitted.items()}
    assert evaluation.mean_score == pytest.approx(
        log_loss(y[is_test], client.predict(fit, output).values)
    )
    assert "held-out mean" in str(fit)
    assert "(equal weights): auc" in str(evaluation)


def test_the_command_line_goes_from_a_file_to_explained_forecasts(run, client, tmp_path):
    wide().to_csv(file := tmp_path / "oof.csv", index=False)
    declaration = ["--role", "stacking", "--unit", "observation", "--scale", "probabilities", "-q"]
    matrix = run("upload", file, *declaration).stdout.strip()
    fit = run("fit", matrix, "--method", "meta", "--learner", "linear", "-q").stdout.strip()
    printed = pd.read_csv(io.StringIO(run("predict", fit, file, "--explain").stdout))
    assert printed["id"].tolist() == JSON["observations"]
    expected = np.array(client.predict(fit, JSON["values"], MODELS).values)
    for at, name in enumerate(CLASSES):
        assert np.allclose(printed[f"stack:{name}"], expected[:, at])
        parts = [f"base:{name}", *(f"from {model}:{name}" for model in MODELS)]
        assert np.allclose(printed[parts].sum(axis=1), expected[:, at])
