"""How often the search for overlaps stops an honest split, and how often it catches a copy."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from stackledger.stacking import Dataset
from tests.overlap import splits
from tests.overlap.splits import numbered
from tests.reference import DATA

NOT_MODELS = {"id", "subject", "observation", "y", "exposure", "educ_group", "observed_class"}
N_HONEST = 4000
N_COPIES = 60


def real_pairs() -> Iterator[tuple[Dataset, Dataset]]:
    for test_file in sorted(DATA.glob("*/test*.csv")):
        pair = []
        stacking = "stacking_log.csv" if test_file.stem.endswith("_log") else "stacking.csv"
        for path in (test_file.with_name(stacking), test_file):
            frame = pl.read_csv(path, infer_schema_length=None)
            models = [column for column in frame.columns if column not in NOT_MODELS]
            values = frame.select(models).cast(pl.Float64).to_numpy()
            y = frame["y"].cast(pl.Float64).to_numpy() if "y" in frame else None
            scale = (
                "prediction" if "y" in frame else "log_density" if values.min() < 0 else "density"
            )
            pair.append(splits.content(values, scale, models, y=y))
        yield pair[0], pair[1]


def two_models(matrix: Dataset, columns: tuple[int, int]) -> Dataset:
    models = tuple(matrix.models[column] for column in columns)
    return replace(matrix, models=models, values=np.asfortranarray(matrix.values[:, columns]))


def share(label: str, *columns: list[object]) -> None:
    counts = (f"{sum(map(bool, outcomes))} of {len(outcomes)}" for outcomes in columns)
    print(f"{label:<48}", *(f"{count:>14}" for count in counts), flush=True)


def stopped(label: str, pairs: list[tuple[Dataset, Dataset]]) -> None:
    without_ids = [splits.verdict(*pair) for pair in pairs]
    share(
        label,
        [splits.verdict(numbered(one), numbered(other, 10**6)) for one, other in pairs],
        [splits.verdict(numbered(one), numbered(other), ("A", "B")) for one, other in pairs],
        [grounds - {"undecided"} for grounds in without_ids],
        [grounds & {"undecided"} for grounds in without_ids],
    )


def main() -> None:
    seed = int(np.random.default_rng().integers(10**6))
    rng = np.random.default_rng(seed)
    print(f"Honest splits stopped (seed {seed}): with ids of their own; numbered alike, in two")
    print("cohorts; without ids, for an overlap; without ids, as undecided")
    if pairs := list(real_pairs()):
        stopped("real pairs", pairs)
        subsets = [
            (two_models(one, columns), two_models(other, columns))
            for one, other in pairs
            for columns in combinations(range(len(one.models)), 2)
        ]
        stopped("their two-model subsets", subsets)
    for kind, families in (("continuous", splits.CONTINUOUS), ("coarse", splits.COARSE)):
        honest = [
            splits.honest_split(rng, families[i % len(families)]) for i in range(N_HONEST // 2)
        ]
        stopped(f"simulated, {kind}", honest)

    print("Copies without ids: found by value; stopped on any ground")
    for kind, families in (("continuous", splits.CONTINUOUS), ("coarse", splits.COARSE)):
        print(f"{kind} data" + (" (target: all)" if kind == "continuous" else ""))
        for label, disguise in splits.DISGUISES.items():
            verdicts = [
                splits.verdict(*splits.disguised_pair(rng, families[i % len(families)], disguise))
                for i in range(N_COPIES)
            ]
            share(label, ["values" in grounds for grounds in verdicts], list(verdicts))

    print("Copies caught across units and refits (target: all)")
    for label, with_ids in (("records against their sums", True), ("the same, without ids", False)):
        sums = (
            splits.records_and_sums(rng, splits.CONTINUOUS[i % 4], with_ids)
            for i in range(N_COPIES)
        )
        share(label, [splits.shared_units(*pair, stored_unit="subject") for pair in sums])
    refits = []
    for _ in range(N_COPIES):
        first, second = (splits.regression(rng, 100, 3) for _ in range(2))
        refits.append(splits.shared_units(replace(second, y=first.y), first))
    share("the same outcomes, from refitted models", refits)


if __name__ == "__main__":
    main()
