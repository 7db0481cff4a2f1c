import time
from collections.abc import Iterator
from typing import Any

from stackledger.client.display.progress import progress_bar
from stackledger.client.failures import AnalysisUnfinishedError
from stackledger.client.resources.connection import Connection, id_of
from stackledger.client.resources.fits import FitRef, fit_id_of
from stackledger.client.results import Analysis
from stackledger.client.sending.encoding import api_path
from stackledger.errors import error_class
from stackledger.schemas import analyses

AnalysisRef = str | analyses.Analysis

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class Analyses(Connection):
    def analyse(
        self,
        fit: FitRef,
        kind: str,
        *,
        wait: bool = True,
        progress: bool = True,
        timeout: float | None = None,
        **options: Any,
    ) -> Analysis:
        """Analyse a fit on its stacking set. Options: replicates, seed, folds, level, totals."""
        path = api_path("fits", fit_id_of(fit), "analyses")
        queued = self._write(Analysis, "POST", path, {"kind": kind, **options}, repeatable=False)
        return self.wait(queued, progress=progress, timeout=timeout) if wait else queued

    def wait(
        self, analysis: AnalysisRef, *, progress: bool = True, timeout: float | None = None
    ) -> Analysis:
        """The analysis once it is done. It runs on if the wait is interrupted or times out."""
        started, pause = time.monotonic(), _FIRST_PAUSE
        latest = self.get_analysis(analysis)
        with progress_bar(latest.kind, progress) as show:
            while latest.status in ("queued", "running"):
                if timeout is not None and time.monotonic() - started >= timeout:
                    break
                show(latest.progress)
                time.sleep(pause)
                pause = min(pause * 1.2, _LONGEST_PAUSE)
                latest = self.get_analysis(latest)
        if latest.error is not None:
            raise error_class(latest.error.code)(latest.error.detail, analysis_id=latest.id)
        if latest.status != "done":
            raise AnalysisUnfinishedError(
                f"Analysis {latest.id} is {latest.status}, at {latest.progress:.0%}.",
                analysis_id=latest.id,
            )
        return latest

    def get_analysis(self, analysis: AnalysisRef) -> Analysis:
        return self._get(Analysis, api_path("analyses", id_of(analysis)))

    def analyses(self, fit: FitRef, limit: int | None = None) -> Iterator[Analysis]:
        return self._pages(Analysis, api_path("fits", fit_id_of(fit), "analyses"), limit)

    def cancel(self, analysis: AnalysisRef) -> Analysis:
        path = api_path("analyses", id_of(analysis))
        return self._write(Analysis, "DELETE", path, repeatable=True)
