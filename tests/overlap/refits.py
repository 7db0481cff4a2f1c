"""Pairs of tables whose rows are paired by position: refits, and other units laid out alike.

The benchmark uses them too. A family takes a generator and a number of rows, and gives two tables.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from stackledger.domain.overlap.agreement import rows_agree, summarise_rows
from tests.overlap import splits
from tests.overlap.splits import content, normal_log_density, rows_of

NOT_MODELS = {"", "id", "subject", "observation", "y", "exposure", "educ_group", "observed_class"}
RECORDS = 8


def summary(table, erased=False):
    values, is_prediction = table.values, table.scale == "prediction"
    if table.scale == "density":
        with np.errstate(divide="ignore"):
            values = np.log(values)
    if erased:
        values = values[:, :6] - np.maximum(values[:, :6].max(axis=1, keepdims=True), -1e30)
    y = None if erased else table.y
    return summarise_rows(values, y, is_prediction=is_prediction, has_levels=not erased)


def agree(one, other, erased=False, **options):
    n = min(one.n_rows, other.n_rows)
    return rows_agree(summary(one)[:n], summary(other, erased)[:n], **options)


def read(path):
    """A real table, and its first column."""
    frame = pl.read_csv(path, infer_schema_length=None)
    if any(":" in column for column in frame.columns):
        return _of_observed_class(frame), frame[:, 0].to_numpy()
    values = frame.drop(NOT_MODELS, strict=False).cast(pl.Float64).to_numpy()
    y = frame["y"].cast(pl.Float64).to_numpy() if "y" in frame else None
    scale = "prediction" if y is not None else "log_density" if values.min() < 0 else "density"
    return content(values, scale, y=y), frame[:, 0].to_numpy()


def _of_observed_class(frame):
    """From columns named model:class."""
    classes, y = np.unique(frame["y"].cast(pl.String).to_numpy(), return_inverse=True)
    by_class = [frame.select(c for c in frame.columns if c.endswith(f":{k}")) for k in classes]
    values = np.array([part.to_numpy() for part in by_class])[y, np.arange(len(y))]
    return content(values, "density", y=y.astype(float))


def paired_by_id(path, other_path):
    (one, ids), (other, other_ids) = read(path), read(other_path)
    _, rows, other_rows = np.intersect1d(ids, other_ids, return_indices=True)
    return rows_of(one, rows), rows_of(other, other_rows)


def summed_and_subjects(records_path, subjects_path):
    """Summaries of the records, added up by subject, and those of the subjects."""
    (records, subject_of_row), (subjects, ids) = read(records_path), read(subjects_path)
    summaries = summary(records)
    return np.array([summaries[subject_of_row == i].sum(axis=0) for i in ids]), summary(subjects)


def some_rows(rng, n_rows, size):
    return np.sort(rng.choice(n_rows, size, replace=False))


def models_of(table, columns):
    return content(table.values[:, columns], table.scale, y=table.y)


def some_models(rng, table):
    m = len(table.models)
    return models_of(table, rng.permutation(m)[: rng.integers(1, m + 1)])


# Refits. Each side is cross-validated afresh, on its own folds or on bootstrap samples of them.
def _cross_validated(rng, n_units, fit_and_score):
    folds, bootstrap = rng.permutation(n_units) % 5, rng.random() < 0.5
    parts = []
    for fold in range(5):
        train = np.flatnonzero(folds != fold)
        parts.append(fit_and_score(rng.choice(train, len(train)) if bootstrap else train))
    return np.array(parts)[folds, np.arange(n_units)]


def _design(rng, n):
    """The tables share n units of a larger study."""
    x = np.c_[np.ones(n + 60), rng.normal(size=(n + 60, 4))]
    return x, x @ [0, 1, 0.6, 0.3, 0]


def _least_squares(x, y, train):
    return np.transpose(
        [x[:, :k] @ np.linalg.lstsq(x[train, :k], y[train])[0] for k in range(2, 6)]
    )


def regression_predictions(rng, n):
    x, signal = _design(rng, n)
    y = signal + rng.normal(size=len(x))
    sides = (_cross_validated(rng, len(x), lambda t: _least_squares(x, y, t)) for _ in range(2))
    return [content(values[:n], "prediction", y=y[:n]) for values in sides]


def _regression_scores(rng, n):
    x, signal = _design(rng, n)
    y = signal + rng.normal(size=len(x))

    def score(train):
        means = _least_squares(x, y, train)
        return normal_log_density(y[:, None], means, (y[:, None] - means)[train].std(axis=0))

    return [content(_cross_validated(rng, len(x), score)[:n]) for _ in range(2)], y[:n]


def regression_scores(rng, n):
    return _regression_scores(rng, n)[0]


def _classifier_scores(rng, n):
    x, signal = _design(rng, n)
    y = rng.random(len(x)) < expit(signal)

    def logits(seen, train):
        rows, beta, ridge = seen[train], np.zeros(seen.shape[1]), np.eye(seen.shape[1])
        for _ in range(4):
            p = expit(rows @ beta)
            curvature = (rows.T * p * (1 - p)) @ rows + ridge
            beta += np.linalg.solve(curvature, rows.T @ (y[train] - p) - beta)
        return seen @ beta

    def score(train):
        margins = np.where(y, 1, -1) * [logits(x[:, :k], train) for k in (2, 3, 5)]
        return -np.logaddexp(0, -margins).T

    return [content(_cross_validated(rng, len(x), score)[:n]) for _ in range(2)], y[:n]


def classifier_scores(rng, n):
    return _classifier_scores(rng, n)[0]


def mixed_model_scores(rng, n):
    """Joint densities of two to eight records per subject, with a random intercept."""
    x, signal = _design(rng, n)
    counts = rng.integers(2, RECORDS + 1, len(x))
    means = signal + rng.normal(size=len(x)) * np.sqrt(1 + 1 / counts)
    squares = rng.chisquare(counts - 1)

    def score(train):
        within = squares[train].sum() / (counts[train] - 1).sum()
        errors = means[:, None] - _least_squares(x, means, train)
        between = np.maximum(errors[train].var(axis=0) - within * np.mean(1 / counts[train]), 0.01)
        of_mean = normal_log_density(errors, 0, np.sqrt(between + within / counts[:, None]))
        of_rest = squares / within + (counts - 1) * np.log(2 * np.pi * within) + np.log(counts)
        return of_mean - of_rest[:, None] / 2

    return [content(_cross_validated(rng, len(x), score)[:n]) for _ in range(2)]


def _in_order_of(key, tables):
    return [rows_of(table, np.argsort(key, kind="stable")) for table in tables]


def predictions_sorted_by_outcome(rng, n):
    tables = regression_predictions(rng, n)
    return _in_order_of(tables[0].y, tables)


def scores_sorted_by_outcome(rng, n):
    tables, y = _regression_scores(rng, n)
    return _in_order_of(y, tables)


def scores_sorted_by_class(rng, n):
    tables, y = _classifier_scores(rng, n)
    return _in_order_of(y, tables)


def scores_sorted_by_one_model(rng, n):
    tables = regression_scores(rng, n)
    return _in_order_of(tables[0].values[:, 0], tables)


REFITS = [regression_predictions, regression_scores, classifier_scores, mixed_model_scores]
SORTED_REFITS = [
    predictions_sorted_by_outcome,
    scores_sorted_by_outcome,
    scores_sorted_by_class,
    scores_sorted_by_one_model,
]


# Honest pairs: other units, under the same models and the same design.
def unordered(rng, n):
    """Coarse scores, ties, heavy tails and -inf among them."""
    both = rng.choice(splits.CONTINUOUS + splits.COARSE)(rng, 2 * n, rng.choice([2, 3, 6]))
    return rows_of(both, range(n)), rows_of(both, range(n, 2 * n))


def sorted_by_score(rng, n):
    return [rows_of(t, np.argsort(summary(t)[:, 0])) for t in unordered(rng, n)]


def sorted_by_first_model(rng, n):
    return [rows_of(t, np.argsort(t.values[:, 0])) for t in unordered(rng, n)]


def sorted_by_outcome(rng, n):
    skill, offsets, as_scores = rng.uniform(0, 0.9), rng.normal(0, 0.3, 4), rng.random() < 0.5

    def table():
        y = np.sort(rng.normal(size=n))
        means = offsets + skill * (y[:, None] + rng.normal(0, 0.5, (n, 1)) + rng.random((n, 4)))
        if as_scores:
            return content(normal_log_density(y[:, None], means, 1))
        return content(means, "prediction", y=y)

    return table(), table()


def _around(rng, pattern):
    """Scores whose level and spread follow the pattern, from faintly to almost exactly."""
    noise = np.exp(rng.uniform(np.log(0.03), np.log(3)))
    level, spread = pattern + noise * rng.normal(size=(2, 2, len(pattern)))
    gaps = np.logaddexp(0, spread)[:, :, None] * [0, 0.3, 0.6]
    return [content(values) for values in level[:, :, None] - gaps]


def sorted_by_group(rng, n):
    n_groups = rng.integers(2, min(n // 4, 10) + 1)
    return _around(rng, rng.normal(size=n_groups)[np.sort(rng.integers(n_groups, size=n))])


def common_trend(rng, n):
    return _around(rng, np.sin(np.linspace(0, rng.uniform(1, 10), n) + rng.uniform(0, 6)))


def cyclic_design(rng, n):
    period = rng.choice([p for p in (2, 3, 4, 5, 7, 8, 10, 24, 51) if 2 * p <= n])
    return _around(rng, np.resize(rng.normal(size=period), n))


def clustered_in_subjects(rng, n):
    """Eight records each, some of them with a time pattern that all subjects share."""
    in_time = np.resize(np.exp(-np.arange(RECORDS) / 2), n) * rng.choice([0, 3])
    subjects = rng.normal(size=(2, n, 1))[:, np.arange(n) // RECORDS] * rng.uniform(0.3, 3)
    return [
        replace(table, values=table.values + effects * [1, 0.9, 0.8])
        for table, effects in zip(_around(rng, in_time), subjects, strict=True)
    ]


def zero_inflated(rng, n):
    share, is_count, is_sorted = rng.uniform(0.01, 0.5), rng.random() < 0.5, rng.random() < 0.5

    def table():
        y = (rng.random(n) < share) * (1.0 + rng.poisson(0.3, n) if is_count else rng.pareto(1, n))
        return content(rng.gamma(2, size=(n, 3)), "prediction", y=np.sort(y) if is_sorted else y)

    return table(), table()


def outcomes_fixed_by_design(rng, n):
    """Both tables have the very same classes, in blocks or in turn."""
    y = np.arange(n) % rng.integers(2, min(n // 2, 10) + 1) * 1.0
    y = np.sort(y) if rng.random() < 0.5 else y
    return [replace(table, y=y) for table in _around(rng, y / y.std())]


def typed_by_hand(rng, n):
    """A few rows, repeated in turn or in blocks, and perhaps made distinct by a drift."""
    rows = np.arange(n) % rng.integers(2, 6)
    rows = np.sort(rows) if rng.random() < 0.5 else rows
    drift = rng.choice([0, 0.001]) * np.arange(n)[:, None] / n
    typed = -rng.integers(1, 30, (5, 3)) / 10
    return content(typed[rows] - drift), content(1.5 * typed[rows] - drift)


HONEST = [
    unordered,
    sorted_by_score,
    sorted_by_first_model,
    sorted_by_outcome,
    sorted_by_group,
    common_trend,
    cyclic_design,
    clustered_in_subjects,
    zero_inflated,
    outcomes_fixed_by_design,
    typed_by_hand,
]
