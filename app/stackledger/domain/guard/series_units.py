"""Where a series meets a test set. A row of a round is used once it has an outcome: its score can
be read from then on, and later rounds learn from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from stackledger.domain.guard import refusals
from stackledger.domain.guard.history import Histories, History
from stackledger.domain.matrices.codec import encode
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.search import OverlapSearch, counterparts
from stackledger.domain.rounds.timeline import Timeline, timelines_of
from stackledger.domain.rounds.units import Units
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats, Mask

Scored = tuple[tuple[str, ...], Floats, Units, Floats]
"""A round's models, values and units, and its outcomes: NaN in the rows that do not count."""


def require_no_sealed_units(timeline: Timeline, rounds: Iterable[Scored]) -> None:
    """`rounds` are read only if the project has sealed units."""
    histories = Histories(timeline.store, timeline.connection)
    tests = counterparts(timeline.connection, timeline.settings.project, of_test=False)
    histories.load(test.id for test in tests)
    if not (sealed := [test for test in tests if histories[test.id].sealed.any()]):
        return
    for test, rows in zip(sealed, _shared_rows(timeline, rounds, sealed), strict=True):
        history = histories[test.id]
        if (rows := rows & history.sealed).any():
            # What a series has used can no longer be evaluated, so there is nothing to protect.
            for _, used in rows_used_by_series(history):
                rows &= ~used
        if rows.any():
            raise refusals.series_would_reveal(history, rows, timeline.settings.name)


def rows_used_by_series(history: History) -> Iterator[tuple[str, Mask]]:
    """By the name of each series in the test set's project, whichever of the two came first."""
    store, test = history.histories.store, history.matrix
    for timeline in timelines_of(store, history.histories.connection, test.project):

        def find(timeline: Timeline = timeline) -> tuple[Mask]:
            return (_shared_rows(timeline, _scored_rounds(timeline), [test])[0],)

        key = ("series", timeline.settings.id, timeline.head(), test.id, test.cohort, test.erased)
        yield timeline.settings.name, store.summaries.get(key, find)[0]


def _scored_rounds(timeline: Timeline) -> Iterator[Scored]:
    rounds = timeline.rounds()
    for each, y in zip(rounds, timeline.outcomes(each.units for each in rounds), strict=True):
        if not np.isnan(y).all():
            yield each.facts.models, each.load("forecasts")["values"], each.units, y


def _shared_rows(
    timeline: Timeline, rounds: Iterable[Scored], tests: list[StoredMatrix]
) -> list[Mask]:
    """Of each test set. Rows that may be shared count as shared."""
    shared = {test.id: np.zeros(test.n_rows, dtype=bool) for test in tests}
    store, cohort = timeline.store, timeline.settings.cohort
    for content in _as_matrices(timeline, rounds):
        draft, (layout, _) = Draft(content, {}, str), encode(content)
        compared = ComparedMatrix.of_upload(store.summaries, layout, "observation", cohort, draft)
        for test_id, found in OverlapSearch(store, compared, len(tests)).run(tests).items():
            for links in found.values():
                shared[test_id][links.other_rows] = True
    return list(shared.values())


def _as_matrices(timeline: Timeline, rounds: Iterable[Scored]) -> Iterator[Dataset]:
    """Rounds with the same models go together, since a few rows are hard to recognise by value."""
    groups = defaultdict(list)
    for models, values, units, y in rounds:
        if len(rows := np.flatnonzero(~np.isnan(y))):
            named = zip(("targets", "subjects"), units.labels, strict=True)
            ids = {role: pl.Series(labels)[rows] for role, labels in named if labels}
            groups[models, tuple(ids)].append((values[rows], y[rows], *ids.values()))
    for (models, roles), parts in groups.items():
        cells, y, *labels = zip(*parts, strict=True)  # type: ignore[assignment]
        yield Dataset(
            models,
            np.asfortranarray(np.concatenate(cells)),
            np.concatenate(y),
            scale=timeline.settings.scale,
            parts=timeline.parts,
            has_missing=any(np.isnan(each).any() for each in cells),
            columns=dict(zip(roles, map(pl.concat, labels), strict=True)),
        )
