"""What a round's weights may know."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackledger.stacking.scoring_rules.squared import Squared
from stackledger.stacking.series import Adaptive
from tests.harness import ok
from tests.series.cases import Rolling, forecasts, play_in_memory

N_ROUNDS = 3
RELEASES = st.dictionaries(
    st.tuples(st.integers(0, N_ROUNDS), st.integers(0, N_ROUNDS)), st.integers(0, 20), max_size=3
)
"""By `as_of` and target, an outcome."""


def weights_of(issued):
    return np.array([list(each["weights"].values()) for each in issued])


@settings(max_examples=5)
@given(st.integers(1, N_ROUNDS - 1), RELEASES, RELEASES, st.randoms(use_true_random=False))
def test_no_outcome_from_its_origin_on_changes_a_rounds_weights(
    shared_service, origin, releases, others, random
):
    """Two series get the same rounds and outcomes in one random order, but for the late ones."""
    values, _ = forecasts(0, N_ROUNDS, 2)
    releases = {(0, 0): 5, (origin, 0): 15} | releases
    early = {key: y for key, y in releases.items() if key[0] < origin}
    changed = early | {key: y + 0.5 for key, y in others.items() if key[0] >= origin}
    events = [*range(N_ROUNDS), *sorted(releases.keys() | changed.keys())]
    random.shuffle(events)

    def weights(outcomes):
        series, issued = Rolling(shared_service), {}
        for event in events:
            if event in outcomes:
                series.outcomes(event[0], [outcomes[event]], target=event[1])
            elif isinstance(event, int):
                rows = {"targets": [event, event + 1], "subjects": ["north"] * 2}
                issued[event] = series.round(event, values[event], **rows)["weights"]
        return [issued[time] for time in range(origin + 1)]

    assert weights(releases) == weights(changed)


def test_live_and_replayed_rounds_get_the_learners_own_weights(api):
    values, y = forecasts(1, 7)
    values[2, 1:, 0] = np.nan
    expected, combined = play_in_memory(Adaptive(), Squared(), values, y)
    live, replay = Rolling(api), Rolling(api)
    issued = live.play(values, y)
    for time in reversed(range(7)):
        replay.outcomes(time, y[time])
    again = [replay.round(time, cells) for time, cells in enumerate(values)]
    for rounds, status in ((issued, "prospective"), (again, "replayed")):
        assert weights_of(rounds) == pytest.approx(expected)
        assert np.array([each["values"] for each in rounds]) == pytest.approx(combined)
        assert {each["status"] for each in rounds} == {status}
    assert ok(api.post(f"/v1/fits/{again[-1]['fit_id']}/verify"))["reproduced"]


def test_a_revision_is_learnt_in_place_of_the_first_value(api):
    values, y = forecasts(2, 3)
    revised, right = (Rolling(api, method="stacking") for _ in range(2))
    revised.play(values[:2], [values[0, :, 2], y[1]])
    right.play(values[:2], y[:2])
    assert revised.outcomes(1.5, y[0], target=0)["n_revised"] == 3
    last = [series.round(2, values[2]) for series in (revised, right)]
    assert last[0]["weights"] == pytest.approx(last[1]["weights"])
    assert revised.get("/outcomes")["releases"] == ["0", "1", "1.5"]


def test_late_rounds_and_outcomes_are_each_learnt_once(api):
    values, y = forecasts(3, 6)
    series = Rolling(api)
    for time in (0, 2, 3):
        series.round(time, values[time])
    for time in (3, 1, 2):
        series.outcomes(time, y[time])
    late = series.round(1, values[1])
    assert (late["status"], late["n_learnt"]) == ("replayed", 0)
    assert [warning["code"] for warning in late["warnings"]] == ["nothing-learnt"]
    fourth = series.round(4, values[4])
    series.outcomes(0, y[0])
    assert (fourth["n_learnt"], series.round(5, values[5])["n_learnt"]) == (9, 12)
    assert ok(api.post(f"/v1/fits/{fourth['fit_id']}/verify"))["reproduced"]
