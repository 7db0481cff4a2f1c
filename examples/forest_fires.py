"""Should the weights sum to 1? Le and Clarke's forest-fire design, run through the service.

Each split trains on 267 of the 517 fires and tests on 250. Eight variables give one data-driven
candidate each, and the weights are free in sign and sum to m. The paper finds its least error at
m = 0.91 and m = 1.28; it does not give its split. Last, a stack of all the fires is registered, and
used on new days through a saved predictor.
"""

import argparse
import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from local_service import throwaway_client
from matplotlib.figure import Figure
from numpy.polynomial import Polynomial

from stackledger import Client
from stackledger.schemas.matrices import Matrix
from stackledger.stacking.candidates import CandidateMatrix, Predictor, data_driven_candidates

VARIABLES = ["FFMC", "DMC", "DC", "ISI", "temp", "RH", "wind", "rain"]
SMOOTHERS = ["nadaraya_watson", "gaussian_process"]
N_TEST = 250
TOTALS = np.arange(151) / 50


@dataclass(frozen=True)
class Profile:
    """Mean squared errors at each of TOTALS."""

    smoother: str
    split: int
    cross_validated: np.ndarray
    test: np.ndarray


def upload(client: Client, rows: CandidateMatrix, role: str, project: str) -> Matrix:
    return client.upload(
        rows.values,
        role=role,
        unit="observation",
        scale="prediction",
        models=rows.models,
        y=rows.y,
        observations=rows.row_ids,
        scheme="kfold" if role == "stacking" else "holdout",
        project=project,
    )


def profile(client: Client, fires: pl.DataFrame, smoother: str, split: int) -> Profile:
    test_rows = np.random.default_rng(split).permutation(len(fires))[:N_TEST]
    variables = {name: fires[name] for name in VARIABLES}
    made = data_driven_candidates(
        variables, fires["area"], test_rows, smoother=smoother, seed=split
    )
    # One split's test fires train the next, which a single project would rightly refuse.
    project = client.create_project(f"fires-{secrets.token_hex(4)}", f"{smoother}, split {split}")
    stacking = upload(client, made.stacking, "stacking", project.name)
    test = upload(client, made.test, "test", project.name)
    # The weights are linear in m, so the test error is a parabola and three fits determine it.
    # All three must be on record before the first look at the test set.
    anchors = [1.0, 0.5, 1.5]
    fits = [client.fit(stacking, constraint="sum_to", total=total) for total in anchors]
    points = client.analyse(fits[0], "total_profile", totals=TOTALS).result["profile"]
    errors = [client.evaluate(fit, test).metrics["mse"] for fit in fits]
    cross_validated = np.array([point["mean"] for point in points])
    return Profile(smoother, split, cross_validated, Polynomial.fit(anchors, errors, 2)(TOTALS))


def publish(client: Client, fires: pl.DataFrame, saved: Path) -> None:
    """The service keeps the weights, and the file keeps the candidates that they weight."""
    variables = {name: fires[name] for name in ("temp", "RH", "wind")}
    made = data_driven_candidates(variables, fires["area"], pairs=[("temp", "RH")], curves=5)
    client.register("fires", client.fit(upload(client, made.stacking, "stacking", client.project)))
    made.predictor.save(saved)


def forecast(client: Client, saved: Path, days: pl.DataFrame) -> list[float]:
    predictor = Predictor.load(saved)
    return client.predict(client.lookup("fires"), predictor.predict(days), predictor.models).values


def plot(profiles: list[Profile], path: Path) -> None:
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(2, len(SMOOTHERS), sharex=True)
    for each in profiles:
        curves = {"cross-validated": each.cross_validated, "test": each.test}
        column = panels[:, SMOOTHERS.index(each.smoother)]
        for panel, (kind, errors) in zip(column, curves.items(), strict=True):
            # A few large fires set each split's level, which would hide the shape of its curve.
            relative = errors / np.interp(1, TOTALS, errors)
            best = [int(errors.argmin())]
            panel.plot(TOTALS, relative, "o-", markevery=best, label=f"split {each.split}")
            panel.set(title=each.smoother, ylabel=f"{kind} MSE, relative to m = 1")
    for panel in panels[-1]:
        panel.set_xlabel("m, the sum of the weights")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right")
    figure.savefig(path)


def main(client: Client, table: Path, splits: int, picture: Path) -> list[Profile]:
    fires = pl.read_csv(table, columns=[*VARIABLES, "area"], infer_schema_length=None)
    print(f"The best m from {TOTALS[0]:g} to {TOTALS[-1]:g}; the paper has 0.91 and 1.28.\n")
    print("smoother          split  cross-validated  on the test set  test MSE at 1  at its best")
    profiles = []
    for smoother in SMOOTHERS:
        for split in range(splits):
            profiles.append(found := profile(client, fires, smoother, split))
            print(
                f"{smoother:<17} {split:>5}  {TOTALS[found.cross_validated.argmin()]:>15.2f}  "
                f"{TOTALS[found.test.argmin()]:>15.2f}  {np.interp(1, TOTALS, found.test):>13.0f}  "
                f"{found.test.min():>11.0f}",
                flush=True,
            )
    plot(profiles, picture)
    print(f"\nThe curves are in {picture}.")
    return profiles


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="forestfires.csv, from the UCI repository")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--plot", type=Path, default=Path("forest_fires.png"))
    parser.add_argument("--predictor", type=Path, default=Path("forest_fires.json"))
    arguments = parser.parse_args()
    if not arguments.table.is_file() or arguments.splits < 1:
        parser.error("Give the path of forestfires.csv, and at least one split.")
    with throwaway_client() as client:
        main(client, arguments.table, arguments.splits, arguments.plot)
        publish(client, pl.read_csv(arguments.table, infer_schema_length=None), arguments.predictor)
        days = pl.DataFrame({"temp": [10.0, 30.0], "RH": [70, 25], "wind": [2.0, 5.0]})
        cool, hot = forecast(client, arguments.predictor, days)
        print(
            f"With {arguments.predictor}: {cool:.1f} ha on a cool day, and {hot:.1f} on a hot one."
        )
