"""Random histories, against a model of the rules. STACKLEDGER_TEST_HISTORIES=1000 is the long,
unseeded run."""

import os
import secrets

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

from tests.guard.model import Event, Matrix, Model
from tests.harness import ok, refused, scores

VALUES = {people: scores(n, 6, 5) for n, people in enumerate(["ours", "namesakes", "twins"])}
UNITS = st.frozensets(st.integers(0, 5), min_size=1, max_size=3)
ROLES = st.sampled_from(["test", "stacking"])
# A history keeps to one team's kinds of matrix, or they would seldom meet.
TEAMS = st.sampled_from(
    [
        [("ours", "plain"), ("ours", "no ids"), ("ours", "shifted")],
        [("ours", "plain"), ("namesakes", "plain"), ("namesakes", "plain")],
        [("ours", "timed"), ("ours", "timed"), ("namesakes", "plain")],
        [("twins", "no ids"), ("twins", "no ids"), ("ours", "no ids")],
    ]
)
KINDS = st.integers(0, 2)
REASON = {"reason": "because"}


class Guard(RuleBasedStateMachine):
    matrices, fits = Bundle("matrices"), Bundle("fits")
    tests = matrices.filter(lambda matrix: matrix.role == "test" and not matrix.withdrawn)

    def __init__(self, service):
        super().__init__()
        self.api, self.model = service.in_new_project(f"p{secrets.token_hex(6)}"), Model()
        self.records, self.exploratory = {}, {}

    def now(self):
        return next(self.model.clock)

    def send(self, units, role, people, form, is_rerun=False, **fields):
        order = sorted(units, reverse=is_rerun) * (2 if people == "twins" else 1)
        values = VALUES[people][order] + np.sqrt(2) * form.count("shifted") + 1e-12 * is_rerun
        if people != "twins" and form != "no ids":
            fields["subjects"] = order
        if form == "timed":
            fields |= {"origins": order, "targets": order}
        return self.api.try_upload(values, role, **fields, scheme="holdout" if is_rerun else None)

    @initialize(target=fits)
    def declare_first_weights(self):
        declared = (self.api.declare({"m0": w, "m1": 1 - w}) for w in (0.5, 0.25))
        return multiple(*(Event(fit["id"], None, frozenset(), self.now()) for fit in declared))

    @initialize(target=matrices, team=TEAMS, first=st.lists(UNITS, min_size=3, max_size=3))
    def upload_first_matrices(self, team, first):
        self.kinds, roles = team, ["test", "test", "stacking"]
        uploads = [self.upload(first[kind], roles[kind], kind % 2, True) for kind in range(3)]
        return multiple(*(matrix for matrix in uploads if isinstance(matrix, Matrix)))

    @rule(target=matrices, units=UNITS, role=ROLES, kind=KINDS, funded=st.booleans())
    def upload(self, units, role, kind, funded):
        kind = self.kinds[kind]
        budget = {"challenges": {"budget": 2, "wins": 1}} if funded and role == "test" else {}
        response = self.send(units, role, *kind, **budget)
        same = [
            m
            for m in self.model.live()
            if (m.units, m.role, m.people, m.form) == (units, role, *kind)
        ]
        if same:
            (matrix,) = same
            assert ok(response, 200)["id"] == matrix.id
            matrix.erased = False
        else:
            matrix = Matrix(ok(response, 201)["id"], units, role, *kind, self.now())
            self.model.matrices.append(matrix)
        if budget and not matrix.budget:
            matrix.budget = (self.now(), 2, 1)
        return multiple() if same else matrix

    @rule(target=matrices, original=matrices, role=ROLES, kind=KINDS, funded=st.booleans())
    def copy(self, original, role, kind, funded):
        return self.upload(original.units, role, kind, funded)

    @rule(matrix=matrices)
    def rerun_with_noise_in_another_order(self, matrix):
        if not (matrix.withdrawn or matrix.erased):
            response = self.send(matrix.units, matrix.role, matrix.people, matrix.form, True)
            assert ok(response, 200)["id"] == matrix.id

    @rule(target=matrices, wrong=matrices)
    def supersede(self, wrong):
        if wrong.people != "ours" or not wrong.has_ids:
            return multiple()
        form = "shifted" * (2 + len(self.model.matrices))
        statement = {"matrix_id": wrong.id, **REASON}
        response = self.send(wrong.units, "test", "ours", form, supersedes=statement)
        if wrong.role != "test" or wrong.withdrawn or wrong.successor:
            refused(response, 409 if wrong.successor and not wrong.withdrawn else 422)
            return multiple()
        right = Matrix(ok(response, 201)["id"], wrong.units, "test", "ours", form, self.now())
        for matrix in self.model.matrices:
            if wrong in (matrix, matrix.successor):
                matrix.successor = right
        self.model.matrices.append(right)
        return right

    @rule(target=fits, matrix=matrices, prior=st.sampled_from([1, 2]), spend=st.booleans())
    def fit(self, matrix, prior, spend):
        model = self.model
        at_risk = model.held(matrix)
        named = {"spend": {"test_sets": [test.id for test in at_risk], **REASON}}
        response = self.api.try_fit(vars(matrix), prior=prior, **named if spend and at_risk else {})
        if known := self.records.get((matrix, prior)):
            assert ok(response, 200)["id"] == known
        elif matrix.withdrawn or matrix.erased:
            refused(response, 409, "withdrawn" if matrix.withdrawn else "erased")
        elif at_risk and not spend:
            problem = refused(response, 409, self.code(matrix, at_risk, "would-spend-test-set"))
            assert sorted(problem["test_sets"]) == sorted(test.id for test in at_risk)
        else:
            self.records[matrix, prior] = ok(response, 201)["id"]
            model.declared |= {frozenset([matrix, test]) for test in at_risk}
            model.fits.append(Event(self.records[matrix, prior], matrix, matrix.units, self.now()))
            return model.fits[-1]
        return multiple()

    def code(self, matrix, tests, if_certain):
        links = {self.model.link(matrix, test) for test in tests}
        return "overlap-undecided" if links == {"undecided"} else if_certain

    @rule(matrix=matrices, test=tests, exclude=st.booleans())
    def fit_and_evaluate(self, matrix, test, exclude):
        if isinstance(fit := self.fit(matrix, 3, spend=False), Event):
            self.evaluate(fit, test, [exclude, False, True])

    @rule(fit=fits, test=matrices, options=st.lists(st.booleans(), min_size=3, max_size=3))
    def evaluate(self, fit, test, options):
        self.evaluate_together([fit], [test], options)

    @rule(
        fits=st.lists(fits, min_size=1, max_size=2, unique=True),
        tests=st.lists(tests, min_size=1, max_size=3),
        options=st.lists(st.booleans(), min_size=3, max_size=3),
    )
    def evaluate_together(self, fits, tests, options):
        exclude, explore, confirm = options
        response = self.api.try_pool(
            vars(fits[0]),
            *map(vars, tests),
            against_fits=[fit.id for fit in fits[1:]],
            exclude_touched=exclude,
            exploratory=REASON if explore else None,
            confirm=REASON if confirm else None,
        )
        admitted = self.model.admit(fits, tests, exclude, explore)
        looks = [(fit, test, units) for fit in fits for test, units, _ in admitted.batches]
        if record := self.new_record(
            response, admitted, (admitted.is_exploratory, *looks, *admitted.batches), confirm
        ):
            assert record["n_rows"] == sum(test.n_rows(u) for test, _, u in admitted.batches)
            self.exploratory[record["id"]] = admitted.is_exploratory
            self.model.looks += [Event(record["id"], t, u, self.now(), f) for f, t, u in looks]

    @rule(
        fits=st.lists(fits, min_size=2, max_size=2, unique=True),
        test=tests,
        exclude=st.booleans(),
    )
    def challenge(self, fits, test, exclude):
        response = self.api.try_challenge(
            *map(vars, fits), vars(test), exclude_touched=exclude, confirm=REASON
        )
        admitted = self.model.admit(fits, [test], exclude, False)
        units = admitted.batches[0][1] if admitted.batches else None
        key = ("challenge", *fits, test, units)
        if units and key not in self.records and not self.model.can_answer(test, units):
            refused(response, 409, "no-budget")
        elif record := self.new_record(response, admitted, key, True):
            self.model.answers.append(Event(None, test, units, self.now(), won=record["won"]))

    def new_record(self, response, admitted, key, confirmed):
        if admitted.refusal:
            refused(response, 409, admitted.refusal)
        elif key in self.records:
            assert ok(response, 200)["id"] == self.records[key]
        elif any(test.erased for test, *_ in admitted.batches):
            refused(response, 409, "erased")
        elif confirmed or response.json().get("code") != "implausible-test-set":
            self.records[key] = ok(response, 201)["id"]
            assert response.json().get("status") != "discredited"
            self.require_no_spent_unit(admitted)
            return response.json()
        return None

    def require_no_spent_unit(self, admitted):
        """By who the units really are, and without the model's rules."""
        for test, _, units in admitted.batches:
            for fit in self.model.fits:
                # Only the word of whoever says so keeps twins apart.
                is_vouched = frozenset([test, fit.matrix]) in self.model.distinct
                if fit.matrix.people == test.people and not (test.people == "twins" and is_vouched):
                    assert not units & fit.units

    @rule(one=matrices, other=matrices)
    def declare_distinct(self, one, other):
        if one.withdrawn or other.withdrawn or one is other:
            return
        response, link = self.api.try_distinct(vars(one), vars(other)), self.model.link(one, other)
        if link in (None, "values"):
            refused(response, 409 if link else 422)
        else:
            ok(response)
            self.model.distinct.add(frozenset([one, other]))

    @rule(pair=st.lists(matrices, min_size=2, max_size=2))
    def put_into_one_cohort(self, pair):
        for matrix in (matrix for matrix in pair if not matrix.withdrawn):
            matrix.cohort = self.api.correct_cohort(vars(matrix), "one")["cohort"]
            self.model.distinct -= {frozenset([matrix, m]) for m in self.model.live() if m.cohort}

    @rule(matrix=matrices)
    def download(self, matrix):
        response = self.api.get(f"/v1/matrices/{matrix.id}/values")
        if matrix.withdrawn or matrix.erased:
            refused(response, 409, "withdrawn" if matrix.withdrawn else "erased")
        elif sealed := self.model.held(matrix, self.model.looks):
            refused(response, 409, self.code(matrix, sealed, "sealed"))
        else:
            assert len(ok(response)["values"]) == matrix.n_rows(matrix.units)
            self.model.downloads.append(Event(None, matrix, matrix.units, self.now()))

    @rule(matrix=matrices, erase=st.booleans())
    def remove(self, matrix, erase):
        if erase:
            matrix.erased = self.api.erase(vars(matrix))["erased"]
        elif self.model.is_in_use(matrix) and not matrix.withdrawn:
            refused(self.api.try_withdraw(vars(matrix)), 409, "matrix-in-use")
        else:
            matrix.withdrawn = ok(self.api.try_withdraw(vars(matrix)))["withdrawn"]

    @invariant()
    def states_agree(self):
        states = {item["id"]: item["state"] for item in self.api.items("/v1/matrices", role="test")}
        for test in self.model.live():
            assert test.role != "test" or states[test.id] == self.model.state(test)

    @invariant()
    def statuses_agree(self):
        for found in self.api.items("/v1/evaluations") if self.exploratory else ():
            expected = self.model.judge(found["id"], self.exploratory[found["id"]])
            assert (found["status"], found["look"], found["looks_since"]) == expected

    def teardown(self):
        assert self.api.verification()["valid"]


def test_the_service_never_disagrees_with_the_model(shared_service):
    histories = os.environ.get("STACKLEDGER_TEST_HISTORIES")
    budget = settings(
        max_examples=int(histories or 25),
        derandomize=histories is None,
        stateful_step_count=50,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Guard(shared_service), settings=budget)


def test_a_refusal_of_a_pool_leaves_doubted_rows_out_of_those_that_it_offers(api):
    fit = api.declare({"m0": 0.5, "m1": 0.5})
    tests = [api.upload(VALUES["twins"][rows * 2], "test") for rows in ([0, 1], [0, 1, 5])]
    tests.append(api.upload(VALUES["ours"][:2], "test"))
    ok(api.try_spend(tests[-1], tests[-1]))
    problem = refused(api.try_pool(fit, *tests), 409, "overlap-undecided")
    scored = ok(api.try_pool(fit, *tests, exclude_touched=True))
    assert problem["n_untouched"] == scored["n_rows"] == 6
