import importlib

import numpy as np
import polars as pl
import pytest

from tests.reference import ROOT


def test_from_candidates_to_a_registered_stack_that_predicts(client, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "examples")
    fires, saved = importlib.import_module("forest_fires"), tmp_path / "fires.json"
    temp, humidity, wind = np.random.default_rng(0).integers(0, 5, (3, 200))
    table = pl.DataFrame({"temp": temp, "RH": humidity, "wind": wind, "area": temp * humidity})
    fires.publish(client, table, saved)
    days = pl.DataFrame({"wind": [0, 9], "RH": [1, 4], "temp": [2, 3]})
    assert fires.forecast(client, saved, days) == pytest.approx([2, 12], abs=0.5)
