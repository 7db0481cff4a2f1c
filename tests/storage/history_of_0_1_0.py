"""Months of a team's work, as release 0.1.0 stored it in `history_of_0.1.0`, leaks included.

The folder was written by running this module with that release's `app` on PYTHONPATH. It cannot be
written again by a later one, which refuses the leaks.
"""

import numpy as np

from tests.reference import PHENOBARB, PHENOBARB_FIVE
from tests.storage.released_data import exact_scores, save


def csv(header, labels, values):
    rows = (",".join(map(str, [*label, *row])) for label, row in zip(labels, values, strict=True))
    return "scores.csv", "\n".join([header, *rows]).encode()


def honest_pipeline(api):
    """Every response, in order. A rerun must give the same records."""
    responses = []

    def record(response):
        responses.append(response)
        return response.json()

    def fit_and_evaluate(stacking, test, **options):
        fit = record(api.try_fit(record(stacking), **options))
        record(api.try_evaluate(fit, record(test)))

    def upload(header, labels, seed, role, **fields):
        file = csv(f"{header},A,B,C,D", labels, exact_scores(seed).tolist())
        return api.try_upload_files(file, role=role, **fields)

    counted = [[row] for row in range(1, 31)]
    fit_and_evaluate(upload("", counted, 100, "stacking"), upload("", counted, 300, "test"))
    fit_and_evaluate(
        upload(",site", [[500 + 2 * row, ["01", "1.0", "2"][row % 3]] for row in range(30)], 500,
               "stacking", attributes="site"),
        upload(",site", [[501 + 2 * row, "2"] for row in range(30)], 700,
               "test", attributes="site"),
        by="site",
    )  # fmt: skip
    weeks = np.datetime64("2026-01-05") + 7 * np.arange(61)
    dated = [[f"w{row}", weeks[row], weeks[row + 1]] for row in range(60)]
    header = "id,origin_date,target_end_date"
    fit_and_evaluate(
        upload(header, dated[:30], 900, "stacking", unit="observation", scheme="kfold"),
        upload(header, dated[30:], 1100, "test", unit="observation", outcome="admissions"),
        prior=2,
    )
    forecasts = {"scale": "prediction", "cohort": "sales"}
    fit_and_evaluate(
        api.try_upload(exact_scores(1300), y=exact_scores(1500)[:, 0], **forecasts),
        api.try_upload(exact_scores(1700), "test", y=exact_scores(1900)[:, 0], **forecasts),
        loss="pinball",
        quantile=0.9,
    )
    return responses


def under_another_cohort(api):
    test = api.upload_files(PHENOBARB / "test.csv", role="test", cohort="PHENO-01")
    fit = api.fit(
        api.upload_files(PHENOBARB / "all_subjects.csv", cohort="POOLED"), models=PHENOBARB_FIVE
    )
    api.evaluate(fit, test)
    api.register("pk", fit)


def under_new_model_names(api):
    for run in range(3):
        models = [f"rf_v{run}", f"glm_v{run}"]
        stacking = api.upload(exact_scores(200 * run)[:, :2], models=models, subjects=range(30))
        test = exact_scores(5000 + 200 * run)[:, :2]
        test = api.upload(test, "test", models=models, subjects=range(100, 130))
        api.evaluate(api.fit(stacking), test)


def rows_that_repeat(api):
    """Without ids. Three test rows are fitted ones, and each side repeats three of its own."""
    fitted, fresh = exact_scores(100), exact_scores(300)
    test = api.upload(np.r_[fresh, fresh[:3], fitted[10:13]], "test")
    api.evaluate(api.fit(api.upload(np.r_[fitted, fitted[:3]])), test)


def forecasts_that_saw_their_outcomes(api):
    """Each is for two weeks ahead, so the last two fitted targets lie after the first origin."""

    def upload(weeks, role):
        days = np.datetime64("2026-01-05") + 7 * weeks
        labels = [[f"row {day}", day, day + 14] for day in days]
        file = csv(
            "id,origin_date,target_end_date,A,B,C,D", labels, exact_scores(100 * int(weeks[0]))
        )
        return api.upload_files(file, role=role, unit="observation")

    api.evaluate(api.fit(upload(np.arange(30), "stacking")), upload(np.arange(30, 60), "test"))


def write(api):
    forecasts_that_saw_their_outcomes(api.in_new_project("forecasts"))
    assert all(response.is_success for response in honest_pipeline(api.in_new_project("honest")))
    under_another_cohort(api.in_new_project("cohorts"))
    under_new_model_names(api.in_new_project("renamed"))
    rows_that_repeat(api.in_new_project("repeating"))
    api.upload(exact_scores(100), name="first name")
    api.upload(exact_scores(100), name="second name", tags=["nightly"])


if __name__ == "__main__":
    save(write, "history_of_0.1.0")
