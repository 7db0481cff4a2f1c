"""Random histories, against a model of the rules that knows nothing but sets of units."""

import secrets
from dataclasses import dataclass
from itertools import count

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)

from tests.harness import ok, refused, scores

VALUES = scores(0, 9, 5)
UNITS = st.frozensets(st.integers(0, 8), min_size=1, max_size=3)
ROLES = st.sampled_from(["stacking", "test"])
DISGUISES = st.sampled_from(["plain", "no ids", "reversed", "shifted"])


@dataclass
class Matrix:
    record: dict
    units: frozenset
    role: str
    disguise: str
    time: int
    used: bool = False
    withdrawn: bool = False
    erased: bool = False


@dataclass
class Fit:
    record: dict
    time: int


class Guard(RuleBasedStateMachine):
    matrices, fits = Bundle("matrices"), Bundle("fits")

    def __init__(self, service):
        super().__init__()
        self.api = service.in_new_project(f"p{secrets.token_hex(6)}")
        self.clock = count()
        self.stored, self.fitted = [], {}
        self.spent, self.seen_at, self.looks = set(), {}, {}

    def live(self):
        return [matrix for matrix in self.stored if not matrix.withdrawn]

    def evaluated(self):
        return {unit for _, _, units in self.looks for unit in units}

    def test_sets_at_risk(self, matrix):
        unspent = matrix.units - self.spent
        return [test for test in self.live() if test.role == "test" and test.units & unspent]

    def reveal(self, units):
        now = next(self.clock)
        for unit in units:
            self.seen_at.setdefault(unit, now)

    @initialize(target=fits)
    def declare_first_weights(self):
        return Fit(self.api.declare({"m0": 0.5, "m1": 0.5}), next(self.clock))

    @rule(target=matrices, units=UNITS, role=ROLES, disguise=DISGUISES)
    def upload(self, units, role, disguise):
        order = sorted(units, reverse=disguise == "reversed")
        values = VALUES[order] + (np.sqrt(2) if disguise == "shifted" else 0)
        ids = {} if disguise == "no ids" else {"subjects": order}
        # The outcome keeps two disguises of a single row from being the very same upload.
        response = self.api.try_upload(values, role, **ids, cohort="c", outcome=disguise)
        for matrix in self.live():
            if (matrix.units, matrix.role, matrix.disguise) == (units, role, disguise):
                assert ok(response, 200)["id"] == matrix.record["id"]
                matrix.erased = False
                return multiple()
        self.stored.append(Matrix(ok(response, 201), units, role, disguise, next(self.clock)))
        return self.stored[-1]

    @rule(target=matrices, original=matrices, role=ROLES, disguise=DISGUISES)
    def copy(self, original, role, disguise):
        return self.upload(original.units, role, disguise)

    @rule(
        target=fits,
        matrix=matrices,
        method=st.sampled_from(["stacking", "equal"]),
        spend=st.booleans(),
    )
    def fit(self, matrix, method, spend):
        at_risk = [test.record for test in self.test_sets_at_risk(matrix)]
        if spend and at_risk:
            response = self.api.try_spend(matrix.record, *at_risk, method=method)
        else:
            response = self.api.try_fit(matrix.record, method=method)
        if known := self.fitted.get((matrix.time, method)):
            assert ok(response, 200)["id"] == known.record["id"]
        elif matrix.withdrawn or matrix.erased:
            refused(response, 409, "withdrawn" if matrix.withdrawn else "erased")
        elif at_risk and not spend:
            named = refused(response, 409, "would-spend-test-set")["test_sets"]
            assert sorted(named) == sorted(test["id"] for test in at_risk)
        else:
            matrix.used = True
            self.spent |= matrix.units
            self.fitted[matrix.time, method] = Fit(ok(response, 201), next(self.clock))
            return self.fitted[matrix.time, method]
        return multiple()

    @rule(fit=fits, matrix=matrices, exclude=st.booleans())
    def evaluate(self, fit, matrix, exclude):
        response = self.api.try_evaluate(fit.record, matrix.record, exclude_touched=exclude)
        recorded = max(fit.time, matrix.time)
        seen_early = {unit for unit, time in self.seen_at.items() if time < recorded}
        rest = matrix.units - self.spent - seen_early
        look = (fit.time, matrix.time, rest)
        if matrix.role != "test":
            refused(response, 409, "not-a-test-set")
        elif matrix.withdrawn:
            refused(response, 409, "withdrawn")
        elif rest != matrix.units and not (exclude and rest):
            code = "test-set-spent" if matrix.units & self.spent else "changed-after-look"
            refused(response, 409, code)
        elif fit.record["outcome"] not in (None, matrix.disguise):
            refused(response, 409, "incompatible-test-set")
        elif look in self.looks:
            assert ok(response, 200)["id"] == self.looks[look]
        elif matrix.erased:
            refused(response, 409, "erased")
        else:
            evaluation = ok(response, 201)
            assert evaluation["n_rows"] == len(rest)
            assert evaluation["look"] == 1 + sum(bool(units & rest) for *_, units in self.looks)
            matrix.used = True
            self.looks[look] = evaluation["id"]
            self.reveal(rest)

    @rule(matrix=matrices)
    def download(self, matrix):
        response = self.api.get(f"/v1/matrices/{matrix.record['id']}/values")
        test_units = {unit for test in self.live() if test.role == "test" for unit in test.units}
        if matrix.withdrawn or matrix.erased:
            refused(response, 409, "withdrawn" if matrix.withdrawn else "erased")
        elif matrix.units & test_units - self.spent - self.evaluated():
            refused(response, 409, "sealed")
        else:
            assert len(ok(response)["values"]) == len(matrix.units)
            matrix.used = True
            self.reveal(matrix.units)

    @rule(matrix=matrices)
    def withdraw(self, matrix):
        response = self.api.post(f"/v1/matrices/{matrix.record['id']}/withdraw", reason="mistake")
        if matrix.used:
            refused(response, 409, "matrix-in-use")
        else:
            matrix.withdrawn = ok(response)["withdrawn"]

    @rule(matrix=matrices)
    def erase(self, matrix):
        matrix.erased = self.api.erase(matrix.record)["erased"]

    @invariant()
    def states_agree(self):
        states = {item["id"]: item["state"] for item in self.api.items("/v1/matrices", role="test")}
        for test in self.live():
            if test.role == "test":
                seen = "opened" if test.units & self.seen_at.keys() else "sealed"
                assert states[test.record["id"]] == ("spent" if test.units & self.spent else seen)

    def teardown(self):
        assert self.api.verification()["valid"]


def test_the_service_never_disagrees_with_the_model(shared_service):
    budget = settings(
        max_examples=25, stateful_step_count=40, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Guard(shared_service), settings=budget)
