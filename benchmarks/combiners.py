"""The forecasts of `auto` beside its peers', and the speed of fits of class probabilities."""

import json
import warnings
from functools import partial

import numpy as np
from scipy.special import softmax
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict, train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from benchmarks.timing import best_seconds, report, report_limit
from stackledger.stacking import Dataset, Options, fit, measures
from stackledger.stacking.arrays import Floats
from tests.reference import DATA
from tests.stacking.cases import reference, reference_classes

GREEDY_STEPS = 100
SPLITS = 5
# Of RMSE, in percent. Two sound meta-models differ by this much from one split to the next.
LEVEL = 0.5


def main() -> None:
    if DATA.is_dir():
        _classes()
        _predictions()
    else:
        print("Forecast quality needs STACKLEDGER_REFERENCE_DATA.")
    _speed(np.random.default_rng())


def _classes() -> None:
    ratios = []
    for case in sorted((DATA / "classes").iterdir()):
        stacking, test = (reference_classes(case.name, part) for part in ("stacking", "test"))
        forecast = fit(stacking, Options()).stack.combine(test.on_working_scale())
        ours = measures(test, forecast)["log_loss"]
        peers = json.loads((case / "expected.json").read_text())["test_log_loss"]
        peer = min(peers["greedy_selection"], peers["scikit_learn"])
        ratios.append(ours / peer)
        label = f"{case.name}: log loss {ours:.4f}, above the better peer's {peer:.4f} by"
        report_limit(label, 100 * (ratios[-1] - 1), 3, "%")
    report_limit("their geometric mean", 100 * np.expm1(np.log(ratios).mean()), -3, "%")


def _predictions() -> None:
    """RidgeCV on the out-of-fold predictions is StackingRegressor's default meta-model."""
    cases = {
        case: [(reference(case), reference(case, "test.csv"))]
        for case in ("car_frequency", "car_severity", "forest_fires")
    }
    diabetes = datasets.load_diabetes(return_X_y=True)
    cases["diabetes"] = [_regressors(*diabetes, seed) for seed in range(SPLITS)]
    for case, splits in cases.items():
        ours = theirs = 0.0
        for stacking, test in splits:
            auto = fit(stacking, Options(method="auto")).stack
            ridge = RidgeCV().fit(stacking.values, stacking.y)
            ours += np.mean((auto.combine(test) - test.y) ** 2) / len(splits)
            theirs += np.mean((ridge.predict(test.values) - test.y) ** 2) / len(splits)
        label = f"{case}: RMSE {ours**0.5:.4g}, above RidgeCV's {theirs**0.5:.4g} by"
        report_limit(label, 100 * ((ours / theirs) ** 0.5 - 1), LEVEL, "%")


def _regressors(table: Floats, y: Floats, seed: int) -> tuple[Dataset, Dataset]:
    models = {
        "ridge": make_pipeline(StandardScaler(), RidgeCV()),
        "neighbours": make_pipeline(StandardScaler(), KNeighborsRegressor(10)),
        "tree": DecisionTreeRegressor(min_samples_leaf=10, random_state=seed),
        "forest": RandomForestRegressor(30, random_state=seed),
        "boosting": HistGradientBoostingRegressor(max_iter=50, random_state=seed),
    }
    known, new, known_y, new_y = train_test_split(table, y, test_size=0.35, random_state=seed)
    folds = KFold(5, shuffle=True, random_state=seed)
    held_out = [cross_val_predict(model, known, known_y, cv=folds) for model in models.values()]
    refitted = [model.fit(known, known_y).predict(new) for model in models.values()]
    return (
        Dataset(list(models), np.transpose(held_out), known_y),
        Dataset(list(models), np.transpose(refitted), new_y),
    )


def _speed(generator: np.random.Generator) -> None:
    everyday, large = _classifiers(generator, 3000, 6, 2), _classifiers(generator, 100_000, 10, 10)
    for data, shape in ((everyday, "3,000 x 6 x 2"), (large, "100,000 x 10 x 10")):
        ours = best_seconds(partial(fit, data, Options(method="stacking")))
        theirs = best_seconds(partial(_greedy_selection, data), repeats=2)
        report(f"linear pool, {shape}", ours, "100 greedy steps", theirs, 10)
    report_limit("auto, 3,000 x 6 x 2", best_seconds(partial(fit, everyday, Options())), 1, "s")
    ours = best_seconds(partial(fit, large, Options()), repeats=1)
    table = large.values.reshape(large.n_rows, -1)
    with warnings.catch_warnings(action="ignore"):
        peer = LogisticRegressionCV(scoring="neg_log_loss")
        theirs = best_seconds(partial(peer.fit, table, large.y), repeats=1)
    report("auto, 100,000 x 10 x 10", ours, "LogisticRegressionCV", theirs, 1)


def _classifiers(generator: np.random.Generator, n_rows: int, n_models: int, k: int) -> Dataset:
    """Each sees the true scores through noise, partly shared, and is too sure or too unsure."""
    truth = generator.normal(0, 2, (k, 1, n_rows))
    noise = generator.normal(size=(k, n_models, n_rows)) * generator.uniform(0.5, 2, (n_models, 1))
    seen = truth + noise + generator.normal(0, 0.5, truth.shape)
    values = softmax(seen * generator.uniform(0.5, 1.5, (n_models, 1)), axis=0).T
    y = (truth[:, 0] + generator.gumbel(size=(k, n_rows))).argmax(axis=0)
    models, classes = [f"m{m}" for m in range(n_models)], [f"c{c}" for c in range(k)]
    return Dataset(models, values, 1.0 * y, scale="probabilities", parts=classes)


def _greedy_selection(data: Dataset) -> Floats:
    """Caruana's, at its quickest: on the observed class alone, for all the models at once."""
    lines = data.reduced().values.T
    total, counts = np.zeros(data.n_rows), np.zeros(len(lines))
    for _ in range(GREEDY_STEPS):
        chosen = np.log((total + lines).clip(1e-15)).sum(axis=1).argmax()
        total += lines[chosen]
        counts[chosen] += 1
    return counts / GREEDY_STEPS


if __name__ == "__main__":
    main()
