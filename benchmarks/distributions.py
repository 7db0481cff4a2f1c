"""Whole distributions: speed and memory, false alarms of calibration, and missing forecasts."""

import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import combinations, count

import numpy as np
import scoringrules
from scipy import optimize, sparse, stats

from benchmarks.service import client_of, running
from benchmarks.timing import best_seconds, report, report_limit
from stackledger.stacking import Dataset, Labels, Options, fit, fit_and_diagnose, resolve_options
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.quantiles import levels_of
from tests.stacking.cases import distributions, random_normals, with_missing

TRIALS = 500
WEEKS, PLACES, SEASONS, FIRST_WEEK = 52, 10, 3, 4


def main() -> None:
    _interval_score()
    _crps()
    _false_alarms()
    _missing_submissions()


def _quantiles(seed: int, n_rows: int, n_models: int, n_levels: int) -> Dataset:
    normals, y = random_normals(seed, n_rows, n_models)
    levels = (np.arange(n_levels) + 1) / (n_levels + 1)
    lines = np.empty((n_levels, n_models, n_rows))
    for line, level in zip(lines, levels, strict=True):
        line[:] = (normals[..., 0] + normals[..., 1] * stats.norm.ppf(level)).T
    models, parts = [f"m{m}" for m in range(n_models)], [*map(repr, levels.tolist())]
    return Dataset(models, lines.T, y, scale="quantiles", parts=parts)


def _interval_score() -> None:
    data, found = _quantiles(0, 2000, 8, 19), []
    ours = best_seconds(partial(fit_and_diagnose, data, Options()))
    served = _seconds_over_http(data)
    for form, programme in (("primal", _primal), ("dual", _dual)):
        theirs = best_seconds(lambda solve=programme: found.append(solve(data)), repeats=2)
        report("WIS, 2,000 x 8 x 19, with diagnostics", ours, f"HiGHS, whole {form}", theirs, 20)
        report("the same over HTTP", served, f"HiGHS, whole {form}", theirs, 20)
    excess = fit(data, Options()).objective / min(found) - 1
    report_limit("its score above that of HiGHS, in billionths", 1e9 * excess, 1, "")
    large = _quantiles(0, 100_000, 30, 23)
    tracemalloc.start()
    seconds = best_seconds(partial(fit_and_diagnose, large, Options()), repeats=1)
    peak = 1 + tracemalloc.get_traced_memory()[1] / large.values.nbytes
    tracemalloc.stop()
    report_limit(
        f"WIS, 100,000 x 30 x 23, in {seconds:.1f} s: memory, matrix included", peak, 3, "x"
    )


def _seconds_over_http(data: Dataset) -> float:
    """Another seed makes each request a new fit."""
    stated = {"models": data.models, "y": data.y, "levels": levels_of(data.parts).tolist()}
    with running() as (_, server), client_of(server) as client:
        matrix = client.upload(
            data.values, role="stacking", unit="observation", scale="quantiles", **stated
        )
        seeds = count()
        return best_seconds(lambda: client.fit(matrix, seed=next(seeds)), repeats=9)


def _terms(data: Dataset) -> tuple[Floats, Floats]:
    errors = (data.values - data.y[:, None, None]).transpose(0, 2, 1)
    return errors.reshape(-1, len(data.models)), np.tile(levels_of(data.parts), data.n_rows)


def _primal(data: Dataset) -> float:
    errors, levels = _terms(data)
    one, n_models = sparse.eye_array(len(errors)), len(data.models)
    matrix = sparse.block_array([[errors, -one, one], [np.ones((1, n_models)), None, None]])
    cost, target = np.r_[np.zeros(n_models), 1 - levels, levels], np.r_[0 * levels, 1]
    return optimize.linprog(cost, A_eq=matrix, b_eq=target).fun * 2 / len(data.parts)


def _dual(data: Dataset) -> float:
    errors, levels = _terms(data)
    matrix = np.c_[-errors.T, np.ones(len(data.models))]
    bounds = np.r_[np.c_[-levels, 1 - levels], [[-np.inf, np.inf]]]
    found = optimize.linprog(np.r_[0 * levels, -1], matrix, np.zeros(len(matrix)), bounds=bounds)
    return -found.fun * 2 / len(data.parts)


def _crps() -> None:
    for n_rows, n_models, n_draws in (
        (500, 3, 1000),
        (500, 8, 1000),
        (50, 8, 10_000),
        (50, 30, 1000),
    ):
        data = distributions("draws", *random_normals(0, n_rows, n_models), n_draws=n_draws)
        ours = best_seconds(partial(fit, data, Options()), repeats=3)
        theirs = best_seconds(partial(_pairwise_sums, np.ascontiguousarray(data.values), data.y))
        work = f"CRPS, {n_rows} x {n_models} x {n_draws:,} draws"
        report(work, ours, "scoringrules' sums", theirs, 2)


def _pairwise_sums(draws: Floats, y: Floats) -> list[float]:
    """The quadratic programme follows from the CRPS of each model, and of each two together."""
    n_models = draws.shape[1]
    sets = [*combinations(range(n_models), 1), *combinations(range(n_models), 2)]
    pooled = (draws[:, members].reshape(len(y), -1) for members in sets)
    return [scoringrules.crps_ensemble(y, each, estimator="qd").sum() for each in pooled]


def _false_alarms() -> None:
    """The hardest case: the models are calibrated and alike, so they all miss by chance at once."""
    generator = np.random.default_rng(0)
    for kind in ("quantiles", "normal", "draws"):
        for n_subjects, n_records in ((30, 1), (300, 1), (20, 10)):
            subjects = np.repeat(np.arange(n_subjects), n_records)
            normals = np.tile([0.0, 1.0], (len(subjects), 2, 1))
            clusters = Labels(subjects, [*map(str, range(n_subjects))])
            data = distributions(kind, normals, None, n_draws=200, clusters=clusters)
            alarms = 0
            for _ in range(TRIALS):
                own, shared = generator.normal(size=(2, len(subjects)))
                trial = data.with_columns({"y": (own + shared[subjects]) / np.sqrt(2)})
                findings = fit_and_diagnose(trial, Options(method="equal"))[1].findings
                alarms += any(each.code.startswith("all-too") for each in findings)
            what = f"false alarms, {kind}, {n_subjects} subjects x {n_records} records"
            report_limit(what, 100 * alarms / TRIALS, 2, "%")


def _missing_submissions() -> None:
    """Each week is forecast by a fit to the weeks before. A model skips 15% of the weeks."""
    totals = dict.fromkeys(["stacking", "auto", "equal", "median", "best", "complete"], 0.0)
    n_weeks = n_incomplete = 0
    for season in range(SEASONS):
        whole = _quantiles(season, (FIRST_WEEK + WEEKS) * PLACES, 6, 7)
        weekly = with_missing(whole.take_rows(np.arange(0, whole.n_rows, PLACES)), 0.15, season)
        submitted = np.repeat(weekly.present, PLACES, axis=0)[..., None]
        gappy = replace(whole, values=np.where(submitted, whole.values, np.nan), has_missing=True)
        rule = resolve_options("quantiles", whole.models).rule
        for start in range(FIRST_WEEK * PLACES, whole.n_rows, PLACES):
            for name in totals:
                data, method = (whole, "stacking") if name == "complete" else (gappy, name)
                stack = fit(data.take_rows(np.arange(start)), Options(method=method)).stack
                week = data.take_rows(start + np.arange(PLACES))
                totals[name] += rule.row_scores(week, stack.combine(week)).sum()
                if name == "stacking":
                    n_weeks += 1
                    n_incomplete += any((week.missing or {}).get(m) for m in stack.needed_models)
    relative = ", ".join(f"{name} {total / totals['equal']:.3f}" for name, total in totals.items())
    print(f"{n_weeks} weeks forecast, {n_incomplete} of them without a model that has weight")
    print(f"WIS relative to equal weights: {relative}")


if __name__ == "__main__":
    main()
