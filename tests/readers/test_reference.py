import csv
import math

import numpy as np
import pytest

from tests.readers.uploads import read, refusal
from tests.reference import DATA, expected, needs_reference_data

pytestmark = needs_reference_data
DECLARED = {"scale": "minus_two_log", "scheme": "kfold"}


def files(*paths):
    return {path.rpartition("/")[2]: (DATA / path).read_bytes() for path in paths}


def plain(path, models):
    with (DATA / path).open() as file:
        return [[float(row[model]) for model in models] for row in csv.DictReader(file)]


def sums(table):
    return dict(zip(table.models, table.values.sum(axis=0), strict=True))


@pytest.mark.parametrize(
    "name", ["long", "pandas_to_csv", "r_write_csv", "r_write_csv2", "r_write_csv_unnamed"]
)
def test_every_way_of_saving_wells_gives_the_same_array(name):
    table = read(files(f"wells/formats/stacking_{name}.csv"), unit="observation")
    assert table.values.tolist() == plain("wells/stacking.csv", expected("wells")["weights"])
    assert (table.ids.get("observations") is not None) == (name == "long")


@pytest.mark.parametrize(
    ("path", "scale", "undeclared", "n_models"),
    [
        ("pk_remifentanil/stacking_mol_per_litre.csv", "log_density", None, 6),
        ("pk_remifentanil/stacking_missing_jacobian.csv", "log_density", None, 6),
        ("pk_remifentanil_conditional/test.csv", "log_density", None, 6),
        ("glass/test.csv", "density", None, 7),
        ("glass/test_log.csv", "log_density", None, 7),
        ("digits/test.csv", "density", "observed_class", 7),
        ("digits/test_log.csv", "log_density", "observed_class", 7),
        ("car_frequency/test.csv", "prediction", "exposure", 6),
        ("forest_fires/test.csv", "prediction", None, 8),
    ],
)
def test_real_matrices(path, scale, undeclared, n_models):
    if undeclared:
        assert undeclared in refusal(files(path), scale=scale)
    table = read(files(path), scale=scale, ignore=(undeclared,) if undeclared else ())
    assert len(table.models) == n_models
    assert table.values.tolist() == plain(path, table.models)


def test_nonmem_runs_and_folds():
    answers = expected("nonmem")
    runs = files(*(f"nonmem/{run}.phi" for run in answers["sum_of_obj"]))
    assert sums(read(runs, **DECLARED)) == pytest.approx(answers["sum_of_obj"], rel=1e-12)
    folds = files(*(f"nonmem/psn_crossval/pred_model{fold}.phi" for fold in range(4)))
    table = read(folds, combine="append", **DECLARED)
    assert table.ids["subjects"].n_unique() == answers["psn_crossval"]["subjects"]
    assert sums(table) == pytest.approx({"pred_model": answers["psn_crossval"]["sum_of_obj"]})


def test_nonmem_variants():
    assert "SAEMOBJ" in refusal(files("nonmem/variants/pheno_saem.phi"), **DECLARED)
    assert "design" in refusal(files("nonmem/variants/pheno_design.phi"), table=(2,), **DECLARED)
    steps = files("nonmem/variants/pheno_multEST.phi")
    assert "`table`" in refusal(steps, **DECLARED)
    assert read(steps, table=(2,), **DECLARED).values.sum() == pytest.approx(729.955, abs=1e-3)


def test_monolix_runs():
    totals = expected("monolix")["sum_of_values"]
    runs = files(*(f"monolix/{run}_individualLL.txt" for run in totals))
    assert sums(read(runs, model_names=tuple(totals), **DECLARED)) == pytest.approx(totals)


def test_the_restored_constant_covers_all_155_samples():
    mixed = files("nonmem/pheno.phi", "monolix/phenobarbital_individualLL.txt", "nonmem/n_obs.csv")
    offsets = read(mixed, **DECLARED).offsets
    assert list(offsets) == ["pheno"]
    assert np.sum(offsets["pheno"]) == pytest.approx(-155 * math.log(2 * math.pi) / 2)
