"""Issuing a round: its weights become a fit, in the same transaction as the round itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stackledger.domain.access import Caller
from stackledger.domain.guard.series_units import Scored
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.ledger.hashed_rows import note_repeat
from stackledger.domain.rounds.records import RoundDocument, StoredRound
from stackledger.domain.rounds.timeline import Timeline, find_timeline
from stackledger.domain.rounds.units import time_key
from stackledger.domain.series.learning import State, learn
from stackledger.domain.series.reading import Sent, read_round, read_time
from stackledger.domain.series.requests import RoundRequest
from stackledger.domain.series.round_fits import combiner_for, record_fit, stored_fit
from stackledger.domain.series.writing import Writing, are_alike, put_blobs
from stackledger.errors import NotFoundError, RoundClosedError
from stackledger.schemas.series import Round
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.storage import Store


@dataclass(frozen=True)
class _NewRound:
    document: RoundDocument
    state: State
    combiner: RecordedCombiner
    y: Floats


_Plan = _NewRound | StoredRound
"""A stored round is one that the request repeats."""


class Issuing(Writing[_Plan, Round]):
    def __init__(self, request: RoundRequest) -> None:
        self._request = request

    def read(self, timeline: Timeline) -> Sent:
        return read_round(timeline, self._request)

    def plan(self, timeline: Timeline) -> _Plan:
        sent, origin = self.sent, time_key(self.sent.time)
        if (stored := timeline.round_at(origin)) and not (change := self._change_from(stored)):
            return stored
        y, *earlier = timeline.outcomes([sent.units, *([stored.units] if stored else [])])
        if stored and not np.isnan([*y, *earlier[0]]).all():
            raise RoundClosedError(
                f"The round of {sent.time} was recorded with other {change}, and some of its "
                "outcomes are known, so it can no longer change. Send it as it was, or send these "
                "forecasts under a later origin.",
                fit_id=stored.row.fit_id,
            )
        learnt = learn(timeline, origin, sent.models, sent.values)
        scale, parts = timeline.settings.scale, timeline.parts
        data = Dataset(sent.models, sent.values, scale=scale, parts=parts, has_missing=True)
        combiner = combiner_for(timeline, sent.models, learnt.issued[0]).recording(data)
        combined = np.asarray(combiner.combine(data))
        forecasts = {"values": sent.values, "issued": learnt.issued, "combined": combined}
        document = RoundDocument(
            origin=sent.time,
            number=learnt.number,
            status="prospective" if np.isnan(y).all() else "replayed",
            models=sent.models,
            n_rows=len(y),
            replaces=stored.row.fit_id if stored else None,
            blobs=put_blobs(
                timeline, units=sent.units.arrays, forecasts=forecasts, state=learnt.state.arrays()
            ),
        )
        return _NewRound(document, learnt.state, combiner, y)

    def newly_scored(self, timeline: Timeline, plan: _Plan) -> Iterator[Scored]:
        if isinstance(plan, _NewRound):
            yield self.sent.models, self.sent.values, self.sent.units, plan.y

    def record(self, chain: LockedChain, timeline: Timeline, plan: _Plan) -> tuple[Round, bool]:
        request, origin = self._request, time_key(self.sent.time)
        if isinstance(plan, _NewRound):
            facts = plan.document
            fit = record_fit(chain, timeline, request, facts, plan.state, plan.combiner)
            columns = {"fit_id": fit.id, "origin": origin, "document": facts.model_dump_json()}
            details = facts.model_dump(include={"origin", "status", "replaces"})
            details |= {"fit_id": fit.id, "weights": fit.weights}
            self.write_row(chain, timeline, Action.ROUND_RECORDED, columns, **details)
        elif request.name or request.tags:
            note_repeat(chain, Action.FIT_REPEATED, plan.row.fit_id, request)
        stored = timeline.round_at(origin)
        assert stored
        answer = _view(timeline, stored, self.sent.order.argsort(), self.sent.is_one_number)
        return answer, isinstance(plan, _NewRound)

    def _change_from(self, stored: StoredRound) -> str | None:
        if stored.facts.models != self.sent.models:
            return "models"
        if not np.array_equal(stored.units.keys, self.sent.units.keys):
            return "targets or subjects"
        is_same = are_alike(stored.load("forecasts")["values"], self.sent.values).all()
        return None if is_same else "values"


def get_round(store: Store, caller: Caller, project: str | None, name: str, origin: str) -> Round:
    """Its rows are in order of target, and then of subject."""
    with store.database.snapshot() as connection:
        timeline = find_timeline(store, connection, caller.working_project(project), name)
        if origin == "latest":
            stored = timeline.last_round()
        else:
            stored = timeline.round_at(time_key(read_time("origin", origin)))
        if stored is None:
            raise NotFoundError(f"Series {name!r} has no such round. GET it for its origins.")
        targets, subjects = stored.units.labels
        return _view(
            timeline, stored, np.lexsort((np.array(subjects or targets), stored.units.times))
        )


def _view(
    timeline: Timeline, stored: StoredRound, rows: Indices, second_class_only: bool = False
) -> Round:
    fit, combined = stored_fit(timeline, stored), stored.load("forecasts")["combined"][rows]
    assert fit.series
    targets, subjects = stored.units.labels
    return Round(
        **stored.facts.model_dump(include={"origin", "status", "n_rows", "replaces"}),
        series=timeline.settings.name,
        fit_id=fit.id,
        seq=stored.seq,
        weights=fit.weights,
        values=(combined[:, 1] if second_class_only else combined).tolist(),
        targets=[targets[row] for row in rows],
        subjects=subjects and [subjects[row] for row in rows],
        n_learnt=fit.series.n_learnt,
        warnings=fit.warnings,
    )
