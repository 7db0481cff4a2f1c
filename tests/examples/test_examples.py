import importlib
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.reference import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


def run_script(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.check_output(command, text=True, timeout=240)


def test_the_demo_runs_twice_on_its_own_data(tmp_path, monkeypatch):
    monkeypatch.setenv("STACKLEDGER_DATABASE_URL", f"sqlite:///{tmp_path}/team.db")
    for run in (1, 2):
        printed = run_script("demo.py", tmp_path / "demo-data")
        assert "cmt3_cov_comb   0.5069" in printed
        assert "409 would-spend-test-set" in printed
        assert "409 test-set-spent" in printed
        assert printed.endswith(f"/?project=demo-{run}\n")
    assert not (tmp_path / "team.db").exists()


def test_pk_subjects():
    assert "Better than the best" in run_script("pk_subjects.py")


def test_claim_frequency(example, client):
    example("claim_frequency").main(client)
    (fit,), (evaluation,) = client.fits(), client.evaluations()
    assert min(fit.weights.values()) > 0
    assert (evaluation.n_units, evaluation.shared_subjects) == (2000, 0)


def test_arviz_loo(example, client):
    example("arviz_loo").main(client)
    (fit,) = client.fits()
    assert fit.weights["dose"] > fit.weights["age"] > fit.weights["height"]


def test_forest_fires(example, client, tmp_path):
    fires, rng = example("forest_fires"), np.random.default_rng(0)
    table = {name: rng.integers(0, 12, 517) for name in fires.VARIABLES}
    table["area"] = 5 + table["temp"] + rng.normal(size=517)
    pl.DataFrame(table).write_csv(tmp_path / "fires.csv")
    profiles = fires.main(client, tmp_path / "fires.csv", 1, tmp_path / "fires.png")
    assert [profile.smoother for profile in profiles] == fires.SMOOTHERS
    for profile in profiles:
        for errors in (profile.cross_validated, profile.test):
            assert fires.TOTALS[errors.argmin()] == pytest.approx(1, abs=0.1)
            assert errors.min() == pytest.approx(1, abs=0.4)
    assert (tmp_path / "fires.png").read_bytes().startswith(b"\x89PNG")


def test_weekly_demand(example, client):
    example("weekly_demand").main(client, n_weeks=8)
    assert client.get_round("demand", "2026-02-02").weights["seasonal"] > 0.5
    assert client.get_round("demand").weights["seasonal"] < 1 / 3
