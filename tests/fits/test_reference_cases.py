"""Real files through HTTP, against answers that were computed independently."""

import polars as pl
import pytest
from pytest import approx

from tests.harness import refused
from tests.reference import DATA, expected, needs_reference_data

pytestmark = needs_reference_data

RECORDS = {"unit": "observation"}
CLASSES = RECORDS | {"ignore": "observed_class"}


def pair(api, case, suffix="", **fields):
    return [
        api.upload_files(DATA / case / f"{role}{suffix}.csv", role=role, **fields)
        for role in ("stacking", "test")
    ]


@pytest.mark.parametrize(
    ("case", "suffix", "fields"),
    [
        ("pk_remifentanil", "", {}),
        ("pk_remifentanil_conditional", "", RECORDS),
        ("wells", "", RECORDS),
        ("glass", "", CLASSES | {"scale": "density"}),
        ("glass", "_log", CLASSES),
        ("digits", "", CLASSES | {"scale": "density"}),
        ("digits", "_log", CLASSES),
    ],
)
def test_log_scores_give_the_reference_weights_and_test_score(api, case, suffix, fields):
    stacking, test = pair(api, case, suffix, **fields)
    fit, reference = api.fit(stacking), expected(case)
    assert fit["weights"] == approx(reference["weights"], abs=1e-6)
    assert fit["objective"] == approx(reference["objective"], abs=1e-6)
    evaluation, reference = api.evaluate(fit, test), reference["test"]
    assert evaluation["score"] == approx(reference["stacked"], abs=1e-5)
    assert evaluation["best_model"] == reference["best_single_on_stacking_set"]
    equal = next(c for c in evaluation["comparisons"] if c["against"] == "equal")
    against = reference["stacked_minus_equal"]
    assert equal["difference"] == approx(against["sum"], abs=1e-5)
    standard_error = against.get("standard_error_clustered_by_subject", against["standard_error"])
    assert equal["standard_error"] == approx(standard_error, abs=1e-5)


@pytest.mark.parametrize(
    ("file", "fields"),
    [
        pytest.param("pk_remifentanil/stacking_mol_per_litre.csv", {}, id="in other units"),
        pytest.param("pk_remifentanil_conditional/stacking.csv", {"aggregate": "sum"}, id="summed"),
    ],
)
def test_remifentanil_in_another_form_keeps_its_weights(api, file, fields):
    fit = api.fit(api.upload_files(DATA / file, **fields))
    assert fit["weights"] == approx(expected("pk_remifentanil")["weights"], abs=1e-6)
    assert not [w for w in fit["warnings"] if "scale" in w["code"]]


def test_remifentanil_without_its_jacobian_is_stopped(api):
    matrix = api.upload_files(DATA / "pk_remifentanil/stacking_missing_jacobian.csv")
    assert api.try_fit(matrix).json()["code"] == "implausible-scale"
    fit = api.fit(matrix, confirm={"reason": "to see the harm"})
    reference = expected("pk_remifentanil")["stacking_missing_jacobian"]
    assert fit["weights"] == approx(reference["weights"], abs=1e-6)
    assert [w for w in fit["warnings"] if "scale" in w["code"]]


def test_theophylline_left_out_by_subject_gives_the_reference_weights(api):
    fit = api.fit(api.upload_files(DATA / "pk_theoph_loso/stacking.csv", scheme="loso"))
    assert fit["weights"] == approx(expected("pk_theoph_loso")["weights"], abs=1e-6)


def test_a_numeric_label_is_not_taken_for_a_model(api):
    response = api.try_upload_files(DATA / "digits/stacking.csv", scale="density", **RECORDS)
    assert "observed_class" in refused(response, 422)["detail"]


def test_wells_per_group_without_shrinkage(api):
    stacking, test = pair(api, "wells", **RECORDS)
    reference = expected("wells")["separate_weights_per_group"]
    fit = api.fit(stacking, by="educ_group", shrinkage=0)
    for level, group in reference["groups"].items():
        assert fit["group_weights"][level] == approx(group["weights"], abs=1e-6)
    assert api.evaluate(fit, test)["score"] == approx(reference["test"], abs=1e-4)


def test_every_format_of_wells_gives_its_weights_and_no_overlap_with_its_test_set(api):
    folder = DATA / "wells/formats"
    api.upload_files(folder / "test_r_write_csv.csv", role="test", **RECORDS)
    files = sorted(folder.glob("stacking_*.csv"))
    assert len(files) == 5
    for path in files:
        weights = api.fit(api.upload_files(path, **RECORDS))["weights"]
        assert list(weights.values()) == approx(
            list(expected("wells")["weights"].values()), abs=1e-6
        )


CONSTRAINTS = {
    "simplex": "simplex",
    "nonnegative": "nonnegative",
    "sum_to": "sum_to_one",
    "none": "unconstrained",
}


def check_constraints(api, stacking, test, reference, weighted=False):
    fits = {key: api.fit(stacking, constraint=name) for name, key in CONSTRAINTS.items()}
    for key, fit in fits.items():
        assert fit["weights"] == approx(reference[key]["weights"], abs=1e-6)
        evaluation = api.evaluate(fit, test)
        mse = evaluation["score"] / test["n_rows"] if weighted else evaluation["metrics"]["mse"]
        assert mse == approx(reference[key]["test_mse"])


@pytest.mark.parametrize("case", ["car_frequency", "car_severity", "forest_fires"])
def test_prediction_cases_under_each_constraint(api, case):
    fields = {"ignore": "exposure"} if case == "car_frequency" else {}
    check_constraints(
        api, *pair(api, case, scale="prediction", **RECORDS, **fields), expected(case)
    )


def test_claim_counts_with_exposure_weights(api):
    matrices = []
    for role in ("stacking", "test"):
        frame = pl.read_csv(DATA / f"car_frequency/{role}.csv")
        csv = frame.with_columns(exposure=1 / pl.col("exposure")).write_csv().encode()
        fields = RECORDS | {"scale": "prediction", "weight_column": "exposure"}
        matrices.append(api.upload_files(("car.csv", csv), role=role, **fields))
    reference = expected("car_frequency")["row_weight_one_over_exposure"]
    check_constraints(api, *matrices, reference, weighted=True)


def test_claim_counts_under_poisson_deviance(api):
    stacking, test = pair(api, "car_frequency", scale="prediction", ignore="exposure", **RECORDS)
    fit, reference = api.fit(stacking, loss="poisson"), expected("car_frequency")
    assert fit["weights"] == approx(reference["poisson_deviance_simplex"]["weights"], abs=1e-6)
    assert api.evaluate(fit, test)["score"] == approx(
        reference["poisson_deviance_simplex"]["test_deviance"]
    )


TOOL = {"scale": "minus_two_log", "scheme": "holdout"}


def test_nonmem_files_give_the_reference_weights(api):
    reference = expected("nonmem")
    files = [DATA / f"nonmem/{model}.phi" for model in reference["weights"]]
    fit = api.fit(api.upload_files(*files, **TOOL))
    assert fit["weights"] == approx(reference["weights"], abs=1e-6)
    assert fit["objective"] == approx(reference["objective"])


def test_monolix_files_give_the_reference_weights(api):
    files = sorted((DATA / "monolix").glob("warfarin*"))
    weights = api.fit(api.upload_files(*files, **TOOL))["weights"]
    assert list(weights.values()) == approx(list(expected("monolix")["weights"].values()), abs=1e-6)


def test_mixing_the_tools_needs_record_counts(api):
    files = DATA / "nonmem/pheno.phi", DATA / "monolix/phenobarbital_individualLL.txt"
    refused(api.try_upload_files(*files, **TOOL), 422)
    fit = api.fit(api.upload_files(*files, DATA / "nonmem/n_obs.csv", **TOOL))
    restored = expected("nonmem")["mixed_tools"]["constant_restored"]
    assert list(fit["weights"].values()) == approx(list(restored.values()), abs=1e-6)
