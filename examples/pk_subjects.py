"""Stack population PK models by subject: `python examples/pk_subjects.py`.

One row is the joint density of a subject's whole profile, with the random effects integrated out.
The subjects are simulated, and the candidates' estimates stand for those of an earlier study.
"""

import numpy as np
from local_service import throwaway_client
from scipy import special, stats

from stackledger import Client

HOURS = np.array([0.5, 1, 2, 4, 8, 12])
DOSE, CLEARANCE, VOLUME, SPREAD = 100, 4.0, 20.0, 0.3

# The density of concentrations y about a profile f. A model of log y must be turned into one of y.
RESIDUALS = {
    "additive": lambda y, f: stats.norm.logpdf(y, f, 0.4),
    "proportional": lambda y, f: stats.norm.logpdf(y, f, 0.12 * f),
    "log_normal": lambda y, f: stats.norm.logpdf(np.log(y), np.log(f), 0.3) - np.log(y),
}


def profiles(rng: np.random.Generator, n_subjects: int) -> np.ndarray:
    """One compartment after an intravenous bolus, with log-normal clearance and volume."""
    clearance, volume = (p * rng.lognormal(0, SPREAD, (n_subjects, 1)) for p in (CLEARANCE, VOLUME))
    return DOSE / volume * np.exp(-clearance / volume * HOURS)


def joint_log_densities(observed: np.ndarray, population: np.ndarray) -> dict[str, np.ndarray]:
    """Sum over a subject's samples first, and only then average over the random effects."""
    return {
        name: special.logsumexp(residual(observed[:, None], population).sum(axis=2), axis=1)
        - np.log(len(population))
        for name, residual in RESIDUALS.items()
    }


def main(client: Client) -> None:
    rng = np.random.default_rng(0)
    population = profiles(rng, 4000)
    matrices = {}
    for role, subjects in {"stacking": range(101, 161), "test": range(201, 261)}.items():
        # A third of the subjects are noisier than the rest, which no candidate allows for.
        noise = rng.choice([0.1, 0.1, 0.35], (len(subjects), 1))
        observed = profiles(rng, len(subjects)) * rng.lognormal(0, noise, (len(noise), len(HOURS)))
        matrices[role] = client.upload(
            joint_log_densities(observed, population),
            role=role,
            unit="subject",
            scale="log_density",
            subjects=subjects,
            cohort="simulated-pk",
            scheme="holdout",
            outcome="concentration in mg/L",
        )

    fit = client.fit(matrices["stacking"])
    print(fit, client.analyse(fit, "influence").result["summary"], sep="\n\n")
    print("", client.evaluate(fit, matrices["test"]), sep="\n")


if __name__ == "__main__":
    with throwaway_client() as client:
        main(client)
