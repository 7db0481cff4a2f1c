"""How often rows paired by number are taken for the same units, and how often a refit is caught."""

import timeit
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from stackledger.domain.overlap.agreement import FEWEST_TO_TELL, rows_agree, summarise_rows
from stackledger.stacking import Dataset
from tests.overlap import refits
from tests.overlap.refits import agree, read, some_models, some_rows
from tests.overlap.splits import rows_of
from tests.reference import DATA

SIZES = (FEWEST_TO_TELL, 25, 40, 100, 1000)
N_HONEST = (2000, 1000, 2000, 500, 50)
N_REFITS = (100, 100, 100, 50, 20)
N_DRAWS = 200
PHENOBARB = (("test", "all_subjects"), ("test", "test_refitted"), ("stacking", "all_subjects"))

Pair = tuple[Dataset, Dataset]


def shares(label: str, *columns: Iterable[bool]) -> None:
    counts = (f"{sum(outcomes)} of {len(outcomes)}" for outcomes in map(list, columns))
    print(f"{label:<48}", *(f"{count:>12}" for count in counts), flush=True)


def by_size(heading: str) -> None:
    print(f"{heading:<48}", *(f"{f'{size} pairs':>12}" for size in SIZES))


def real_honest_pairs() -> Iterator[Pair]:
    for path in sorted([*DATA.glob("*/stacking*.csv"), *DATA.glob("classes/*/stacking.csv")]):
        test = path.with_name("test_log.csv" if path.stem.endswith("_log") else "test.csv")
        if test.exists():
            yield read(path)[0], read(test)[0]
    formats = DATA / "wells" / "formats"
    test_table = read(formats / "test_r_write_csv.csv")[0]
    for name in ("pandas_to_csv", "r_write_csv", "r_write_csv_unnamed"):
        yield read(formats / f"stacking_{name}.csv")[0], test_table


def random_halves(rng: np.random.Generator, table: Dataset) -> Pair:
    """Each keeps the file's order."""
    first, second = np.array_split(rng.permutation(table.n_rows), 2)
    return rows_of(table, np.sort(first)), rows_of(table, np.sort(second))


def real_honest(rng: np.random.Generator) -> None:
    print("Real honest pairs flagged (target: none)")
    pairs = list(real_honest_pairs())
    shares("stacking against test, by position", (agree(*pair) for pair in pairs))
    shares("the same, one side erased", (agree(*pair, erased=True) for pair in pairs))
    shifted = (
        (rows_of(one, range(1, one.n_rows)), other)
        for pair in pairs
        for one, other in (pair, pair[::-1])
    )
    shares("the same, offset by one", (agree(*pair) for pair in shifted))
    halves = (random_halves(rng, table) for pair in pairs for table in pair for _ in range(20))
    shares("random halves of one file", (agree(*pair) for pair in halves))


def part_of(rng: np.random.Generator, pair: Pair, size: int) -> Pair:
    rows = some_rows(rng, pair[0].n_rows, size)
    return rows_of(pair[0], rows), rows_of(pair[1], rows)


def disjoint_models(rng: np.random.Generator, table: Dataset) -> Pair:
    first, second = np.array_split(rng.permutation(len(table.models)), 2)
    return refits.models_of(table, first), refits.models_of(table, second)


def real_refits(rng: np.random.Generator) -> None:
    print("Real refits caught (target: all). Whole; 15 units; 15 and any models; 15 and erased")
    for names in PHENOBARB:
        pair = refits.paired_by_id(*(DATA / "pk_phenobarb" / f"{name}.csv" for name in names))
        parts = [part_of(rng, pair, FEWEST_TO_TELL) for _ in range(N_DRAWS)]
        shares(
            "phenobarb, " + " against ".join(names),
            [agree(*pair)],
            (agree(*part) for part in parts),
            (agree(some_models(rng, one), some_models(rng, other)) for one, other in parts),
            (agree(*part, erased=True) for part in parts),
        )
    for name in ("stacking.csv", "test.csv"):
        summed, subjects = refits.summed_and_subjects(
            DATA / "pk_remifentanil_conditional" / name, DATA / "pk_remifentanil" / name
        )
        draws = (some_rows(rng, len(summed), FEWEST_TO_TELL) for _ in range(N_DRAWS))
        shares(
            f"remifentanil, records summed, {name}",
            [rows_agree(summed, subjects)],
            (rows_agree(summed[rows], subjects[rows]) for rows in draws),
        )
    by_size("Caught with no model in common")
    for path in sorted(DATA.glob("*/stacking.csv")):
        table = read(path)[0]
        columns = [
            [agree(*part_of(rng, disjoint_models(rng, table), size)) for _ in range(count)]
            for size, count in zip(SIZES, N_REFITS, strict=True)
            if size <= table.n_rows
        ]
        if columns:
            shares(path.parent.name, *columns)


def simulated(rng: np.random.Generator) -> None:
    for heading, families, counts in (
        ("Simulated honest pairs flagged", refits.HONEST, N_HONEST),
        ("Simulated refits caught", refits.REFITS + refits.SORTED_REFITS, N_REFITS),
    ):
        for by_id in (True, False):
            by_size(f"{heading}, by {'id' if by_id else 'position'}")
            for family in families:
                columns = [
                    [agree(*family(rng, size), by_id=by_id) for _ in range(count)]
                    for size, count in zip(SIZES, counts, strict=True)
                ]
                shares(family.__name__.replace("_", " "), *columns)


def speed(rng: np.random.Generator) -> None:
    values, y = np.asfortranarray(rng.normal(size=(10**6, 10))), rng.normal(size=10**6)
    summarise = partial(summarise_rows, values, y, is_prediction=False, has_levels=True)
    print(f"Summarising 1,000,000 x 10: {1000 * timeit.timeit(summarise, number=1):.0f} ms")
    one = summarise()
    other = one[::-1].copy()
    for n in (20, 10**6):
        best = min(timeit.repeat(partial(rows_agree, one[:n], other[:n]), number=100))
        print(f'A "no" on {n:,} pairs: {10 * best:.2f} ms')


def main() -> None:
    seed = int(np.random.default_rng().integers(10**6))
    rng = np.random.default_rng(seed)
    print(f"Seed {seed}")
    if DATA.is_dir():
        real_honest(rng)
        real_refits(rng)
    simulated(rng)
    speed(rng)


if __name__ == "__main__":
    main()
