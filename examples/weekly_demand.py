"""Reweight forecasts of weekly demand as outcomes come: `python examples/weekly_demand.py`.

The shops are simulated. One model is best until a price change misleads it, and another joins late.
"""

from datetime import date, timedelta

import numpy as np
import pandas as pd
from local_service import throwaway_client

from stackledger import Client

SHOPS = [f"shop {number}" for number in range(1, 9)]
WEEK = timedelta(weeks=1)


def main(client: Client, n_weeks: int = 20) -> None:
    rng = np.random.default_rng(0)
    series = client.create_series("demand", "prediction")
    for week in range(n_weeks):
        monday = date(2026, 1, 5) + week * WEEK
        sunday = monday + timedelta(days=6)
        sales = rng.normal(200, 30, len(SHOPS))
        forecasts = pd.DataFrame(
            {
                "seasonal": rng.normal(sales + 25 * (week >= n_weeks / 2), 5),
                "smoothed": rng.normal(sales, 25),
            }
        )
        if week >= n_weeks / 4:
            forecasts["boosted"] = rng.normal(sales, 10)

        issued = client.add_round(series, monday, forecasts, targets=sunday, subjects=SHOPS)
        print(monday, *(f"{model} {weight:.2f}" for model, weight in issued.weights.items()))
        client.add_outcomes(series, sunday, sales, targets=sunday, subjects=SHOPS)

    print(client.get_series(series))
    print(client.register("demand", issued.fit_id).standing.summary)


if __name__ == "__main__":
    with throwaway_client() as client:
        main(client)
