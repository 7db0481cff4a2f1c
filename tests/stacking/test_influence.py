"""The unit that a fit names, and its number, are those of refitting without each in turn."""

import numpy as np
import pandas as pd
import pytest

from stackledger.stacking import Dataset, Labels, fit, fit_and_diagnose, resolve_options
from tests.harness import names
from tests.reference import DATA, needs_reference_data


def check(data, units, **stated):
    options = resolve_options(data.kind, data.models, **stated)
    whole, report = fit_and_diagnose(data, options)
    refits = [fit(data.only_rows(units != unit), options).weights for unit in np.unique(units)]
    moves = [refit[model] - weight for refit in refits for model, weight in whole.weights.items()]
    largest, named = max(map(abs, moves)), report.influential_units[0]
    assert (abs(named.change), named.refitted) == (pytest.approx(largest, abs=1e-6), True)
    return largest


@pytest.mark.parametrize("seed", range(4))
def test_one_wild_subject_among_many_rows(seed):
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(30), 30)
    y = rng.normal(size=900) + 9 * (subjects == 3)
    values = (
        rng.normal(size=(900, 3)) * [1, 1, 2] + np.c_[0 * y, 0.3 * y, 0.8 * y * (subjects == 3)]
    )
    data = Dataset(names(3), values, y, clusters=Labels(subjects, list(map(str, range(30)))))
    assert check(data, subjects) > 0.2


@needs_reference_data
def test_a_subject_of_the_conditional_scores():
    table = pd.read_csv(DATA / "pk_remifentanil_conditional/stacking.csv")
    codes, subjects = pd.factorize(table["subject"])
    data = Dataset(
        table.columns[2:], table.to_numpy()[:, 2:].astype(float), clusters=Labels(codes, subjects)
    )
    assert check(data, codes) == pytest.approx(0.254, abs=1e-3)


@needs_reference_data
def test_a_fire_under_a_ridge():
    table = pd.read_csv(DATA / "forest_fires/stacking.csv")
    data = Dataset(table.columns[2:], table.to_numpy()[:, 2:], table["y"].to_numpy())
    check(data, np.arange(len(table)), constraint="none", intercept=True, ridge=0.5)
