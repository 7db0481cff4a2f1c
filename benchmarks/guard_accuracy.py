"""How often the check by value refuses an honest split, and how often it catches a copy."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from stackledger.matrices.content import Content
from tests.overlap import splits
from tests.reference import DATA

NOT_MODELS = {"id", "subject", "observation", "y", "exposure", "educ_group", "observed_class"}
N_HONEST = 1000
N_COPIES = 60


def real_pairs() -> Iterator[tuple[Content, Content]]:
    for test_file in sorted(DATA.glob("*/test*.csv")):
        pair = []
        for path in (test_file.with_name(test_file.name.replace("test", "stacking")), test_file):
            frame = pl.read_csv(path, infer_schema_length=None)
            models = [column for column in frame.columns if column not in NOT_MODELS]
            values = frame.select(models).cast(pl.Float64).to_numpy()
            y = frame["y"].cast(pl.Float64).to_numpy() if "y" in frame else None
            scale = (
                "prediction" if "y" in frame else "log_density" if values.min() < 0 else "density"
            )
            pair.append(splits.content(values, scale, models, y=y))
        yield pair[0], pair[1]


def two_models(matrix: Content, columns: tuple[int, int]) -> Content:
    models = tuple(matrix.models[column] for column in columns)
    return replace(matrix, models=models, values=np.asfortranarray(matrix.values[:, columns]))


def share(label: str, outcomes: list[object]) -> None:
    print(f"{label:<52} {sum(map(bool, outcomes)):>5} of {len(outcomes)}", flush=True)


def main() -> None:
    seed = int(np.random.default_rng().integers(10**6))
    rng = np.random.default_rng(seed)
    print(f"Honest splits refused, without ids (target: none; seed {seed})")
    if pairs := list(real_pairs()):
        share("real pairs", [splits.shared_units(*pair) for pair in pairs])
        subsets = [
            splits.shared_units(two_models(one, columns), two_models(other, columns))
            for one, other in pairs
            for columns in combinations(range(len(one.models)), 2)
        ]
        share("their two-model subsets", subsets)
    for kind, families in (("continuous", splits.CONTINUOUS), ("coarse", splits.COARSE)):
        honest = (
            splits.honest_split(rng, families[i % len(families)]) for i in range(N_HONEST // 2)
        )
        share(f"simulated, {kind}", [splits.shared_units(*pair) for pair in honest])

    for kind, families in (("continuous", splits.CONTINUOUS), ("coarse", splits.COARSE)):
        print(f"Copies caught, {kind} data" + (" (target: all)" if kind == "continuous" else ""))
        for label, disguise in splits.DISGUISES.items():
            copies = (
                splits.disguised_pair(rng, families[i % len(families)], disguise)
                for i in range(N_COPIES)
            )
            share(label, [splits.shared_units(*pair) for pair in copies])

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
