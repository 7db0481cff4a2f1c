"""The guard's ways on, from Python."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from stackledger.client import InvalidInputError, LookAheadError, WouldSpendTestSetError
from stackledger.client.adapters.arviz import loo_matrix
from tests.harness import names, refitted, scores

DECLARED = {"unit": "observation", "scale": "log_density"}
DAYS = pd.date_range("2026-01-05", periods=30)


def upload(client, values, role="stacking", **options):
    return client.upload(pd.DataFrame(values, columns=names(4)), role=role, **DECLARED, **options)


def test_dates_are_one_id_from_a_file_an_index_and_arviz(client, tmp_path):
    frame = pd.DataFrame(scores(1), DAYS, names(4))
    frame.to_csv(tmp_path / "test.csv")
    test = client.upload(tmp_path / "test.csv", role="test", **DECLARED)
    draws = -np.random.default_rng(0).gamma(20, 0.05, (2, 200, 30))
    posterior = xr.DataArray(draws, dims=("chain", "draw", "day"), coords={"day": DAYS})
    for other in (
        client.upload(frame.tz_localize("UTC") * 2 + scores(2), role="stacking", **DECLARED),
        client.upload(loo_matrix({"A": posterior}), role="stacking"),
    ):
        assert len(list(client.units(test, shared_with=other))) == 30


def test_times_and_cohorts_are_taken_as_values(client):
    def forecasts(seed, days, role):
        times = {"origins": days, "targets": days + pd.Timedelta(days=7)}
        return upload(client, scores(seed), role, subjects=[seed] * 30, cohorts=["a"] * 30, **times)

    fit = client.fit(forecasts(1, DAYS, "stacking"))
    test = forecasts(2, DAYS + pd.Timedelta(days=30), "test")
    with pytest.raises(LookAheadError, match="2026-02-10"):
        client.evaluate(fit, test)
    assert client.evaluate(fit, test, exclude_touched=True).n_excluded == 6


def test_levels_of_an_index_make_up_an_id(client):
    index = pd.MultiIndex.from_product([["north", "south"], DAYS[:15]], names=["place", "day"])
    frame = pd.DataFrame(scores(1), index, names(4))
    matrix = client.upload(frame, role="test", **DECLARED, observation_column=["place", "day"])
    assert next(client.units(matrix)).id == "2026-01-05/north"


@pytest.mark.parametrize("trained_on", [DAYS[25:], DAYS[25:].to_numpy(), ["2026-01-30", "a,b"]])
def test_training_ids_are_sent_as_they_are_held(client, trained_on):
    with pytest.raises(InvalidInputError, match="trained on '2026-01-30'"):
        upload(client, scores(1), "test", observations=DAYS, trained_on=trained_on)


def test_a_refusal_carries_what_its_remedy_needs(client):
    upload(client, scores(2), "test", observations=range(30))
    stacking = upload(client, scores(1), observations=range(30))
    with pytest.raises(WouldSpendTestSetError) as refusal:
        client.fit(stacking)
    client.declare_distinct(stacking, refusal.value.facts["distinct"]["from"], "Two trials")
    assert client.fit(stacking).n_rows == 30


def test_a_holdout_from_challenge_to_correction(client):
    ids = {"observations": range(100, 130)}
    stacking = upload(client, scores(1), observations=range(30))
    champion = client.register("pk", client.fit(stacking, method="best"))
    fit = client.fit(stacking)
    test = upload(client, scores(2), "test", **ids, challenges={"budget": 3, "wins": 1})
    assert "answers left" in str(client.challenge(fit, champion, test))
    assert client.evaluate(fit, [test], against_fits=champion).challenges_before == 1
    right = upload(client, refitted(scores(2)), "test", **ids, supersedes=test, reason="A bug")
    assert client.evaluate(fit, right).status == "primary"
    late = client.fit(stacking, method="equal")
    assert client.evaluate(late, right, exploratory="Curious").status == "exploratory"
