"""Two server processes on one database."""

import os
from concurrent.futures import ThreadPoolExecutor

from tests.harness import Service, ok, scores

ROUNDS = int(os.environ.get("STACKLEDGER_TEST_RACES", "50"))


def test_racing_requests_have_one_order(deployment):
    servers = [deployment.server(wait=False, run_jobs=False) for _ in range(2)]
    for server in servers:
        server.wait()
    with ThreadPoolExecutor(2) as pool:
        for number in range(ROUNDS):
            if number % 25 == 0:
                project = servers[0].in_new_project(f"race-{number}").project
                callers = [Service(server.http, project) for server in servers]
                fit = callers[0].fit(callers[0].upload(scores(0)))
            race(pool, *callers[:: 1 if number % 2 else -1], fit, scores(number + 1, 12))
            if number % 25 == 24:
                assert callers[0].verification()["valid"]


def race(pool, one, other, fit, values):
    def together(*calls):
        return [future.result() for future in [pool.submit(call) for call in calls]]

    twins = together(
        lambda: one.try_upload(values[:6], "test"), lambda: other.try_upload(values[:6], "test")
    )
    assert sorted(response.status_code for response in twins) == [200, 201]

    test, copy = together(
        lambda: one.upload(values[6:], "test"), lambda: other.upload(values[6:][::-1])
    )
    assert [overlap["matrix_id"] for overlap in one.matrix(test)["overlaps"]] == [copy["id"]]

    spend, look = together(
        lambda: one.try_spend(copy, test, method="equal"), lambda: other.try_evaluate(fit, test)
    )
    spent_at = ok(spend, 201)["seq"]
    if look.status_code == 201:
        assert look.json()["seq"] < spent_at
    else:
        assert (look.status_code, look.json()["code"]) == (409, "test-set-spent")
        (refusal,) = one.items("/v1/ledger", concerns=test["id"], action="evaluation.refused")
        assert refusal["seq"] > spent_at
