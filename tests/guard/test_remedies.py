"""Every remedy that a refusal offers is followed here, to success."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from stackledger.domain import guard
from tests.guard.test_time import forecasts
from tests.harness import ok, refitted, refused, scores
from tests.overlap import splits

FIRST, SECOND = {"subjects": range(30)}, {"subjects": range(100, 130)}
BUDGET = {"challenges": {"budget": 1, "wins": 1}}
RATED = splits.rating_factors(np.random.default_rng(1), 200, 4).values
REASON = {"reason": "as the refusal advised"}


@dataclass
class Stuck:
    """A refused request, with what its user has at hand."""

    api: object
    matrix: dict
    fit: dict | None = None
    rival: dict | None = None
    action: str = "evaluate"
    upload: dict = field(default_factory=dict)
    """The same test set, put right."""
    fresh: dict = field(default_factory=lambda: {"values": scores(50), "subjects": range(500, 530)})

    def send(self, matrix=None, **options):
        api, matrix = self.api, matrix or self.matrix
        return {
            "evaluate": lambda: api.try_evaluate(self.fit, matrix, **options),
            "challenge": lambda: api.try_challenge(self.fit, self.rival, matrix, **options),
            "fit": lambda: api.try_fit(matrix, **options),
            "download": lambda: api.get(f"/v1/matrices/{matrix['id']}/values"),
            "withdraw": lambda: api.try_withdraw(matrix),
            "distinct": lambda: api.try_distinct(matrix, self.rival),
        }[self.action]()


def fitted(api):
    return api.fit(api.upload(scores(1), **FIRST))


def on_a_stacking_set(api):
    fit = fitted(api)
    return Stuck(api, {"id": fit["matrix_id"]}, fit)


def clashing_ids(api):
    return Stuck(api, fit=fitted(api), matrix=api.upload(scores(2), "test", subjects=range(20, 50)))


def clashing_ids_before_the_fit(api):
    api.upload(scores(2), "test", **FIRST)
    return Stuck(api, api.upload(scores(1), **FIRST), action="fit")


def a_late_fit(api):
    fit, test = fitted(api), api.upload(scores(2), "test", **SECOND)
    api.evaluate(fit, test)
    return Stuck(api, test, api.fit({"id": fit["matrix_id"]}, method="equal"))


def a_grown_test_set(api):
    api.evaluate(fit := fitted(api), api.upload(scores(2), "test", **SECOND))
    return Stuck(
        api, api.upload(np.r_[scores(2), scores(3)], "test", subjects=range(100, 160)), fit
    )


def a_scoring_bug(api):
    api.evaluate(fit := fitted(api), api.upload(scores(2), "test", **SECOND))
    upload = {"values": refitted(scores(2)), **SECOND}
    return Stuck(api, api.upload(role="test", **upload), fit, upload=upload)


def a_superseded_test_set(api):
    fit, wrong = fitted(api), api.upload(scores(2), "test", **SECOND)
    api.upload(
        refitted(scores(2)), "test", **SECOND, supersedes={"matrix_id": wrong["id"], **REASON}
    )
    return Stuck(api, wrong, fit)


def equal_rows(api):
    fit = api.fit(api.upload(RATED[:30]))
    fresh = {"values": RATED[100:] * 1.01}
    return Stuck(api, api.upload(RATED[30:100], "test"), fit, fresh=fresh)


def equal_rows_before_the_fit(api):
    api.upload(RATED[100:], "test")
    return Stuck(api, api.upload(RATED[:100]), action="fit")


def equal_rows_in_a_download(api):
    test = api.upload(RATED[100:], "test")
    return Stuck(api, api.upload(RATED[:100]), api.declare({"m0": 1}), test, "download")


def a_sealed_download(api):
    test = api.upload(scores(2), "test")
    return Stuck(api, test, fitted(api), test, "download")


def an_early_forecast(api):
    fit = api.fit(api.upload(**forecasts(range(10))))
    test = forecasts(range(9, 19)) | {"subjects": ["east"] * 20 + ["west"] * 20}
    return Stuck(api, api.upload(role="test", **test), fit, fresh=forecasts(range(30, 40)))


def a_flipped_sign(api):
    return Stuck(api, api.upload(-scores(2), "test"), fitted(api), upload={"values": scores(2)})


def a_missing_model(api):
    fit = api.declare({"m0": 0.5, "m3": 0.5})
    return Stuck(api, api.upload(scores(2)[:, :3], "test"), fit, upload={"values": scores(2)})


def no_budget(api):
    upload = {"values": scores(2), **SECOND}
    rival = api.declare({"m0": 1})
    return Stuck(api, api.upload(role="test", **upload), fitted(api), rival, "challenge", upload)


def an_empty_budget(api):
    test, rival = api.upload(scores(2), "test", **SECOND, **BUDGET), api.declare({"m0": 1})
    ok(api.try_challenge(api.declare({"m1": 1}), rival, test))
    stuck = Stuck(api, test, fitted(api), rival, "challenge")
    stuck.fresh |= BUDGET
    return stuck


def a_fitted_matrix(api):
    return Stuck(api, {"id": fitted(api)["matrix_id"]}, action="withdraw")


def equal_values(api):
    return Stuck(api, api.upload(scores(1)), rival=api.upload(scores(1), "test"), action="distinct")


def distinct(stuck, problem):
    statement = problem["distinct"]
    path = re.search(r"POST (\S+)\.", problem["detail"])[1]
    ok(stuck.api.post(path, **{"from": statement["from"]}, **REASON))
    return stuck.send()


def supersedes(stuck, problem):
    wrong = {"matrix_id": problem["looks"][0]["matrix_id"], **REASON}
    return stuck.send(stuck.api.upload(role="test", **stuck.upload, supersedes=wrong))


def evaluate(stuck, problem):
    if stuck.action == "challenge":
        return stuck.api.try_evaluate(stuck.fit, stuck.matrix)
    stuck.api.evaluate(stuck.fit, stuck.rival)
    return stuck.send()


def earlier_fit(stuck, problem):
    stuck.fit = stuck.api.fit(stuck.api.upload(**forecasts(range(8))))
    return stuck.send()


REMEDIES = {
    "new_test_set": lambda s, _: s.send(s.api.upload(role="test", **s.fresh)),
    "cross_validation": lambda s, _: s.api.post(
        f"/v1/fits/{s.fit['id']}/analyses", kind="cross_validation"
    ),
    "exclude_touched": lambda s, _: s.send(exclude_touched=True),
    "exploratory": lambda s, _: s.send(exploratory=REASON),
    "confirm": lambda s, _: s.send(confirm=REASON),
    "spend": lambda s, problem: s.send(spend={"test_sets": problem["test_sets"], **REASON}),
    "other_units": lambda s, _: s.api.try_fit(s.api.upload(**s.fresh)),
    "upload_again": lambda s, _: s.send(s.api.upload(role="test", **s.upload)),
    "challenges": lambda s, _: s.send(s.api.upload(role="test", **s.upload, **BUDGET)),
    "successor": lambda s, problem: s.send({"id": problem["superseded_by"]}),
    "mend": lambda s, _: s.api.send("DELETE", f"/v1/matrices/{s.matrix['id']}/values"),
    "distinct": distinct,
    "supersedes": supersedes,
    "evaluate": evaluate,
    "earlier_fit": earlier_fit,
}
REFUSALS = {
    on_a_stacking_set: ("not-a-test-set", "new_test_set cross_validation"),
    clashing_ids: ("test-set-spent", "new_test_set exclude_touched distinct"),
    clashing_ids_before_the_fit: ("would-spend-test-set", "other_units spend distinct"),
    a_late_fit: ("changed-after-look", "new_test_set exploratory"),
    a_grown_test_set: ("changed-after-look", "new_test_set exclude_touched exploratory"),
    a_scoring_bug: ("changed-after-look", "new_test_set exploratory supersedes distinct"),
    a_superseded_test_set: ("superseded", "successor"),
    equal_rows: ("overlap-undecided", "new_test_set exclude_touched distinct"),
    equal_rows_before_the_fit: ("overlap-undecided", "other_units spend distinct"),
    equal_rows_in_a_download: ("overlap-undecided", "evaluate distinct"),
    a_sealed_download: ("sealed", "evaluate"),
    an_early_forecast: ("look-ahead", "new_test_set exclude_touched earlier_fit"),
    a_flipped_sign: ("implausible-test-set", "upload_again confirm"),
    a_missing_model: ("incompatible-test-set", "upload_again"),
    no_budget: ("no-budget", "challenges"),
    an_empty_budget: ("no-budget", "new_test_set evaluate"),
    a_fitted_matrix: ("matrix-in-use", "mend"),
    equal_values: ("not-distinct", "other_units"),
}


@pytest.mark.parametrize(
    ("situation", "remedy"),
    [(case, remedy) for case, (_, offered) in REFUSALS.items() for remedy in offered.split()],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_the_remedy_works(api, situation, remedy):
    stuck, (code, offered) = situation(api), REFUSALS[situation]
    problem = refused(stuck.send(), 409, code)
    assert problem["remedies"] == offered.split()
    ok(REMEDIES[remedy](stuck, problem))
    assert api.verification()["valid"]


def test_no_refusal_offers_a_remedy_that_is_not_followed_here():
    source = "".join(path.read_text() for path in Path(guard.__file__).parent.glob("*.py"))
    sentences = re.findall(r'"([a-z_]+)"(?:: |\] = )\(?\s*(?:f?"[A-Z]|advice|remedy)', source)
    followed = {remedy for _, offered in REFUSALS.values() for remedy in offered.split()}
    assert set(sentences) == followed


def test_uploading_again_with_cohorts_parts_clashing_counts(api):
    stuck = clashing_ids(api)
    ok(api.try_upload(scores(1), **FIRST, cohort="one"), 200)
    ok(api.try_upload(scores(2), "test", subjects=range(20, 50), cohort="two"), 200)
    assert ok(stuck.send(), 201)["n_rows"] == 30
    assert api.verification()["valid"]


def test_a_refusal_names_five_units_and_all_can_be_listed(api):
    stuck = clashing_ids(api)
    problem = refused(stuck.send(), 409)
    assert "['20', '21', '22', '23', '24' and 5 more]" in problem["detail"]
    listed = api.units(stuck.matrix, state="spent", limit=3)
    assert [unit["id"] for unit in listed] == [str(number) for number in range(20, 30)]
    assert listed == api.units(stuck.matrix, shared_with=stuck.fit["matrix_id"])
