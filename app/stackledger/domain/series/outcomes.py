"""Taking in outcomes. A revision is a later release, and every release is kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stackledger.domain.guard.series_units import Scored
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.rounds.records import ReleaseDocument, StoredRound
from stackledger.domain.rounds.timeline import Timeline, find_timeline, latest_of
from stackledger.domain.rounds.units import span_of, time_key
from stackledger.domain.series.reading import Sent, read_outcomes
from stackledger.domain.series.requests import OutcomesRequest
from stackledger.domain.series.writing import Writing, are_alike, put_blobs
from stackledger.errors import OutcomeConflictError
from stackledger.schemas.common import Finding
from stackledger.schemas.series import Outcomes, Release
from stackledger.stacking.arrays import Floats
from stackledger.storage import Store
from stackledger.storage.schema import series_releases

_MAX_NAMED = 5


@dataclass(frozen=True)
class _Plan:
    document: ReleaseDocument | None
    """None for a repeat."""
    rounds: list[StoredRound]
    answer: Release


class Releasing(Writing[_Plan, Release]):
    def __init__(self, request: OutcomesRequest) -> None:
        self._request = request

    def read(self, timeline: Timeline) -> Sent:
        return read_outcomes(timeline, self._request)

    def plan(self, timeline: Timeline) -> _Plan:
        units, y, as_of = self.sent.units, self.sent.values, time_key(self.sent.time)
        twins = timeline.releases(series_releases.c.as_of == as_of)
        stated = latest_of(twins, units.keys, units.times)
        if len(rows := np.flatnonzero(~np.isnan(stated) & ~are_alike(stated, y))):
            raise OutcomeConflictError(
                f"{len(rows):,} of these outcomes have another value as of {self.sent.time}, such "
                f"as that of {units.name(rows[0])}. To revise them, send a later `as_of`."
            )
        (before,) = timeline.outcomes([units], before=as_of + 1)
        rounds = timeline.rounds_for(span_of(units.times))
        answer = self._answer(timeline, before, rounds)
        if not np.isnan(stated).any():
            answer.seq = max(each.seq for each in twins if each.units.find(units.keys)[0].any())
            return _Plan(None, [], answer)
        document = ReleaseDocument(
            as_of=self.sent.time,
            news=span_of(units.times[np.isnan(before)]) if answer.n_new else None,
            blobs=put_blobs(timeline, outcomes={**units.arrays, "y": y}),
        )
        return _Plan(document, rounds, answer)

    def newly_scored(self, timeline: Timeline, plan: _Plan) -> Iterator[Scored]:
        known = timeline.outcomes(each.units for each in plan.rounds)
        for each, before in zip(plan.rounds, known, strict=True):
            y, (found, rows) = np.full(len(before), np.nan), self.sent.units.find(each.units.keys)
            y[found] = self.sent.values[rows]
            y[~np.isnan(before)] = np.nan
            if not np.isnan(y).all():
                yield each.facts.models, each.load("forecasts")["values"], each.units, y

    def record(self, chain: LockedChain, timeline: Timeline, plan: _Plan) -> tuple[Release, bool]:
        if plan.document is None:
            return plan.answer, False
        plan.answer.seq = chain.next_seq
        columns = {"as_of": time_key(self.sent.time), "document": plan.document.model_dump_json()}
        details = plan.answer.model_dump(include={"as_of", "n_new", "n_revised"})
        self.write_row(chain, timeline, Action.OUTCOMES_RECORDED, columns, **details)
        return plan.answer, True

    def _answer(self, timeline: Timeline, before: Floats, rounds: list[StoredRound]) -> Release:
        sent, units = self.sent, self.sent.units
        is_matched = np.zeros(len(before), dtype=bool)
        for each in rounds:
            is_matched[units.find(each.units.keys)[1]] = True
        strays = np.flatnonzero(~is_matched)
        named = [units.name(row) for row in strays[sent.order[strays].argsort()][:_MAX_NAMED]]
        warnings = {}
        if named:
            warnings["unmatched-outcomes"] = (
                f"{len(strays):,} of {len(before):,} outcomes match no row of any round, such as "
                f"{named[0]}. They are kept, and count once a round forecasts them."
            )
        later = timeline.releases(series_releases.c.as_of > time_key(sent.time))
        standing = latest_of(later, units.keys, units.times)
        if n_outranked := np.count_nonzero(~np.isnan(standing) & ~are_alike(standing, sent.values)):
            warnings["revised-later"] = (
                f"{n_outranked:,} of these outcomes have another value under a later `as_of`, "
                "which the scores go on using. To correct that, send an `as_of` after "
                f"{later[0].facts.as_of}."
            )
        if n_early := np.count_nonzero(units.times > time_key(sent.time)):
            warnings["known-before-target"] = (
                f"{n_early:,} outcomes are for targets after {sent.time}. Rounds after that time "
                "will learn from them, so `as_of` must be when they truly became known."
            )
        return Release(
            series=timeline.settings.name,
            as_of=sent.time,
            seq=0,
            n_rows=len(before),
            n_new=int(np.isnan(before).sum()),
            n_revised=int((~np.isnan(before) & ~are_alike(before, sent.values)).sum()),
            n_unmatched=len(strays),
            unmatched=named,
            warnings=[Finding(code=code, message=text) for code, text in warnings.items()],
        )


def get_outcomes(store: Store, project: str, name: str) -> Outcomes:
    with store.database.snapshot() as connection:
        timeline = find_timeline(store, connection, project, name)
        releases = timeline.releases()
    classes, seen = timeline.settings.classes, np.empty(0, dtype=np.int64)
    latest: list[tuple[Any, ...]] = []
    for release in releases:
        units = release.units
        rows = np.flatnonzero(~np.isin(units.keys, seen))
        seen = np.append(seen, units.keys[rows])
        for row in rows:
            (targets, subjects), y = units.labels, float(release.y[row])
            place = units.times[row], subjects[row] if subjects else "", targets[row]
            latest.append((*place, classes[int(y)] if classes else y, release.facts.as_of))
    _, places, times, values, known_at = zip(*sorted(latest), strict=True) if latest else [()] * 5
    return Outcomes(
        targets=list(times),
        subjects=list(places) if any(places) else None,
        y=list(values),
        as_of=list(known_at),
        releases=list(dict.fromkeys(each.facts.as_of for each in reversed(releases))),
    )
