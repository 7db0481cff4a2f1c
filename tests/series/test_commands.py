import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.cli.conftest import client, run

__all__ = ["client", "run"]

WEEKS = ["2026-01-03", "2026-01-10", "2026-01-17"]


def publish(hub, week, outcomes):
    """Two teams with their own habits, of which `good` is right."""
    for team, centre in (("good", 10), ("high", 20)):
        rows = [
            {"reference_date": WEEKS[week], "target": "flu", "horizon": horizon}
            | {"target_end_date": WEEKS[week + horizon], "location": place}
            | {"output_type": "quantile", "output_type_id": level, "value": centre + float(level)}
            for place in ("01", "US")
            for horizon in (0, 1)
            for level in (("0.25", "0.75") if team == "good" else ("0.750", ".25"))
        ]
        path = hub / "model-output" / team / f"{WEEKS[week]}-{team}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        if team == "good":
            pl.DataFrame(rows).write_csv(path)
        else:
            rows[-1]["value"] = 99.0
            rows.append(rows[0] | {"target": "trend", "output_type": "pmf", "output_type_id": "up"})
            pl.DataFrame(rows)[:, ::-1].write_csv(path, quote_style="always")
    (hub / "target-data").mkdir(exist_ok=True)
    lines = [f'{day},"{place}",{y}' for day, y in outcomes.items() for place in ("01", "US")]
    (hub / "target-data/cases.csv").write_text("\n".join(["date,location,value", *lines]))


def test_a_hub_week_after_week(run, client, tmp_path):
    command = ("series", "hub", "flu", tmp_path, "--output", tmp_path / "model-output")
    publish(tmp_path, 0, {"2025-12-27": 8, WEEKS[0]: "NA"})
    assert "1 forecasts of high are left out" in run(*command).stderr
    written = tmp_path / "model-output/stackledger-flu"
    first = pl.read_csv(written / "2026-01-03-stackledger-flu.csv", infer_schema=False)
    assert first.row(0) == (WEEKS[0], "flu", "0", WEEKS[0], "01", "quantile", "0.25", "15.25")
    assert first["value"].cast(float).to_list() == [15.25, 15.75] * 3 + [10.25, 10.75]

    publish(tmp_path, 1, {"2025-12-27": 9, WEEKS[0]: 10})
    assert "2 new outcomes, and 2 revised" in run(*command).stderr
    second = client.get_round("flu")
    assert (second.status, list(second.weights)) == ("prospective", ["good", "high"])
    assert second.weights["good"] > 0.8

    n_entries = len(list(client.ledger()))
    assert json.loads(run(*command, "--json").stdout)["prospective"]["n_rows"] == 2
    assert len(list(client.ledger())) == n_entries
    assert "prospective, against" in run("series", "show", "flu").stdout


def test_files_and_frames_reach_the_same_round(run, client, tmp_path):
    run("series", "create", "rain", "--scale", "quantiles", "--level", 0.1, "--level", 0.9)
    (tmp_path / "round.csv").write_text("target,a:0.9,a:0.10,b:.1,b:0.9\n2026-01-06,3,1,,\n")
    printed = run("series", "round", "rain", tmp_path / "round.csv", "--origin", "2026-01-05")
    assert printed.stdout.split() == ["target,0.1,0.9", "2026-01-06,1.0,3.0"]
    cells, days = {"a": [[1, 3]], "b": [[np.nan] * 2]}, pd.date_range("2026-01-05", periods=2)
    assert client.add_round("rain", days[0], cells, targets=days[1:]).fit_id in printed.stderr

    (tmp_path / "y.csv").write_text("target,y\n2026-01-06,2\n2026-01-07,\n")
    run("series", "outcomes", "rain", tmp_path / "y.csv", "--as-of", "2026-01-06")
    assert client.get_series("rain").mean_score == pytest.approx(0.2)
    assert run("series", "list", "-q").stdout.split() == ["rain"]
