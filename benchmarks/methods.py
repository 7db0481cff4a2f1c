"""The other methods, the bootstrap and the diagnostics, each beside its peer."""

import tracemalloc
from functools import partial

import numpy as np
from scipy.optimize import nnls
from sklearn.linear_model import QuantileRegressor

from benchmarks.families import distinct, predictions
from benchmarks.peers import run_peer, slsqp
from benchmarks.timing import best_seconds, report
from stackledger.stacking import (
    Dataset,
    Recipe,
    fit,
    fit_and_diagnose,
    resolve_analysis,
    resolve_options,
    run_analysis,
)
from stackledger.stacking.arrays import Floats

REPLICATES, PEER_REPLICATES = 2000, 500


def main() -> None:
    generator = np.random.default_rng()
    for benchmark in (_squared_error, _absolute_error, _pseudo_bma_plus, _bootstrap, _diagnostics):
        benchmark(generator)


def _problem(values: Floats, y: Floats | None = None, **requested: str) -> tuple[Dataset, Recipe]:
    data = Dataset(tuple(f"m{model}" for model in range(values.shape[1])), values, y)
    return data, resolve_options(data.kind, data.models, **requested)


def _squared_error(generator: np.random.Generator) -> None:
    values, y = predictions(generator, 1_000_000, 50)
    ours = best_seconds(partial(fit, *_problem(values, y, constraint="nonnegative")))
    theirs = best_seconds(partial(nnls, values, y), repeats=2)
    report("squared error, 1,000,000 x 50", ours, "scipy.optimize.nnls", theirs, 3)


def _absolute_error(generator: np.random.Generator) -> None:
    """QuantileRegressor's time grows about as the square of the rows, so it gets a tenth."""
    values, y = predictions(generator, 100_000, 20)
    peer = QuantileRegressor(alpha=0, fit_intercept=False)
    theirs = best_seconds(partial(peer.fit, values[:10_000], y[:10_000]), repeats=1)
    for n_rows in (10_000, 100_000):
        problem = _problem(values[:n_rows], y[:n_rows], loss="absolute", constraint="none")
        ours = best_seconds(partial(fit, *problem), budget=3)
        report(f"absolute error, {n_rows:,} x 20", ours, "QuantileRegressor, 10,000", theirs, 2)


def _pseudo_bma_plus(generator: np.random.Generator) -> None:
    for n_rows, n_models in ((3_000, 10), (100_000, 20)):
        values, work = (
            distinct(generator, n_rows, n_models),
            f"pseudo-BMA+, {n_rows:,} x {n_models}",
        )
        ours = best_seconds(partial(fit, *_problem(values, method="pseudo_bma_plus")))
        outcome = run_peer("BB-pseudo-BMA", values, 60)
        if isinstance(outcome, str):
            print(f"{work}: arviz.compare: {outcome}")
        else:
            report(work, ours, f"arviz.compare {outcome.version}", outcome.seconds, 2)


def _bootstrap(generator: np.random.Generator) -> None:
    data, options = _problem(distinct(generator, 3_000, 10))
    analysis = resolve_analysis("bootstrap", options, n_rows=data.n_rows, replicates=REPLICATES)
    ours = best_seconds(partial(run_analysis, data, options, analysis))

    def loop() -> None:
        for _ in range(PEER_REPLICATES):
            slsqp(data.values[generator.integers(data.n_rows, size=data.n_rows)])

    theirs = best_seconds(loop, repeats=2) * REPLICATES / PEER_REPLICATES
    report("bootstrap in process, 2,000 of 3,000 x 10", ours, "SLSQP loop, 4 x 500", theirs, 12)


def _diagnostics(generator: np.random.Generator) -> None:
    for kind in ("scores", "predictions"):
        data, options = (
            _problem(distinct(generator, 1_000_000, 50))
            if kind == "scores"
            else _problem(*predictions(generator, 1_000_000, 50))
        )
        solver = best_seconds(partial(fit, data, options), repeats=10)
        both = best_seconds(partial(fit_and_diagnose, data, options), repeats=10)
        report(f"diagnostics, {kind}, 1,000,000 x 50", both - solver, "the fit alone", solver, 2)
        tracemalloc.start()
        fit_and_diagnose(data, options)
        copies = tracemalloc.get_traced_memory()[1] / data.values.nbytes
        tracemalloc.stop()
        print(f"    together they allocate at most {copies:.2f} times the matrix")


if __name__ == "__main__":
    main()
