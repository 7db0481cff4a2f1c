"""From simulated draws to one patient's dose: `python examples/pk_subjects.py`.

The script only simulates. The service integrates over the random effects, stacks the models by
subject, checks calibration, and predicts for a patient. The candidates' estimates stand for those
of an earlier study.
"""

import numpy as np
from local_service import throwaway_client
from scipy import stats

from stackledger import Client

HOURS = np.array([0.5, 1, 2, 4, 8, 12])
DOSE, CLEARANCE, VOLUME, SPREAD = 600, 4.0, 20.0, 0.3
N_DRAWS = 1000
# The distribution of a measured concentration about a profile f.
RESIDUALS = {
    "additive": lambda f: stats.norm(f, 2.4),
    "proportional": lambda f: stats.norm(f, 0.12 * f),
    "log_normal": lambda f: stats.lognorm(0.3, scale=f),
}
rng = np.random.default_rng(0)


def profiles(n_subjects: int) -> np.ndarray:
    """One compartment after an intravenous bolus, with log-normal clearance and volume."""
    clearance, volume = (p * rng.lognormal(0, SPREAD, (n_subjects, 1)) for p in (CLEARANCE, VOLUME))
    return DOSE / volume * np.exp(-clearance / volume * HOURS)


def study(n_subjects: int) -> np.ndarray:
    """A third of the subjects are noisier than the rest, which no candidate allows for."""
    noise = rng.choice([0.1, 0.1, 0.35], (n_subjects, 1))
    return profiles(n_subjects) * rng.lognormal(0, noise, (n_subjects, len(HOURS)))


def by_record(measured: np.ndarray, first_id: int) -> dict[str, object]:
    ids = np.arange(first_id, first_id + len(measured))
    return {"subjects": ids.repeat(len(HOURS)), "cohort": "simulated-pk", "scheme": "holdout"}


def main(client: Client) -> None:
    population = profiles(N_DRAWS).T  # hours x draws of a new subject's random effects

    def likelihood_draws(measured: np.ndarray) -> dict[str, np.ndarray]:
        """Records x draws, for each model."""
        return {
            name: residual(population).logpdf(measured[:, :, None]).reshape(-1, N_DRAWS)
            for name, residual in RESIDUALS.items()
        }

    def predictive_draws(n_subjects: int) -> dict[str, np.ndarray]:
        new = np.tile(population[:, :300], (n_subjects, 1))
        return {name: residual(new).rvs(random_state=rng) for name, residual in RESIDUALS.items()}

    scores = {"unit": "subject", "scale": "log_likelihood_draws", "reduce": "integrate"}
    earlier, later = study(60), study(60)
    stacking = client.upload(
        likelihood_draws(earlier), role="stacking", **scores, **by_record(earlier, 101)
    )
    fit = client.fit(stacking)
    # The same weights, to be held against single concentrations. Both precede the first look.
    by_level = client.fit(method="fixed", weights=fit.weights, unit="observation", scale="draws")
    joint = client.upload(likelihood_draws(later), role="test", **scores, **by_record(later, 201))
    levels = client.upload(
        predictive_draws(len(later)),
        role="test",
        unit="observation",
        scale="draws",
        y=later.ravel(),
        **by_record(later, 201),
    )
    print(fit, client.evaluate(fit, joint), client.evaluate(by_level, levels), sep="\n\n")

    client.register("dosing", fit)
    patient = client.predict(
        client.lookup("dosing", "latest"),
        predictive_draws(1),
        scale="draws",
        range=[15, 40],
        interval=0.9,
        count=0,
    )
    for hour, chance, (low, high) in zip(HOURS, patient.probability, patient.interval, strict=True):
        print(
            f"At {hour:g} h, a new patient is at 15 to 40 mg/L with probability {chance:.2f}",
            end="",
        )
        print(f" (90% interval {low:.1f} to {high:.1f}).")


if __name__ == "__main__":
    with throwaway_client() as client:
        main(client)
