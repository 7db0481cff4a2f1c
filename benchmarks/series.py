"""Series through a real server: their scores on real forecasts, and the cost of a round.

`python -m benchmarks.series METHOD ...` scores other methods than the default.
"""

import sys
import time
from datetime import date

import numpy as np
import polars as pl

from benchmarks.service import client_of, running
from benchmarks.timing import report_limit
from stackledger import Client
from tests.harness import names
from tests.reference import DATA

OPERA_RMSE = 1056.9
ROW = ["location", "target_end_date"]
SEASONS = {"2023-24": 2023, "2024-25": 2024}


def flu_season(client: Client, year: int, method: str | None) -> float:
    """Summed WIS over that of the hub's ensemble. It starts cold, with outcomes as they came."""

    def read(name: str, time: str = "reference_date") -> pl.DataFrame:
        during = pl.col(time).is_between(date(year, 8, 1), date(year + 1, 7, 31))
        return pl.scan_parquet(DATA / f"flusight/{name}.parquet").filter(during).collect()

    candidates = read("candidates")
    levels = candidates["output_type_id"].unique().sort().to_list()
    series = client.create_series(f"flu-{year}-{method}", "quantiles", levels=levels, method=method)
    for (as_of,), known in read("outcomes_as_known", "as_of").group_by("as_of"):
        ids = {"targets": known["target_end_date"], "subjects": known["location"]}
        client.add_outcomes(series, as_of, known["observation"], **ids)
    issued = []
    for (origin,), long in sorted(candidates.partition_by("reference_date", as_dict=True).items()):
        wide = long.pivot("model_id", index=[*ROW, "output_type_id"], values="value")
        wide = wide.sort(*ROW, "output_type_id")
        cells, rows = wide.drop(*ROW, "output_type_id"), wide.gather_every(len(levels))
        values = cells.to_numpy().reshape(len(rows), len(levels), -1).swapaxes(1, 2).copy()
        values[np.isnan(values).any(axis=2)] = np.nan
        ids = {"targets": rows["target_end_date"], "subjects": rows["location"]}
        combined = client.add_round(series, origin, values, models=cells.columns, **ids).values
        own = {"reference_date": origin, "own": np.ravel(combined)}
        issued.append(wide.select(*ROW, "output_type_id", **own))

    final = DATA / "flusight/outcomes_final.csv"
    both = (
        read("official")
        .filter(model_id="FluSight-ensemble")
        .join(pl.concat(issued), on=[*ROW, "reference_date", "output_type_id"])
        .join(pl.read_csv(final, schema_overrides=[pl.Date, pl.String, pl.Float64]), on=ROW)
    )
    errors = both["observation"].to_numpy() - both["own", "value"].to_numpy().T
    own, official = np.nansum(errors * (both["output_type_id"].to_numpy() - (errors < 0)), axis=1)
    return own / official


def electric_load(client: Client, method: str | None) -> float:
    table = pl.read_csv(DATA / "electric_load/experts.csv")
    series = client.create_series(f"load-{method}", method=method)
    for row in table.iter_slices(1):
        day = row["date"][0]
        client.add_round(series, day, row.drop("date", "y"), targets=day)
        client.add_outcomes(series, day, row["y"], targets=day)
    return client.get_series(series).mean_score ** 0.5


def cost_of_rounds(client: Client) -> None:
    """A series of 500 rounds takes turns with one of 20, so that both meet the same machine.

    Each week's release revises every outcome since the start, as a hub's may.
    """
    rng, levels, places = np.random.default_rng(0), np.linspace(0.04, 0.96, 23), np.arange(51)

    def week(name: str, origin: int, n_models: int = 45) -> float:
        values = rng.normal(100, 10, (204, n_models, 1)) + 20 * levels
        ids = {"targets": origin + np.arange(4).repeat(51), "subjects": np.tile(places, 4)}
        start = time.perf_counter()
        client.add_round(name, origin, values, models=names(n_models), **ids)
        seconds = time.perf_counter() - start
        past = np.arange(0 if n_models == 45 else origin, origin + 1)
        ids = {"targets": past.repeat(51), "subjects": np.tile(places, len(past))}
        client.add_outcomes(name, origin, rng.normal(110, 5, 51 * len(past)).round(), **ids)
        return seconds

    ages = {"young": 20, "old": 500}
    for name, age in ages.items():
        client.create_series(name, "quantiles", levels=levels)
        for origin in range(age - 5):
            # Long before the timed rounds, fewer models and revisions save the benchmark's time.
            week(name, origin, 45 if origin >= age - 20 else 3)
    turns = [[week(name, age + step) for name, age in ages.items()] for step in range(-5, 6)]
    young, old = np.median(turns, axis=0)
    report_limit(
        "the 20th round of 204 rows x 45 models x 23 levels, by the client", young, 0.5, "s"
    )
    report_limit("the 500th round over the 20th", old / young, 1.5, "x")


def main(methods: list[str | None]) -> None:
    with running() as (_, server), client_of(server) as client:
        for method in methods if DATA.is_dir() else ():
            label = method or "default"
            for season, year in SEASONS.items():
                ratio = flu_season(client, year, method)
                report_limit(
                    f"{label}: FluSight {season}, WIS of the official's", 100 * ratio, 92, "%"
                )
            rmse = electric_load(client, method)
            report_limit(f"{label}: electric load, RMSE", rmse, round(0.97 * OPERA_RMSE, 1), "MW")
        if not DATA.is_dir():
            print("No reference data, so no scores.")
        if methods == [None]:
            cost_of_rounds(client)


if __name__ == "__main__":
    main(sys.argv[1:] or [None])
