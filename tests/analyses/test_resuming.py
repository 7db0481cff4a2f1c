"""A job that outlives the code which began it."""

import shutil
from pathlib import Path

from stackledger.domain.analyses.work import Work
from stackledger.stacking import analyses
from stackledger.stacking.analyses import influence
from tests.analyses.test_jobs import in_process
from tests.harness import Deployment, scores

RELEASED = Path(__file__).parent.parent / "storage" / "released" / "0.1.0"


def resumed(service, values, change, kind, **options):
    """The result, where `change` comes between the first piece and the others."""
    analysis = service.start_analysis(service.fit(service.upload(values)), kind, **options)
    before, after = (Work(service.http.app.state.store, analysis["id"]) for _ in range(2))
    first, *others = ranges = before.plan()
    pieces = [before.piece(*first, 0)]
    change()
    assert after.plan() != ranges
    after.finish(pieces + [after.piece(*tasks, 0.5) for tasks in others], ranges[-1][1])
    return service.analysis(analysis)["result"]


def test_a_new_cost_estimate_loses_no_replicate(api, monkeypatch):
    def change():
        monkeypatch.setattr(analyses, "MOST_PIECES", 4)

    monkeypatch.setattr(analyses, "SECONDS_PER_PIECE", 0)
    monkeypatch.setattr(analyses, "MOST_PIECES", 2)
    result = resumed(api, scores(2), change, "bootstrap", replicates=1000)
    assert result == in_process(scores(2), "bootstrap", replicates=1000)


def test_a_new_cost_estimate_that_screens_other_units_discards_the_pieces(api, monkeypatch):
    def change():
        monkeypatch.setattr(influence, "FEWEST_SCREENED", 6)

    for constant in ("SECONDS_BEFORE_SCREENING", "LISTED_UNITS", "FEWEST_SCREENED"):
        monkeypatch.setattr(influence, constant, 0 if "SECONDS" in constant else 4)
    assert resumed(api, scores(2), change, "influence") == in_process(scores(2), "influence")


def test_a_job_that_the_first_release_left_running_starts_again(tmp_path):
    shutil.copytree(RELEASED, tmp_path / "data")
    with Deployment("sqlite", tmp_path) as deployment:
        with deployment.engine().begin() as connection:
            stored = connection.exec_driver_sql("SELECT id FROM analyses").mappings().one()
            connection.exec_driver_sql("UPDATE workflow_status SET status = 'PENDING'")
            connection.exec_driver_sql(
                "UPDATE analyses SET status = 'running', finished_at = NULL, result = NULL"
            )
        service = deployment.app(run_jobs=True)
        assert service.finished(stored, 30)["result"]["kind"] == "drop_model"
        assert service.verification()["valid"]
