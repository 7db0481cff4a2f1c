"""Datasets for the tests, and short ways to fit them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax

from stackledger.stacking import (
    Dataset,
    Labels,
    Mixture,
    evaluate,
    fit,
    fit_and_diagnose,
    resolve_options,
)
from tests.reference import DATA


def labels(values):
    codes, names = pd.factorize(np.asarray(values))
    return Labels(codes, [str(name) for name in names])


def dataset(values, models=None, **columns):
    """Column-major and read-only, as the service hands it over."""
    values = np.array(values, dtype=float, order="F")
    values.flags.writeable = False
    for name in ("y", "row_weights"):
        if columns.get(name) is not None:
            columns[name] = np.array(columns[name], dtype=float)
            columns[name].flags.writeable = False
    return Dataset(tuple(models or (f"m{m}" for m in range(values.shape[1]))), values, **columns)


def probabilities(row_weights=None, **columns):
    with np.errstate(divide="ignore"):
        return dataset(np.log(list(columns.values())).T, columns, row_weights=row_weights)


def predictions(y, **columns):
    return dataset(np.transpose(list(columns.values())), columns, y=y)


def random_scores(seed, n_rows=120, n_models=5):
    generator = np.random.default_rng(seed)
    y = generator.standard_t(5, (n_rows, 1))
    means, deviations = generator.normal(0, 0.7, n_models), generator.uniform(0.6, 2, n_models)
    return -(((y - means) / deviations) ** 2) / 2 - np.log(deviations)


def random_predictions(seed, n_rows=120, n_models=5):
    """Positive predictions and outcomes, which suit every loss."""
    generator = np.random.default_rng(seed)
    truth = np.exp(generator.normal(1, 0.5, n_rows))
    noise = generator.normal(size=(n_rows, n_models)) * generator.uniform(0.1, 0.8, n_models)
    return truth[:, None] * np.exp(noise), truth * generator.gamma(8, 1 / 8, n_rows)


def random_classes(seed, n_rows=120, n_models=5, n_classes=3):
    """Noisy views of the true scores, some too sure and some too unsure; and the classes."""
    generator = np.random.default_rng(seed)
    truth = generator.normal(0, 1.5, (n_rows, 1, n_classes))
    seen = truth + generator.normal(size=(n_rows, n_models, n_classes))
    y = (truth[:, 0] + generator.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    return softmax(seen * generator.uniform(0.5, 1.5, (n_models, 1)), axis=2), 1.0 * y


LEVELS = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95])


def random_normals(seed, n_rows=120, n_models=5):
    """Noisy views of the true mean, some too sure and some too unsure; and the outcomes."""
    generator = np.random.default_rng(seed)
    truth, shape = generator.normal(0, 2, (n_rows, 1)), (n_rows, n_models)
    means = truth + generator.normal(size=shape) * generator.uniform(0.4, 1.2, n_models)
    sds = generator.uniform(0.7, 1.6, n_models) * generator.uniform(0.8, 1.25, shape)
    return np.stack([means, sds], axis=2), truth[:, 0] + generator.normal(size=n_rows)


def distributions(kind, normals, y, n_draws=12, **columns):
    """Those normal distributions, on the scale `kind`."""
    means, sds = normals[..., :1], normals[..., 1:]
    values, parts = normals, ("mean", "sd")
    if kind == "quantiles":
        values, parts = means + sds * ndtri(LEVELS), [repr(level) for level in LEVELS.tolist()]
    elif kind == "draws":
        noise = np.random.default_rng(1000).normal(size=(*normals.shape[:2], n_draws))
        values, parts = means + sds * noise, [str(draw + 1) for draw in range(n_draws)]
    return dataset(values, y=y, scale=kind, parts=parts, **columns)


def with_missing(data, share=0.15, seed=0):
    """Every row keeps a forecast."""
    generator, values = np.random.default_rng(seed), data.values.copy(order="F")
    absent = generator.random(values.shape[:2]) < share
    absent[absent.all(axis=1), 0] = False
    values[absent] = np.nan
    return replace(data, values=values, has_missing=True)


def cells_of(forecast):
    return forecast.summary() if isinstance(forecast, Mixture) else forecast


def classes(values, y, models=None, parts=None, **columns):
    parts = parts or "abcdefghij"[: np.shape(values)[2]]
    return dataset(values, models, y=y, scale="probabilities", parts=tuple(parts), **columns)


def reference(case, file="stacking.csv", **extra):
    table = pd.read_csv(DATA / case / file)
    if "observation" in table:
        extra["clusters"] = labels(table["subject"])
    if "educ_group" in table:
        extra["groups"] = labels(table["educ_group"])
    described = ["id", "subject", "observation", "y", "exposure", "educ_group", "observed_class"]
    values = table.drop(columns=described, errors="ignore")
    return dataset(values, list(values.columns), y=table.get("y"), **extra)


def reference_classes(case, part):
    table = pd.read_parquet(DATA / "classes" / case / f"{part}.parquet")
    cells = [column.split(":") for column in table if ":" in column]
    models, parts = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    values = np.stack([table[[f"{model}:{part}" for part in parts]] for model in models], axis=1)
    return classes(values, [parts.index(str(label)) for label in table["y"]], models, parts)


def options_for(data, **requested):
    return resolve_options(data.kind, data.models, **requested)


def fitted(data, **requested):
    return fit(data, options_for(data, **requested))


def weights_of(data, **requested):
    return np.array(list(fitted(data, **requested).weights.values()))


def diagnosed(data, **requested):
    return fit_and_diagnose(data, options_for(data, **requested))[1]


def codes(diagnostics):
    return {finding.code: finding.message for finding in diagnostics.findings}


def evaluated(stacking, test, **requested):
    options = options_for(stacking, **requested)
    result, diagnostics = fit_and_diagnose(stacking, options)
    best = diagnostics.best_model
    return evaluate(test, result.stack, options.rule, fit_models=stacking.models, best_model=best)


def comparison(evaluation, against):
    return next(each for each in evaluation.comparisons if each.against == against)
