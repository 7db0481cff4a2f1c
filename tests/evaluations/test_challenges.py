import json
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from stackledger.stacking import Dataset, Labels
from stackledger.stacking.challenge import chance_of_gain, level_of
from stackledger.stacking.scoring_rules.log_score import LogScore
from tests.evaluations.adaptive_user import NOISES, wins_any, wins_at_once
from tests.harness import ok, refused, scores

# The first model is clearly the best.
VALUES, IDS = scores(1, 200) + np.array([0.5, 0, 0, 0]), {"subjects": range(200)}


def funded(api, budget, wins, values=VALUES, **fields):
    return api.upload(values, "test", **IDS | fields, challenges={"budget": budget, "wins": wins})


@pytest.fixture
def fits(api):
    return [api.declare({f"m{column}": 1}) for column in range(4)]


def test_a_challenge_gives_yes_or_no_and_leaves_the_set_sealed(api, fits):
    test = funded(api, 20, 3)
    won = ok(api.try_challenge(fits[0], fits[1], test), 201)
    lost = ok(api.try_challenge(fits[1], fits[0], test), 201)
    assert (won["won"], won["budget_left"], won["wins_left"]) == (True, 19, 2)
    assert (lost["won"], lost["budget_left"], lost["wins_left"]) == (False, 18, 2)
    assert api.matrix(test)["state"] == "sealed"
    assert api.matrix(test)["challenges"]["budget_left"] == 18
    assert [found["id"] for found in api.items("/v1/challenges")] == [lost["id"], won["id"]]
    fractions = []
    entries = api.items("/v1/ledger", action="challenge.answered")
    json.loads(json.dumps([won, lost, entries]), parse_float=fractions.append)
    assert fractions == []
    assert api.verification()["valid"]


def test_asking_again_costs_nothing_even_when_nothing_is_left(api, fits):
    test = funded(api, 1, 1)
    first = ok(api.try_challenge(fits[1], fits[2], test), 201)
    assert ok(api.try_challenge(fits[1], fits[2], test), 200) == first
    refused(api.try_challenge(fits[2], fits[1], test), 409, "no-budget")


def test_the_last_win_ends_the_budget(api, fits):
    test = funded(api, 20, 1)
    assert ok(api.try_challenge(fits[0], fits[1], test))["budget_left"] == 0
    refused(api.try_challenge(fits[2], fits[1], test), 409, "no-budget")


def test_a_new_model_may_challenge_on_the_same_units(api, fits):
    ok(api.try_challenge(fits[2], fits[1], funded(api, 5, 2)))
    again = api.upload(np.c_[VALUES, VALUES[:, 1] + VALUES[:, 0] / 9 + 0.5], "test", **IDS)
    answer = ok(api.try_challenge(api.declare({"m4": 1}), fits[1], again), 201)
    assert (answer["won"], answer["budget_left"]) == (True, 3)


@pytest.mark.parametrize(
    "again",
    [
        {},
        {"values": VALUES + 1},
        {"values": VALUES[100:], "subjects": range(100, 200)},
        {"values": VALUES[::-1] * 1.01, "subjects": range(199, -1, -1), "cohort": "two"},
        {"values": np.r_[VALUES, scores(2)], "subjects": range(230)},
    ],
    ids=["the same", "rescored", "a part", "another cohort", "with more units"],
)
def test_no_upload_resets_a_budget(api, fits, again):
    test = funded(api, 1, 1, cohort="one")
    ok(api.try_challenge(fits[1], fits[2], test))
    refused(api.try_withdraw(test), 409, "matrix-in-use")
    refused(api.try_challenge(fits[3], fits[2], funded(api, 50, 5, **again)), 409, "no-budget")


def test_a_later_evaluation_counts_the_answers_before_it(api, fits):
    test = funded(api, 5, 2)
    for challenger in fits[1:3]:
        ok(api.try_challenge(challenger, fits[0], test))
    evaluation = api.evaluate(api.declare({"m0": 0.5, "m1": 0.5}), test)
    assert (evaluation["status"], evaluation["challenges_before"]) == ("primary", 2)
    assert "after-challenges" in [warning["code"] for warning in evaluation["warnings"]]


def test_spent_or_revealed_units_answer_no_challenge(api, fits):
    test = funded(api, 5, 2)
    api.evaluate(fits[0], test)
    late = api.declare({"m0": 0.5, "m1": 0.5})
    problem = refused(api.try_challenge(late, fits[0], test), 409, "changed-after-look")
    assert "exploratory" not in problem["remedies"]
    ok(api.try_spend(test, test))
    refused(api.try_challenge(fits[1], fits[0], test), 409, "test-set-spent")
    assert api.matrix(test)["challenges"]["budget_left"] == 5


@pytest.mark.parametrize(("budget", "wins"), [(1, 1), (5, 1), (6, 3), (7, 7)])
def test_the_level_is_shared_over_every_history_that_leads_to_a_question(budget, wins):
    histories = [h for n in range(budget) for h in product([0, 1], repeat=n) if sum(h) < wins]
    assert level_of(budget, wins) == approx(0.05 / len(histories))


def chance(gains, **columns):
    data = Dataset(("A",), np.zeros((len(gains), 1)), **columns)
    return chance_of_gain(data, LogScore(), gains - 5, np.full(len(gains), -5.0))


def test_without_a_tail_of_losses_it_is_the_paired_t_test_by_subject():
    gains = np.random.default_rng(0).gamma(2, size=240) - 1.8
    by_subject = gains.reshape(60, 4).sum(axis=1)
    expected = stats.ttest_1samp(by_subject, 0, alternative="greater").pvalue
    assert chance(gains, clusters=Labels(np.arange(240) // 4, [])) == approx(expected)


def test_a_few_units_that_agree_exactly_are_no_proof():
    assert chance(np.full(6, 0.5)) == 1 / 64


def test_a_challenger_that_rules_out_an_outcome_loses():
    assert chance(np.r_[np.ones(99), -np.inf]) == 1


@pytest.mark.parametrize("noise", NOISES)
def test_an_adapting_user_seldom_wins_without_a_gain(noise):
    rng = np.random.default_rng(1)
    assert sum(wins_any(rng, 100, NOISES[noise]) for _ in range(200)) <= 10


def test_a_clear_gain_wins():
    rng = np.random.default_rng(2)
    assert sum(wins_at_once(rng, 200, standard_errors=6) for _ in range(100)) >= 90
