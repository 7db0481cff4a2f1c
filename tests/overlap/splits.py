"""Simulated honest splits, and the disguises that a copy can wear. The benchmark uses them too."""

from dataclasses import replace

import numpy as np
import polars as pl

from stackledger.domain.matrices.codec import encode
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.overlap.by_value import match_values
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.search import compare
from stackledger.domain.overlap.trace import decode_trace, encode_trace
from stackledger.stacking import Dataset
from stackledger.storage.cache import Cache
from tests.harness import names


def content(values, scale="log_density", models=None, **extras):
    values = np.asfortranarray(values, dtype=float)
    return Dataset(tuple(models or names(values.shape[1])), values, scale=scale, **extras)


def specimen(matrix, unit="observation", cohort=None):
    draft = Draft(matrix, {}, str)
    return ComparedMatrix.of_upload(Cache(10**8), encode(matrix)[0], unit, cohort, draft)


def shared_units(new, stored, new_unit="observation", stored_unit="observation", erased=False):
    one, other = specimen(new, new_unit), specimen(stored, stored_unit)
    if erased:
        trace = encode_trace(stored, [])
        signature = decode_trace(memoryview(b"".join(trace.chunks)), stored.n_rows, stored.scale)
        other = replace(other, trace_blob=trace.sha256, read_signature=lambda: signature)
    return match_values(one, other)


def verdict(new, stored, cohorts=(None, None)):
    """The grounds on which the whole search would stop a pair."""
    pair = (specimen(m, cohort=cohort) for m, cohort in zip((new, stored), cohorts, strict=True))
    return set(compare(*pair))


def numbered(matrix, first=1):
    return replace(matrix, observations=pl.Series(first + np.arange(matrix.n_rows)).cast(pl.String))


def normal_log_density(y, mean, sd):
    return -0.5 * ((y - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))


def independent(rng, n, m):
    return content(-rng.gamma(2, 0.7, (n, m)))


def similar_models(rng, n, m):
    y = rng.normal(size=(n, 1))
    return content(normal_log_density(y, rng.normal(0, 0.05, (n, m)), 1 + rng.random(m) / 10))


def on_a_curve(rng, n, m):
    """Fixed models of one outcome: every row is a function of one number."""
    return content(
        normal_log_density(rng.normal(size=(n, 1)), rng.normal(size=m), 1 + rng.random(m))
    )


def whole_profiles(rng, n, m):
    return content(-rng.gamma(8, 12, (n, 1)) - rng.gamma(2, 4, (n, m)))


def with_zeros(rng, n, m):
    values = -rng.gamma(2, 0.7, (n, m + 1))
    values[:, 2:][rng.random((n, m - 1)) < 0.2] = -np.inf
    return content(values)


def regression(rng, n, m):
    y = rng.gamma(2, 500, n)
    return content(y[:, None] * rng.lognormal(0, 0.3, (n, m)), "prediction", y=y)


def _cell_rates(rng, n, m):
    """Each model sees some of three rating factors, and the last sees them all."""
    levels = rng.integers(2, 7, 3)
    factors = rng.integers(0, levels, (n, 3))
    effects = np.stack([rng.normal(0, 0.5, (k, m))[factors[:, i]] for i, k in enumerate(levels)])
    sees = np.arange(3)[:, None] <= np.linspace(0, 2, m).round()
    return 1 / (1 + np.exp(-(effects * sees[:, None, :]).sum(axis=0)))


def rating_factors(rng, n, m):
    p = _cell_rates(rng, n, m)
    return content(np.log(np.where(rng.random((n, 1)) < p[:, -1:], p, 1 - p)))


def claim_counts(rng, n, m):
    rates = _cell_rates(rng, n, m)
    return content(rates, "prediction", y=rng.poisson(rates[:, -1]).astype(float))


def neighbour_votes(rng, n, m):
    k = rng.choice([5, 7, 15, 30], m)
    with np.errstate(divide="ignore"):
        return content(np.log(rng.binomial(k, rng.beta(4, 2, (n, 1))) / k))


def confident_classifiers(rng, n, m):
    logits = rng.normal(12, 6, (n, 1)) + rng.normal(0, 2, (n, m))
    return content(-np.logaddexp(0, -logits))


def few_decimals(rng, n, m):
    return content(np.round(rng.uniform(0.1, 0.9, (n, m)), rng.integers(1, 4)), "density")


CONTINUOUS = [independent, similar_models, on_a_curve, whole_profiles, with_zeros, regression]
COARSE = [rating_factors, claim_counts, neighbour_votes, confident_classifiers, few_decimals]


def rows_of(matrix, rows):
    return matrix.take_rows(np.asarray(rows, dtype=np.intp))


def honest_split(rng, family, largest=3000):
    a, b = np.exp(rng.uniform(np.log(10), np.log(largest), 2)).astype(int)
    b = a if rng.random() < 0.4 else b
    both = family(rng, a + b, rng.choice([2, 2, 3, 6, 10]))
    return rows_of(both, range(a)), rows_of(both, range(a, a + b))


def _with(matrix, values, **changes):
    return replace(matrix, values=np.asfortranarray(values), **changes)


def _columns(matrix, columns):
    models = tuple(matrix.models[column] for column in columns)
    return _with(matrix, matrix.values[:, columns], models=models)


def _six_digits(values):
    return None if values is None else np.char.mod("%.6g", values).astype(float)


# Each takes a generator, the copy so far, and unrelated rows of the same kind.
def shuffled(rng, copy, spare):
    return rows_of(copy, rng.permutation(copy.n_rows))


def subset(rng, copy, spare):
    return rows_of(copy, np.sort(rng.permutation(copy.n_rows)[: copy.n_rows // 2]))


def hidden_among_others(rng, copy, spare):
    y = None if copy.y is None else np.r_[spare.y, copy.y]
    return _with(copy, np.r_[spare.values, copy.values], y=y)


def resampled(rng, copy, spare):
    return rows_of(copy, rng.integers(copy.n_rows, size=copy.n_rows))


def among_others_with_a_repeat(rng, copy, spare):
    others = rows_of(spare, [0, *range(spare.n_rows)])
    return shuffled(rng, hidden_among_others(rng, copy, others), None)


def among_others_with_a_model_rescored(rng, copy, spare):
    values = copy.values.copy()
    if len(copy.models) > 2:
        values[:, rng.integers(len(copy.models))] *= rng.uniform(0.5, 0.9, copy.n_rows)
    return shuffled(rng, hidden_among_others(rng, _with(copy, values), spare), None)


def columns_reordered(rng, copy, spare):
    return _columns(copy, rng.permutation(len(copy.models)))


def columns_dropped(rng, copy, spare):
    return _columns(copy, [i for i, model in enumerate(copy.models) if model in names(2)])


def column_added(rng, copy, spare):
    extra = copy.values[:, :1] * rng.uniform(0.9, 1.1, (copy.n_rows, 1))
    return _with(copy, np.c_[extra, copy.values], models=("added", *copy.models))


def all_but_two_renamed(rng, copy, spare):
    return replace(copy, models=tuple(m if m in names(2) else f"new {m}" for m in copy.models))


def all_renamed(rng, copy, spare):
    return replace(copy, models=tuple(f"x{rng.random()}" for _ in copy.models))


def rows_shifted(rng, copy, spare):
    if copy.scale != "log_density":
        return copy
    return _with(copy, copy.values + rng.normal(0, rng.choice([1, 30]), (copy.n_rows, 1)))


def on_another_scale(rng, copy, spare):
    if copy.scale != "log_density":
        return copy
    if rng.random() < 0.5 and np.abs(copy.values[np.isfinite(copy.values)]).max() < 80:
        return _with(copy, np.exp(copy.values), scale="density")
    return _with(copy, -2 * copy.values, scale="minus_two_log")


def rounded(rng, copy, spare):
    return _with(copy, _six_digits(copy.values), y=_six_digits(copy.y))


def as_float32(rng, copy, spare):
    return _with(copy, copy.values.astype(np.float32).astype(float))


def _mix(*disguises):
    def mixed(rng, copy, spare):
        for disguise in disguises:
            if rng.random() < 0.7:
                copy = disguise(rng, copy, spare)
        return copy

    return mixed


_COLUMNS = (columns_dropped, column_added, columns_reordered)
_CELLS = (rows_shifted, on_another_scale, rounded, as_float32)
_SINGLE = (
    shuffled,
    subset,
    hidden_among_others,
    resampled,
    among_others_with_a_repeat,
    among_others_with_a_model_rescored,
    *_COLUMNS,
    all_but_two_renamed,
    all_renamed,
    *_CELLS,
)
DISGUISES = {disguise.__name__.replace("_", " "): disguise for disguise in _SINGLE} | {
    "a mix, two names kept": _mix(
        subset, hidden_among_others, shuffled, *_COLUMNS, all_but_two_renamed, *_CELLS
    ),
    "a mix, all renamed": _mix(shuffled, *_COLUMNS, all_renamed, *_CELLS),
}


def disguised_pair(rng, family, disguise, largest=2000):
    n = int(np.exp(rng.uniform(np.log(20), np.log(largest))))
    both = family(rng, 3 * n, rng.choice([2, 3, 6, 10]))
    original = rows_of(both, range(n))
    return disguise(rng, original, rows_of(both, range(n, 3 * n))), original


def records_and_sums(rng, family, with_ids):
    n_subjects, n_records = rng.integers(10, 200), rng.integers(2, 12)
    records = family(rng, n_subjects * n_records, rng.choice([2, 3, 6]))
    sums = content(records.values.reshape(n_subjects, n_records, -1).sum(axis=1))
    subjects = pl.Series(np.repeat(np.arange(n_subjects), n_records)).cast(pl.String)
    return replace(records, subjects=subjects if with_ids else None), sums
