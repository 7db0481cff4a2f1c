"""A project in which every column holds something, and the means to edit its database."""

import sqlite3
from contextlib import closing, contextmanager
from types import SimpleNamespace

from stackledger.domain.analyses.stored_analyses import mark_failed
from stackledger.domain.analyses.work import Work
from stackledger.schemas.analyses import Failure
from stackledger.storage.schema import metadata
from tests.harness import Deployment, ok, refused, scores
from tests.series.cases import Rolling, forecasts

_LISTS = ("matrices", "fits", "evaluations", "challenges")


def run_here(store, analysis):
    work = Work(store, analysis["id"])
    ranges = work.plan()
    work.finish([work.piece(start, stop, 0.5) for start, stop in ranges], ranges[-1][1])


def write_history(service, store):
    ok(service.post("/v1/projects", name="trial", description="Phase 2"), 201)
    api = type(service)(service.http, "trial")
    labels = {"subjects": range(30), "cohort": "a", "name": "pool", "tags": {"drug": "x"}}
    stacking = api.upload(scores(1), provenance={"run": [7, "nightly", True, 0.5]}, **labels)
    api.upload(scores(1), **labels | {"name": "Größe", "tags": ["again"], "scheme": "loo"})
    api.correct_cohort(stacking, "b")
    ok(api.get(f"/v1/matrices/{stacking['id']}/values"))
    fit = api.fit(stacking, name="first", provenance={"commit": "abc123"})
    rival = api.declare({"m1": 1})
    leaky = [*scores(1)[:3], *scores(2)]
    test = api.upload(leaky, "test", challenges={"budget": 2, "wins": 1})
    untouched = {"exclude_touched": True, "name": "held out"}
    refused(api.try_evaluate(fit, test), 409)
    refused(api.try_challenge(fit, rival, test), 409)
    challenge = ok(api.try_challenge(fit, rival, test, **untouched))
    evaluation = api.evaluate(fit, test, against_fits=[rival["id"]], **untouched)
    wrong = api.upload(scores(3), "test")
    api.upload(scores(4), "test", supersedes={"matrix_id": wrong["id"], "reason": "a bug"})
    ok(api.try_withdraw(api.upload(scores(5))))
    api.erase(api.upload(scores(6)))
    for each in (fit, rival):
        api.register("pk", each, description="released")
        ok(api.try_alias("pk", "champion", version=1 + (each is rival), reason="better"))
    ok(api.send("PATCH", "/v1/registry/pk", json={"description": "Dosing"}, params=api.scoped()))
    done, failed, cancelled, _ = (api.start_analysis(fit, "drop_model") for _ in range(4))
    run_here(store, done)
    mark_failed(store, failed["id"], Failure(code="erased", detail="The values were erased."))
    ok(api.send("DELETE", f"/v1/analyses/{cancelled['id']}"))
    Rolling(api, "load").play(*forecasts(0, 1))
    return SimpleNamespace(
        api=api,
        stacking=stacking,
        test=test,
        fit=fit,
        rival=rival,
        evaluation=evaluation,
        challenge=challenge,
        analysis=done,
    )


def every_answer(history):
    """But for the time of an export, and how far a job that is under way has come."""
    api = history.api
    history.store.answers._entries.clear()
    found = {kind: api.items(f"/v1/{kind}") for kind in (*_LISTS, "ledger", "registry", "series")}
    for part in ("", "/rounds/latest", "/outcomes"):
        found["series", part] = api.get(f"/v1/series/load{part}", **api.scoped()).text
    found["projects"] = ok(api.get("/v1/projects"))
    for part in ("versions", "history", "champion"):
        found[part] = api.get(f"/v1/registry/pk/{part}", **api.scoped()).text
    for record in (history.fit, history.rival, history.stacking, history.test):
        found["entries", record["id"]] = api.items("/v1/ledger", concerns=record["id"])
    for kind in _LISTS:
        found["search", kind] = api.items(f"/v1/{kind}", text=kind[:3], unit="subject")
    export = ok(api.get(f"/v1/fits/{history.fit['id']}/export"))
    for analysis in export["analyses"]:
        if not analysis["finished_at"]:
            del analysis["progress"]
    return found | export | {"exported_at": None}


@contextmanager
def tampered_with(folder):
    """As by the database's owner, whom neither triggers nor foreign keys stop."""
    with Deployment("sqlite", folder) as deployment:
        service = deployment.app(log_level="error")
        store = service.http.app.state.store
        history = write_history(service, store)
        path = deployment.data_dir / "stackledger.db"
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous=OFF")
            triggers = database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
            for (trigger,) in triggers.fetchall():
                database.execute(f"DROP TRIGGER {trigger}")
            for table in metadata.tables:
                database.execute(f"CREATE TEMP TABLE kept_{table} AS SELECT * FROM {table}")

            @contextmanager
            def edited(table, statement, *values):
                assert database.execute(statement, values).rowcount > 0
                try:
                    yield
                finally:
                    database.execute(f"DELETE FROM {table}")
                    database.execute(f"INSERT INTO {table} SELECT * FROM kept_{table}")

            history.store, history.database, history.edited = store, database, edited
            yield history
