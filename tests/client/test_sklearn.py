import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import LinearSVC

from stackledger.client import InvalidInputError
from stackledger.client.adapters.sklearn import holdout_matrix, out_of_fold_matrix
from stackledger.errors import LookAheadError

GROUPS = np.arange(60) // 3
FEATURES = np.random.default_rng(0).normal(size=(60, 2))
Y = FEATURES[:, 0] + np.random.default_rng(1).normal(size=60)
LABELS = np.where(Y > 0.5, "high", "low")


def test_grouped_folds_hide_a_rows_own_group():
    memory, features, y = {"nearest": KNeighborsRegressor(1)}, GROUPS[:, None], GROUPS * 1.0
    assert (out_of_fold_matrix(memory, features, y).values[:, 0] == y).any()
    assert (out_of_fold_matrix(memory, features, y, groups=GROUPS).values[:, 0] != y).all()


def test_models_share_folds_whatever_the_splitter():
    twins = {"a": DummyRegressor(), "b": DummyRegressor()}
    matrix = out_of_fold_matrix(twins, FEATURES, Y, cv=KFold(shuffle=True))
    np.testing.assert_array_equal(*matrix.values.T)


def test_fit_parameters_reach_their_model():
    weights = np.linspace(1, 9, 60)
    matrix = out_of_fold_matrix(
        {"plain": DummyRegressor(), "weighted": DummyRegressor()},
        FEATURES,
        Y,
        cv=LeaveOneOut(),
        fit_params={"weighted": {"sample_weight": weights}},
    )
    assert matrix.values[0] == pytest.approx([Y[1:].mean(), np.average(Y[1:], weights=weights[1:])])


def test_classifiers_can_give_only_the_probability_of_the_observed_class():
    matrix = out_of_fold_matrix(
        {"prior": DummyClassifier()}, FEATURES, LABELS, cv=LeaveOneOut(), scale="density"
    )
    assert matrix.values[:, 0] == pytest.approx(
        [((own == LABELS).sum() - 1) / 59 for own in LABELS]
    )
    fitted = {"prior": DummyClassifier().fit(FEATURES, LABELS)}
    test = holdout_matrix(fitted, FEATURES[:2], ["low", "unseen"], scale="density")
    assert test.values[:, 0] == pytest.approx([(LABELS == "low").mean(), 0])


def test_a_split_frame_goes_through_the_service_with_its_index_as_ids(client):
    frame = pd.DataFrame(FEATURES).sample(frac=1, random_state=0)
    train, unseen = frame[:40], frame[40:]
    models = {"prior": DummyClassifier(), "logistic": LogisticRegression()}
    stacking = client.upload(
        out_of_fold_matrix(models, train, LABELS[train.index]), role="stacking"
    )
    fitted = {name: model.fit(train, LABELS[train.index]) for name, model in models.items()}
    test = client.upload(holdout_matrix(fitted, unseen, LABELS[unseen.index]), role="test")
    assert (stacking.scheme, test.scheme, test.scale) == ("kfold", "holdout", "probabilities")
    assert client.evaluate(client.fit(stacking), test).checks == ["ids", "values"]


@pytest.mark.parametrize(
    ("models", "options", "cause"),
    [
        ({"a": LinearRegression(), "b": DummyClassifier()}, {}, "regressors, or"),
        ({"a": LinearSVC()}, {}, "no probabilities"),
        ({"a": LinearRegression()}, {"fit_params": {"b": {}}}, "'b'"),
        ({"a": LinearRegression()}, {"groups": GROUPS, "cv": [([0, 3], [1])]}, "groups whole"),
    ],
)
def test_what_cannot_be_stacked_is_named(models, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        out_of_fold_matrix(models, FEATURES, Y, **options)


def test_a_time_series_split_predicts_each_row_from_its_past(client):
    days, y = pd.date_range("2026-01-01", periods=70), np.arange(70.0) ** 0.5
    features, models = (
        np.zeros((70, 1)),
        {"mean": DummyRegressor(), "median": DummyRegressor(strategy="median")},
    )
    matrix = out_of_fold_matrix(
        models, features[:60], y[:60], cv=TimeSeriesSplit(2), times=days[:60]
    )
    assert matrix.values[:, 0] == pytest.approx([y[:20].mean()] * 20 + [y[:40].mean()] * 20)
    stacking = client.upload(matrix, role="stacking")
    stored = client.download(stacking)
    assert (stored.origins[0], stored.targets[0], stored.y[0]) == (
        "2026-01-20",
        "2026-01-21",
        y[20],
    )
    fit, fitted = (
        client.fit(stacking),
        {name: m.fit(features[:60], y[:60]) for name, m in models.items()},
    )
    early = holdout_matrix(fitted, features[60:], y[60:], times=days[60:], origin=days[50])
    with pytest.raises(LookAheadError):
        client.evaluate(fit, client.upload(early, role="test"))


def test_forward_folds_of_a_classifier_may_meet_a_new_class():
    labels = ["a", "b"] * 10 + ["c"] * 10
    matrix = out_of_fold_matrix(
        {"prior": DummyClassifier()}, FEATURES[:30], labels, cv=TimeSeriesSplit(2)
    )
    assert matrix.values[-1, 0].tolist() == [0.5, 0.5, 0]
    assert (matrix.origins[-1], matrix.targets[-1]) == (19, 29)
