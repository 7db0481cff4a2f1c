"""Stack Bayesian regressions by PSIS-LOO: `python examples/arviz_loo.py`.

The posteriors here are exact, so no sampler is needed. With PyMC, Stan or NumPyro, hand
`loo_matrix` each model's DataTree, or its `loo` result.
"""

import numpy as np
from local_service import throwaway_client
from scipy import special, stats

from stackledger import Client
from stackledger.client.adapters.arviz import loo_matrix

N_ROWS, N_TRAINING, N_DRAWS = 300, 150, 1000


def log_likelihood(design: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws x rows, from the posterior of a flat-prior regression on the training rows."""
    seen = design[:N_TRAINING]
    estimate, squares, *_ = np.linalg.lstsq(seen, y[:N_TRAINING], rcond=None)
    sigma = np.sqrt(squares / rng.chisquare(N_TRAINING - len(estimate), (N_DRAWS, 1)))
    spread = rng.multivariate_normal(0 * estimate, np.linalg.inv(seen.T @ seen), N_DRAWS)
    return stats.norm.logpdf(y, (estimate + sigma * spread) @ design.T, sigma)


def main(client: Client) -> None:
    rng = np.random.default_rng(0)
    dose, age, height = rng.normal(size=(3, N_ROWS))
    y = dose + 0.8 * age + rng.normal(0, 0.5, N_ROWS)
    # No candidate has both of the variables that matter.
    draws = {
        name: log_likelihood(np.column_stack([np.ones(N_ROWS), x]), y, rng)
        for name, x in {"dose": dose, "age": age, "height": height}.items()
    }
    ids = [f"visit-{row}" for row in range(N_ROWS)]

    loo = loo_matrix({name: values[:, :N_TRAINING] for name, values in draws.items()})
    stacking = client.upload(loo, role="stacking", observations=ids[:N_TRAINING])
    for name, k in stacking.provenance["pareto_k"].items():
        print(f"{name}: the largest Pareto k is {k['max']}; {k['n_above']} pass {k['threshold']}")
    fit = client.fit(stacking)

    # The test rows were never fitted, so the posterior predictive density scores them directly.
    predictive = {
        name: special.logsumexp(values[:, N_TRAINING:], axis=0) - np.log(N_DRAWS)
        for name, values in draws.items()
    }
    test = client.upload(
        predictive,
        role="test",
        unit="observation",
        scale="log_density",
        observations=ids[N_TRAINING:],
        scheme="holdout",
    )
    print("", fit, "", client.evaluate(fit, test), sep="\n")


if __name__ == "__main__":
    with throwaway_client() as client:
        main(client)
