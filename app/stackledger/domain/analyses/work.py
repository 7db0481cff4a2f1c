"""The work of one analysis, in pieces that give the same result wherever and whenever they run."""

import json
from functools import cached_property
from typing import Any

from stackledger import stacking
from stackledger.domain.access.caller import LOCAL_ADMIN
from stackledger.domain.analyses import stored_analyses
from stackledger.domain.fits.applying import recipe_of, stacking_set_of
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.matrices.stored_matrix import read_matrix_row
from stackledger.stacking import analyses
from stackledger.stacking.analyses.analysis import Analysis
from stackledger.stacking.parallel import serial_blas
from stackledger.storage import Store


class Work:
    """Pieces travel as JSON text, which keeps every float exact, infinities too."""

    def __init__(self, store: Store, analysis_id: str) -> None:
        self._store = store
        self._id = analysis_id

    @cached_property
    def _problem(self) -> tuple[stacking.Dataset, stacking.Recipe, Analysis]:
        analysis = stored_analyses.get_analysis(self._store, LOCAL_ADMIN, self._id)
        with self._store.database.read() as connection:
            fit = find_fit(connection, LOCAL_ADMIN, analysis.fit_id)
            assert fit.matrix_id is not None
            matrix = read_matrix_row(connection, fit.matrix_id)
        data, recipe = stacking_set_of(fit, matrix.load_with_times(self._store)), recipe_of(fit)
        stored: dict[str, Any] = analysis.options | {"n_rows": data.n_rows}
        return data, recipe, analyses.resolve_analysis(recipe=recipe, **stored)

    def plan(self) -> list[list[int]]:
        """Each piece's first task and the one after its last; none if the analysis has ended.

        The engine stores them, since a process that resumes the job might divide it otherwise.
        """
        if not stored_analyses.mark_running(self._store, self._id, 0.0):
            return []
        return [[tasks.start, tasks.stop] for tasks in analyses.divide_analysis(*self._problem)]

    def piece(self, start: int, stop: int, progress: float) -> str | None:
        """None if the analysis has ended."""
        if not stored_analyses.mark_running(self._store, self._id, progress):
            return None
        data, recipe, analysis = self._problem
        return json.dumps(serial_blas(analysis.run)(data, recipe, range(start, stop)))

    def finish(self, pieces: list[str], n_tasks: int) -> None:
        """`n_tasks` is where the last piece stopped."""
        if analyses.divide_analysis(*self._problem)[-1].stop == n_tasks:
            result = analyses.summarise_analysis(*self._problem, list(map(json.loads, pieces)))
        else:  # Another estimate of the cost screens other units, so the pieces are of no use.
            result = analyses.run_analysis(*self._problem)
        stored_analyses.mark_done(self._store, self._id, result)
