"""Honest pairs of stacking and test sets, and the mistakes that spoil one. Also for a benchmark."""

import numpy as np
import polars as pl
from scipy.special import expit

from stackledger.domain.guard.plausibility import SAMPLED_ROWS, Sample
from stackledger.stacking.arrays import evenly_spread
from tests.harness import names
from tests.overlap import splits
from tests.reference import DATA

NOT_MODELS = {"id", "subject", "observation", "date", "y", "exposure", "educ_group"}
NOT_MODELS |= {"observed_class"}


def sample(values, y=None, models=None, n_units=None, record_counts=None):
    values = np.asarray(values, dtype=float)
    rows = evenly_spread(len(values), SAMPLED_ROWS)
    return Sample(
        tuple(models or names(values.shape[1])),
        values[rows],
        None if y is None else np.asarray(y, dtype=float)[rows],
        n_units or len(rows),
        None if record_counts is None else record_counts[rows],
    )


def with_models(one, columns):
    columns = list(columns)
    return one._replace(models=tuple(one.models[c] for c in columns), values=one.values[:, columns])


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


def _of_frame(frame):
    models = [column for column in frame.columns if column not in NOT_MODELS]
    return sample(
        frame.select(models).cast(pl.Float64).to_numpy(),
        frame["y"].to_numpy() if "y" in frame else None,
        models,
        frame["subject"].n_unique() if "subject" in frame else None,
    )


def read(path):
    return _of_frame(pl.read_csv(path, infer_schema_length=None))


def _observed_class(path):
    frame = pl.read_parquet(path)
    models = list(dict.fromkeys(name.split(":")[0] for name in frame.columns if ":" in name))
    rows = frame.iter_rows(named=True)
    return sample(log([[row[f"{m}:{row['y']}"] for m in models] for row in rows]), models=models)


def electric_load(n_stacking_days, n_test_days=None):
    frame = pl.read_csv(DATA / "electric_load" / "experts.csv", infer_schema_length=None)
    return _of_frame(frame[:n_stacking_days]), _of_frame(frame.slice(n_stacking_days, n_test_days))


def real_pairs():
    pairs = {}
    for path in sorted(DATA.glob("*/test*.csv")):
        suffix = "_log" if path.stem.endswith("_log") else ""
        pair = [read(path.with_name(f"stacking{suffix}.csv")), read(path)]
        if pair[0].y is None and pair[0].values.min() >= 0:
            pair = [one._replace(values=log(one.values)) for one in pair]
        pairs[path.parent.name + path.stem.removeprefix("test")] = tuple(pair)
    for path in sorted(DATA.glob("classes/*/test.parquet")):
        sides = (path.with_name("stacking.parquet"), path)
        pairs[f"classes/{path.parent.name}"] = tuple(map(_observed_class, sides))
    if (DATA / "electric_load").is_dir():
        pairs["electric_load"] = electric_load(280)
    return pairs


# Each family takes a generator, the two sizes and the number of models, and gives an honest pair.
def _refit_gain(rng, m):
    """What is left of each model's own error after a refit on a quarter more data."""
    return rng.uniform(0.8, 1.02, m)


def _covariate_shift(rng):
    return rng.uniform(-0.4, 0.4)


def _regression_sides(rng, sizes, m):
    """Outcomes, predictions, and the spread that each model believes in."""
    signal, level = rng.choice([0.2, 1, 5]), rng.choice([0, 0, 3, 100])
    own_error, tails = rng.uniform(0.05, 1, m), rng.choice([1.5, 3, 30])
    slopes, unit = rng.uniform(0.85, 1.05, m), 10 ** rng.uniform(-2, 2)
    drifts = ((0, 1), (_covariate_shift(rng), _refit_gain(rng, m)))
    for n, (shift, gain) in zip(sizes, drifts, strict=True):
        truth = signal * rng.normal(shift, 1, (n, 1))
        y = level + truth[:, 0] + rng.standard_t(tails, n)
        error = own_error * gain * rng.normal(rng.normal(0, 0.15, m), 1, (n, m))
        spread = np.hypot(1, own_error * gain) * rng.lognormal(0, 0.04, m)
        yield unit * y, unit * (level + slopes * truth + error), unit * spread


def regression(rng, sizes, m):
    return [sample(values, y) for y, values, _ in _regression_sides(rng, sizes, m)]


def densities(rng, sizes, m):
    sides = _regression_sides(rng, sizes, m)
    return [sample(splits.normal_log_density(y[:, None], mean, sd)) for y, mean, sd in sides]


def _records(rng, counts, per_record, misfit, clustering):
    """Log densities of the records of subjects, some of whom every model finds harder."""
    subject = np.repeat(np.arange(len(counts)), counts)
    shared = (
        rng.normal(0, clustering, len(counts))[subject] - rng.normal(size=len(subject)) ** 2 / 2
    )
    own = misfit * rng.gamma(2, 0.5, (len(counts), len(misfit)))[subject]
    return per_record + shared[:, None] - own + rng.normal(0, 0.1, own.shape)


def _subject_sides(rng, sizes, m):
    per_record, misfit = rng.uniform(-4, 1.5), rng.exponential(0.3, m)
    typical, variety = rng.choice([2, 5, 12]), rng.choice([0, 0.3, 0.6])
    clustering = rng.choice([0.1, 0.3, 1, 2])
    drifts = ((1, 1), (1.3 ** rng.uniform(-1, 1), _refit_gain(rng, m)))
    for n, (more_records, gain) in zip(sizes, drifts, strict=True):
        counts = typical * more_records * rng.lognormal(0, variety, min(n, 300))
        counts = np.maximum(counts + rng.random(len(counts)), 1).astype(int)
        yield counts, _records(rng, counts, per_record, misfit * gain, clustering)


def whole_subjects(rng, sizes, m):
    counted = rng.random() < 0.3
    return [
        sample(np.add.reduceat(values, counts.cumsum() - counts), record_counts=known)
        for counts, values in _subject_sides(rng, sizes, m)
        for known in [counts.astype(float) if counted else None]
    ]


def clustered_records(rng, sizes, m):
    return [sample(values, n_units=len(counts)) for counts, values in _subject_sides(rng, sizes, m)]


def classifiers(rng, sizes, m):
    """Some models are overconfident, some count votes and give zeros, and one may be constant."""
    separation, own_error = rng.choice([0.5, 2, 5]), rng.uniform(0.1, 1.2, m)
    sharpness, voters = rng.choice([0.7, 1, 1, 4], m), rng.choice([0, 0, 0, 1, 5, 100], m)
    base, has_constant = rng.choice([0, -3]), rng.random() < 0.2
    drifts = ((0, 1), (_covariate_shift(rng) / 2, _refit_gain(rng, m)))
    pair = []
    for n, (shift, gain) in zip(sizes, drifts, strict=True):
        logit = base + separation * rng.normal(shift, 1, (n, 1))
        sign = np.where(rng.random((n, 1)) < expit(logit), 1, -1)
        guess = sharpness * (logit + own_error * gain * rng.normal(size=(n, m)))
        if has_constant:
            guess[:, 0] = base / np.hypot(1, separation / 1.7) + rng.normal(0, 0.05)
        p = expit(sign * guess)
        votes = rng.binomial(voters, p) / np.maximum(voters, 1)
        pair.append(sample(log(np.where(voters > 0, votes, p))))
    return pair


def zero_inflated(rng, sizes, m):
    rate, own_error = rng.choice([0.03, 0.2, 1]), rng.uniform(0.02, 0.5, m)
    variety, cost_spread = rng.choice([0.1, 0.7]), rng.choice([0, 1.5])
    pair = []
    for n, shift in zip(sizes, (0, _covariate_shift(rng)), strict=True):
        mean = rate * np.exp(variety * rng.normal(shift, 1, n))
        y = rng.poisson(mean) * rng.lognormal(-(cost_spread**2) / 2, cost_spread, n)
        error = rng.lognormal(rng.normal(0, 0.05, m), own_error, (n, m))
        pair.append(sample(mean[:, None] * error, y))
    return pair


def trending_series(rng, sizes, m):
    """The level leaves the stacking range. One model may be unable to follow it, as a tree is."""
    time = np.linspace(0, 1, sum(sizes))
    level = 100 * rng.uniform(0.4, 3) ** time * (1 + 0.1 * np.sin(time * rng.uniform(0, 30)))
    noise = rng.choice([0.01, 0.05, 0.2])
    y = level * rng.lognormal(0, noise, len(time))
    seen = np.tile(level[:, None], m)
    if rng.random() < 0.3:
        seen[:, 0] = level.clip(level[: sizes[0]].min(), level[: sizes[0]].max())
    values = seen * rng.lognormal(rng.normal(0, noise / 2, m), noise / 2, seen.shape)
    return [sample(values[rows], y[rows]) for rows in (slice(sizes[0]), slice(sizes[0], None))]


def without_drift(rng, sizes, m):
    families = splits.CONTINUOUS + splits.COARSE
    both = families[rng.integers(len(families))](rng, sum(sizes), m)
    values = log(both.values) if both.scale == "density" else both.values
    sides = (slice(sizes[0]), slice(sizes[0], None))
    return [sample(values[rows], None if both.y is None else both.y[rows]) for rows in sides]


FAMILIES = [
    densities,
    whole_subjects,
    clustered_records,
    classifiers,
    regression,
    zero_inflated,
    trending_series,
    without_drift,
]


def honest_pair(rng, family, fewest_rows=1):
    smallest = np.log([max(fewest_rows, 5), fewest_rows])
    sizes = np.exp(rng.uniform(smallest, np.log(3000))).astype(int)
    return family(rng, sizes, rng.choice([1, 2, 2, 3, 6, 10]))


def _uploadable(values):
    """Zero probabilities are clipped, as scoring code does where the result would be +inf."""
    return np.maximum(values, np.where(np.isinf(values), np.log(1e-15), -np.inf))


def _finite_size(values):
    return np.median(np.abs(values[np.isfinite(values)]))


# Each takes the values to spoil and the honest sample, and gives None where it cannot happen.
SCORE_MISTAKES = {
    "sign flipped": lambda v, _: -_uploadable(v),
    "-2LL as log density": lambda v, _: -2 * _uploadable(v),
    "log density as -2LL": lambda v, _: -0.5 * _uploadable(v),
    "density as log": lambda v, _: np.exp(v),
    "log as density": lambda v, _: log(v) if v.min() >= 0 else None,
    "loss as density": lambda v, _: log(-_uploadable(v)) if v.max() <= 0 else None,
    "doubled": lambda v, _: 2 * v,
    "halved": lambda v, _: v / 2,
    "logs to base 10": lambda v, _: v / np.log(10),
    "other units": lambda v, one: v + np.log(1000) * max(1, _finite_size(one.values) / 2),
}
PREDICTION_MISTAKES = {
    "predictions flipped": lambda v, _: -v,
    "predictions logged": lambda v, _: log(v) if v.min() > 0 else None,
    "predictions doubled": lambda v, _: 2 * v,
    "predictions halved": lambda v, _: v / 2,
    "predictions in thousands": lambda v, _: v / 1000,
    "predictions times 1,000": lambda v, _: v * 1000,
}


def _constant_missing(values, one):
    """log(2 pi) / 2 a record, at a guess of 2 nats a record where rows hold several."""
    return values + 0.919 * max(1, _finite_size(one.values) / 2)


def _shifted(values, one):
    return values + 3 * np.abs(one.values - one.y[:, None]).mean()


def _in_sample(values, one):
    """A bagged forest has seen each row in 63% of its trees, which then get it right."""
    if one.y is not None:
        return 0.63 * one.y[:, None] + 0.37 * values
    are_probabilities = one.values.max() <= 0 and _finite_size(one.values) < 1
    return log(0.63 + 0.37 * np.exp(values)) if are_probabilities else None


def spoiled(one, mistake, column=None):
    columns = slice(None) if column is None else [column]
    with np.errstate(over="ignore"):
        wrong = mistake(one.values[:, columns], one)
    if wrong is None or wrong.max() > 1e100 or np.array_equal(wrong, one.values[:, columns]):
        return None
    values = one.values.copy()
    values[:, columns] = wrong
    return one._replace(values=values)


def wrong_versions(one, column):
    """The name of each mistake that can befall the sample, and the sample that it leaves."""
    if one.y is None:
        mistakes = SCORE_MISTAKES | {"scores in-sample": _in_sample}
        versions = {"constant missing, one model": spoiled(one, _constant_missing, column)}
    else:
        mistakes = PREDICTION_MISTAKES | {"predictions in-sample": _in_sample}
        versions = {
            "predictions shifted, one model": spoiled(one, _shifted, column),
            "outcomes times 1,000": one._replace(y=one.y * 1000),
            "outcomes logged": one._replace(y=np.log1p(one.y)) if one.y.min() >= 0 else None,
            "both times 1,000": one._replace(values=one.values * 1000, y=one.y * 1000),
        }
    for name, mistake in mistakes.items():
        versions[name] = spoiled(one, mistake)
        versions[f"{name}, one model"] = spoiled(one, mistake, column)
    return {name: wrong for name, wrong in versions.items() if wrong is not None}
