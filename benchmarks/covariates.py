"""Weights that vary with covariates: their share of an oracle's gain, and their cost where there is
nothing to gain. The oracle knows the weights that made the outcomes."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logsumexp, softmax

from benchmarks.timing import best_seconds, report_limit
from stackledger.stacking import Dataset, Labels, fit, resolve_options
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import as_columns
from stackledger.stacking.paired import paired_difference

ROWS, TEST_ROWS, SEEDS, SEEDS_WITHOUT_SWITCH = 3000, 30_000, 5, 20
MODELS = tuple(f"m{model}" for model in range(6))
MEANS, DEVIATIONS = np.array([-1, 1, 0, -0.5, 2, 0.3]), np.array([1, 1, 0.5, 2, 1, 1.5])
DATA = Path(os.environ.get("STACKLEDGER_REFERENCE_DATA", Path(__file__).parents[2] / "shared/data"))


def _two(logit: Floats) -> Floats:
    return np.c_[expit(-logit), expit(logit)]


# The covariates that the fit is given, and the true weights of the first models.
SWITCHES: dict[str, tuple[list[str], Callable[[dict], Floats]]] = {
    "gentle": (["x"], lambda at: _two(2.5 * at["x"])),
    "steep": (["x"], lambda at: _two(20 * (at["x"] - 0.3))),
    "there and back, twice": (["x"], lambda at: _two(3 * np.sin(2 * np.pi * at["x"]))),
    "three models in turn": (
        ["x"],
        lambda at: softmax(np.c_[-6 * at["x"] - 2, 0 * at["x"], 6 * at["x"] - 2], 1),
    ),
    "in a skewed tail": (["skewed"], lambda at: _two(1.5 * (at["skewed"] - 3))),
    "in two covariates": (["x", "z"], lambda at: _two(4 * at["x"] + 2 * at["z"])),
    "beside three idle ones": (["x", "z", "skewed", "site"], lambda at: _two(5 * at["x"])),
}
NO_SWITCH = (["x", "site"], lambda at: np.tile([0.5, 0.3, 0.2], (len(at["x"]), 1)))


def main() -> None:
    for kind in ("scores", "predictions"):
        for name, switch in SWITCHES.items():
            shares = [_share_of_oracle(kind, switch, seed) for seed in range(SEEDS)]
            print(
                f"{kind + ', ' + name:<40} {np.mean(shares):6.1%} of the oracle's gain, at worst "
                f"{min(shares):6.1%} | target 90% {'met' if np.mean(shares) >= 0.9 else 'MISSED'}",
                flush=True,
            )
        lost = []
        for seed in range(SEEDS_WITHOUT_SWITCH):
            generator = np.random.default_rng([16, seed])
            pair = (_simulate(kind, NO_SWITCH, ROWS, generator)[0] for _ in range(2))
            lost.append(_standard_errors_lost(*pair))
        report_limit(f"{kind}, no switch: mean loss over {len(lost)} seeds", np.mean(lost), 1, "SE")
        print(f"    {lost.count(0)} kept the pooled weights; the worst lost {max(lost):.2f} SE")
    _wells()
    _speed()


def _simulate(kind: str, switch: tuple, n_rows: int, generator: np.random.Generator) -> tuple:
    """The rows, and the oracle's forecast of each."""
    at = {
        "x": generator.uniform(-1, 1, n_rows),
        "z": generator.normal(size=n_rows),
        "skewed": generator.lognormal(size=n_rows),
        "site": Labels(generator.integers(8, size=n_rows), list("abcdefgh")),
    }
    names, truth = switch
    weights, columns = truth(at), as_columns("attributes", {name: at[name] for name in names})
    used = weights.shape[1]
    if kind == "scores":
        source = (generator.random((n_rows, 1)) > weights.cumsum(axis=1)[:, :-1]).sum(axis=1)
        y = generator.normal(MEANS[source], DEVIATIONS[source])
        values = -(((y[:, None] - MEANS) / DEVIATIONS) ** 2) / 2 - np.log(DEVIATIONS)
        return Dataset(MODELS, values, columns=columns), logsumexp(values[:, :used], 1, weights)
    values = generator.normal(size=(n_rows, 1)) + 0.7 * generator.normal(size=(n_rows, len(MODELS)))
    oracle = (weights * values[:, :used]).sum(axis=1)
    return Dataset(MODELS, values, generator.normal(oracle), columns=columns), oracle


def _forecasts(stacking: Dataset, test: Dataset) -> tuple:
    """The rule, and the forecasts of the varying weights and of the pooled ones."""
    recipe = resolve_options(stacking.kind, stacking.models, covariates=list(stacking.attributes))
    return recipe.rule, *(fit(stacking, r).stack.combine(test) for r in (recipe, recipe.pooled()))


def _share_of_oracle(kind: str, switch: tuple, seed: int) -> float:
    generator = np.random.default_rng([16, seed])
    stacking, _ = _simulate(kind, switch, ROWS, generator)
    test, oracle = _simulate(kind, switch, TEST_ROWS, generator)
    rule, *forecasts = _forecasts(stacking, test)
    ours, pooled, best = (rule.row_scores(test, each).sum() for each in (*forecasts, oracle))
    return (ours - pooled) / (best - pooled)


def _standard_errors_lost(stacking: Dataset, test: Dataset) -> float:
    rule, *forecasts = _forecasts(stacking, test)
    ours, pooled = (rule.sign * rule.row_scores(test, each) for each in forecasts)
    loss, error, _ = paired_difference(pooled, ours, test.units)
    return loss / error if error else 0.0


def _wells() -> None:
    if not (DATA / "wells").is_dir():
        print("wells: skipped, since STACKLEDGER_REFERENCE_DATA does not have it")
        return
    households = pl.read_csv(DATA / "wells/covariates.csv").with_columns(
        pl.col("association") == "yes"
    )

    def rows(file: str, names: list[str]) -> Dataset:
        table = pl.read_csv(DATA / "wells" / file).drop("educ_group")
        models, table = table.columns[1:], table.join(households, on="id", maintain_order="left")
        attributes = {name: table[name].cast(float).to_numpy() for name in names}
        values = table.select(models).to_numpy()
        return Dataset(models, values, columns=as_columns("attributes", attributes))

    every = ["arsenic", "distance", "education", "association"]
    for names in (every, every[:2], *([name] for name in every)):
        lost = _standard_errors_lost(rows("stacking.csv", names), rows("test.csv", names))
        report_limit(f"wells, {', '.join(names)}: loss", lost, 1, "SE")


def _speed() -> None:
    recipe, seconds = resolve_options("scores", MODELS, covariates=["x"]), []
    for n_rows in (ROWS, 10 * ROWS):
        data, _ = _simulate("scores", SWITCHES["gentle"], n_rows, np.random.default_rng(0))
        seconds.append(best_seconds(partial(fit, data, recipe), repeats=3))
    report_limit("a cross-validated fit, 3,000 x 6", seconds[0], 1, "s")
    print(f"    ten times the rows take {seconds[1] / seconds[0]:.1f} times as long")


if __name__ == "__main__":
    main()
