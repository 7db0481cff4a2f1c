"""What people mistype in a series, where little can be taken back."""

import pandas as pd
import pytest

from stackledger.errors import InvalidInputError
from tests.cli.conftest import client, run
from tests.harness import refused
from tests.series.cases import Rolling
from tests.warning_codes import message_of

__all__ = ["client", "run"]


def test_a_mistyped_year_is_refused_and_a_simulated_future_is_not(api):
    series = Rolling(api)
    for response in (
        series.try_round("2262-01-05", [[1, 2]], target="2026-01-11"),
        series.try_outcomes("2262-01-11", [1], target="2026-01-11"),
    ):
        assert "has not come yet" in refused(response, 422)["detail"]
    assert series.outcomes("2262-01-12", [1], target="2262-01-11")["n_new"] == 1
    assert series.outcomes("2026-01-11", [1], target="2020-01-11")["n_new"] == 1


def test_a_correction_that_is_outranked_says_how_to_make_it_count(api):
    series = Rolling(api)
    series.round(1, [[100, 120]], target=2)
    series.outcomes(20, [1010], target=2)
    assert "after 20" in message_of(series.outcomes(2, [101]), "revised-later")
    series.outcomes(21, [101], target=2)
    assert series.get()["mean_score"] == pytest.approx(81)


def test_a_round_is_not_scored_on_what_it_learnt_from(api):
    series = Rolling(api)
    series.round(1, [[100, 120]], target=2)
    series.outcomes(2, [101])
    assert series.round(3, [[100, 120]], target=2)["n_learnt"] == 1
    assert [each["n_scored"] for each in series.get()["rounds"]] == [1, 0]


def test_a_renamed_model_is_pointed_out_in_time_to_correct_it(api):
    series = Rolling(api)
    series.play([[[100, 120]]], [[101]])
    renamed = series.round(1, [[100, 120]], models=["M0", "m1"])
    assert "'m0' is absent" in message_of(renamed, "renamed-model")
    assert series.round(1, [[100, 120]])["weights"]["m0"] > renamed["weights"]["M0"]


def test_other_columns_do_not_become_models(client, run, tmp_path):
    series, table = client.create_series("demand"), pd.DataFrame({"a": [1], "b": [3], "Y": [2.5]})
    with pytest.raises(InvalidInputError, match="'Y' would be taken"):
        client.add_round(series, 1, table, targets=2)
    assert client.add_round(series, 1, table, targets=2, models=["a", "b"]).values == [2]
    crossed = {"a": pd.Series({"n": 1, "s": 2}), "b": pd.Series({"s": 2, "n": 1})}
    with pytest.raises(InvalidInputError, match="Align"):
        client.add_round(series, 2, crossed, targets=3, subjects=["n", "s"])
    for header, words in (("target,a,week", "'week' would be"), ("target,a,a", "two columns 'a'")):
        (file := tmp_path / "round.csv").write_text(f"{header}\n3,1,2\n")
        assert words in run("series", "round", "demand", file, "--origin", 2, code=1).stderr
