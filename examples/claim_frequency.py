"""Stack a GLM and a GBM of claim frequency: `python examples/claim_frequency.py`.

The policies are simulated. Each is seen for three years, so folds and the test set take whole
policies, and rows are weighted by exposure.
"""

import numpy as np
import pandas as pd
from local_service import throwaway_client
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor
from threadpoolctl import threadpool_limits

from stackledger import Client
from stackledger.client.adapters.sklearn import holdout_matrix, out_of_fold_matrix

FACTORS = ["age", "power", "density"]


def simulated_book(n_policies: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    policies = pd.DataFrame(rng.normal(size=(n_policies, len(FACTORS))), columns=FACTORS)
    book = policies.reset_index(names="policy").merge(
        pd.DataFrame({"year": [2021, 2022, 2023]}), how="cross"
    )
    young_and_fast = (book.age < -0.5) & (book.power > 0.5)  # The GLM has no term for this.
    rate = 0.15 * np.exp(-0.3 * book.age + 0.2 * book.power + 0.4 * book.density + young_and_fast)
    book["exposure"] = rng.uniform(0.2, 1, len(book))
    book["frequency"] = rng.poisson(rate * book.exposure) / book.exposure
    return book


def identify(rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {"groups": rows.policy, "ids": rows.year}


# On so few rows the GBM gains nothing from threads, and on a busy machine they stall it.
@threadpool_limits.wrap(limits=1)
def main(client: Client) -> None:
    book = simulated_book(6000)
    train, held_out = book[book.policy < 4000], book[book.policy >= 4000]
    models = {
        "GLM": PoissonRegressor(alpha=0),
        "GBM": HistGradientBoostingRegressor(
            loss="poisson", max_iter=40, max_depth=3, early_stopping=False
        ),
    }

    by_exposure = {"sample_weight": train.exposure}
    out_of_fold = out_of_fold_matrix(
        models,
        train[FACTORS],
        train.frequency,
        fit_params=dict.fromkeys(models, by_exposure),
        **identify(train),
    )
    stacking = client.upload(out_of_fold, role="stacking", row_weights=train.exposure)
    fit = client.fit(stacking, loss="poisson")

    for model in models.values():
        model.fit(train[FACTORS], train.frequency, **by_exposure)
    predicted = holdout_matrix(models, held_out[FACTORS], held_out.frequency, **identify(held_out))
    test = client.upload(predicted, role="test", row_weights=held_out.exposure)
    print(fit, client.evaluate(fit, test), sep="\n\n")

    quote = pd.DataFrame({"age": [-1.0], "power": [1.0], "density": [0.0]})
    rates = client.predict(fit, {name: model.predict(quote) for name, model in models.items()})
    print(f"\nA young driver with a powerful car: {rates.values[0]:.3f} claims a year.")


if __name__ == "__main__":
    with throwaway_client() as client:
        main(client)
