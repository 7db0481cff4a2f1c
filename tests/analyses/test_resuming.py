"""A job that outlives the code which began it."""

import threading

import pytest

from stackledger.domain.analyses import engine
from stackledger.domain.analyses.work import Work
from stackledger.stacking import analyses
from tests.analyses.test_jobs import in_process
from tests.harness import scores

VALUES, REPLICATES = scores(2), 1500


@pytest.mark.parametrize(("version", "n_run_again"), [(engine._WORKFLOW_VERSION, 0), ("other", 1)])
def test_a_new_cost_estimate_loses_no_replicate(
    service, deployment, monkeypatch, version, n_run_again
):
    """The same release goes on with the stored pieces, and another starts again."""
    analysis = service.start_analysis(
        service.fit(service.upload(VALUES)), "bootstrap", replicates=REPLICATES
    )
    starts, interrupted, run_piece = [], threading.Event(), Work.piece

    def piece(work, start, *rest):
        if starts and not interrupted.is_set():
            engine.Engine.running.stopping = True
            interrupted.set()
            return None
        starts.append(start)
        return run_piece(work, start, *rest)

    monkeypatch.setattr(Work, "piece", piece)
    monkeypatch.setattr(analyses, "SECONDS_PER_PIECE", 0)
    monkeypatch.setattr(analyses, "MOST_PIECES", 3)
    first = deployment.app(run_jobs=True)
    assert interrupted.wait(30)
    first.http.app.state.worker.stop()
    assert service.analysis(analysis)["status"] == "running"

    monkeypatch.setattr(analyses, "MOST_PIECES", 5)
    monkeypatch.setattr(engine, "_WORKFLOW_VERSION", version)
    done = deployment.app(run_jobs=True, worker_timeout_seconds=0.01).finished(analysis, 30)
    assert done["result"] == in_process(VALUES, "bootstrap", replicates=REPLICATES)
    assert starts.count(0) == 1 + n_run_again
    assert service.verification()["valid"]
