"""A matrix on the wrong scale stops a fit, and one on the right scale does not."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stackledger.stacking import Dataset
from stackledger.stacking.diagnostics.wrong_scale import strong_evidence
from tests.harness import names, ok, refused, scores
from tests.reference import DATA, PHENOBARB, REMIFENTANIL, needs_reference_data
from tests.warning_codes import codes

CONFIRM = {"confirm": {"reason": "checked by hand"}}
LABELS = ["id", "subject", "observation", "educ_group", "observed_class"]
RIGHT = [
    *(f"pk_remifentanil/{name}" for name in ("stacking", "test", "stacking_mol_per_litre")),
    *(f"pk_phenobarb/{name}" for name in ("stacking", "test", "all_subjects")),
    *("pk_remifentanil_conditional/stacking", "pk_theoph_loso/stacking", "wells/stacking"),
    *("glass/stacking_log", "digits/stacking_log"),
]


def cells(path):
    return pd.read_csv(path).drop(columns=LABELS, errors="ignore").to_numpy()


def evidence(values, noun="row"):
    return strong_evidence(Dataset(names(values.shape[1]), values, row_noun=noun))


def normal_models(seed, size):
    """Of an outcome of that size: the smaller it is, the higher the log densities."""
    rng = np.random.default_rng(seed)
    y, n_models = rng.standard_t(5, (200, 1)), rng.integers(2, 8)
    means, widths = rng.normal(0, 0.4, (200, n_models)), rng.uniform(0.8, 2, n_models)
    return stats.norm.logpdf(y * size, means * size, widths * size)


@pytest.mark.parametrize(
    ("wrong", "scale"),
    [(lambda v: -2 * v, "minus_two_log"), (np.negative, "minus_log"), (np.exp, "density")],
)
def test_a_wrong_scale_stops_the_fit_and_the_named_one_mends_it(api, wrong, scale):
    values = cells(PHENOBARB / "stacking.csv")
    problem = refused(api.try_fit(api.upload(wrong(values))), 409, "implausible-scale")
    assert f"`{scale}`" in problem["detail"]
    assert api.items("/v1/fits") == []
    assert api.items("/v1/ledger")[0]["details"]["code"] == "implausible-scale"
    mended = api.fit(api.upload(wrong(values), scale=scale))
    assert mended["weights"] == pytest.approx(api.fit(api.upload(values))["weights"], abs=1e-6)


def test_log_densities_declared_as_losses_are_stopped_too(api):
    matrix = api.upload(cells(REMIFENTANIL / "stacking.csv"), scale="minus_two_log")
    refused(api.try_fit(matrix, method="equal"), 409, "implausible-scale")


def test_a_missing_jacobian_stops_the_fit_unless_it_is_supplied_or_left_out(api):
    values = cells(PHENOBARB / "stacking.csv")
    jacobian = 3.1 * np.random.default_rng(0).integers(1, 6, len(values))
    right = api.fit(api.upload(values))["weights"]
    values[:, 3] += jacobian
    matrix = api.upload(values)
    assert "of 'm3' exceeds" in refused(api.try_fit(matrix), 409, "implausible-scale")["detail"]
    assert api.fit(matrix, models=["m0", "m1", "m2"])["confirm"] is None
    mended = api.upload(values, offsets={"m3": -jacobian})
    assert api.fit(mended)["weights"] == pytest.approx(right, abs=1e-6)


def test_a_confirmed_fit_carries_its_doubt_into_the_registry(api):
    matrix = api.upload(-cells(PHENOBARB / "stacking.csv"))
    fit = api.fit(matrix, **CONFIRM)
    assert fit["confirm"] == CONFIRM["confirm"]
    assert ok(api.try_fit(matrix), 200)["id"] == fit["id"]
    api.register("pk", fit)
    found = codes(ok(api.get("/v1/registry/pk/latest", **api.scoped())))
    assert found[:2] == ["confirmed-implausible", "positive-log-densities"]
    assert "single-model" not in found
    assert api.verification()["valid"]


def test_a_needless_confirmation_is_not_recorded(api):
    assert api.fit(api.upload(scores(1)), **CONFIRM)["confirm"] is None


@pytest.mark.parametrize("seed", range(25))
def test_small_units_are_no_wrong_scale_and_a_flipped_sign_is(seed):
    for size in (1e-9, 0.01, 0.2, 1, 100):
        assert evidence(normal_models(seed, size)) is None
    assert "long tail above" in evidence(-normal_models(seed, 1))


@needs_reference_data
@pytest.mark.parametrize("name", RIGHT)
def test_real_matrices_pass_and_their_negatives_do_not(name):
    values = cells(DATA / f"{name}.csv")
    noun = "subject" if name.startswith("pk") and "conditional" not in name else "row"
    assert evidence(values, noun) is None
    assert evidence(-2 * values[np.isfinite(values).all(axis=1)], noun)


def predict(api, fit, values, **fields):
    body = {"models": fit["models"], "values": values, **fields}
    return api.post(f"/v1/fits/{fit['id']}/predictions", **body)


@pytest.mark.parametrize("row", [[0.7, 0.3], [12.5, 14.0]])
def test_probabilities_or_losses_are_not_mixed_as_log_densities(api, row):
    fit = api.fit(api.upload(scores(1, 30, 2)), method="equal")
    refused(predict(api, fit, [row]), 409, "implausible-scale")
    assert ok(predict(api, fit, [row], scale="density"))["values"] == pytest.approx([np.mean(row)])
    mixed = ok(predict(api, fit, [row], **CONFIRM))["values"]
    assert mixed == pytest.approx([np.log(np.exp(row).mean())])


def test_positive_log_densities_are_mixed_where_the_fit_saw_the_like(api):
    fit = api.fit(api.upload(normal_models(0, 0.2)))
    assert predict(api, fit, [[0.3] * len(fit["models"])]).is_success


def test_declared_weights_refuse_only_a_whole_table_of_probabilities(api):
    fit = api.declare({"A": 0.5, "B": 0.5})
    assert predict(api, fit, [[0.7, 0.3]]).is_success
    refused(predict(api, fit, [[0.7, 0.3], [0.2, 0.9]] * 2), 409, "implausible-scale")
