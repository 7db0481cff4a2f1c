"""A round's weights, from the state that the round before it left and what has come since.

Everything is read through `Timeline.outcomes(..., before=origin)`, which is what keeps later
outcomes out. The work follows from what is new, and not from the age of the series.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

import numpy as np

from stackledger.domain.rounds.packing import Arrays, from_json_array, json_array
from stackledger.domain.rounds.records import StoredRound
from stackledger.domain.rounds.timeline import Timeline
from stackledger.domain.rounds.units import time_key
from stackledger.domain.series.creating import learner_and_rule
from stackledger.stacking.arrays import Floats
from stackledger.stacking.series.learner import Memory
from stackledger.stacking.series.lessons import Lesson
from stackledger.storage.schema import series_releases, series_rounds

# For so many rounds after an outcome is first learnt, it is learnt afresh, as revised.
REVISABLE_ROUNDS = 4

Step = list[tuple[int, list[int]]]
"""The rows that one round was the first to learn from, by the ledger entry of their own round."""


@dataclass(frozen=True)
class State:
    settled: Memory
    recent: list[Step] = field(default_factory=list)
    """Oldest first. They are not in `settled`."""
    n_learnt: int = 0
    latest_time: str | None = None
    """The last target that was learnt from."""

    def arrays(self) -> Arrays:
        facts = [self.settled.models, self.recent, self.n_learnt, self.latest_time]
        return {"": json_array(facts), **self.settled.sums}

    @classmethod
    def of(cls, arrays: Arrays) -> "State":
        models, *facts = from_json_array(arrays[""])
        return cls(Memory(tuple(models), {name: a for name, a in arrays.items() if name}), *facts)


@dataclass(frozen=True, eq=False)
class Learnt:
    number: int
    issued: Floats
    """The round's weights come first."""
    state: State


def learn(timeline: Timeline, origin: int, models: tuple[str, ...], values: Floats) -> Learnt:
    learner, _ = learner_and_rule(timeline)
    if (previous := timeline.last_round(before=origin)) is None:
        return Learnt(1, learner.weights(learner.fresh(), models, values), State(learner.fresh()))
    state, news = State.of(previous.load("state")), list(_news(timeline, previous, origin))
    steps = [*state.recent, [(each.seq, rows) for each, rows in news]]
    n_settled = max(0, len(steps) - REVISABLE_ROUNDS)
    lessons = _Lessons(timeline, steps, origin)
    settled = learner.after(state.settled, lessons.of(steps[:n_settled]))
    memory = learner.after(settled, lessons.of(steps[n_settled:]))
    lasts = [each.units.labels[0][rows[each.units.times[rows].argmax()]] for each, rows in news]
    state = State(
        settled,
        steps[n_settled:],
        state.n_learnt + sum(len(rows) for _, rows in news),
        max(filter(None, [state.latest_time, *lasts]), key=time_key, default=None),
    )
    return Learnt(previous.facts.number + 1, learner.weights(memory, models, values), state)


def _news(
    timeline: Timeline, previous: StoredRound, origin: int
) -> Iterator[tuple[StoredRound, list[int]]]:
    """The rows that have an outcome now, and had none, or were not there, for `previous`."""
    since, release = previous.row.origin, series_releases.c
    arrived = [
        *timeline.releases(release.as_of >= since, release.as_of < origin),
        *timeline.releases(release.seq > previous.seq, release.as_of + 0 < since),
    ]
    found = timeline.rounds(series_rounds.c.seq >= previous.seq)
    if ends := [end for each in arrived for end in each.facts.news or ()]:
        found += timeline.rounds_for((min(ends), max(ends)))
    by_origin = {each.row.origin: each for each in found if each.row.origin < origin}
    rounds = [by_origin[key] for key in sorted(by_origin)]
    units = [each.units for each in rounds]
    now, then = (
        timeline.outcomes(units, origin),
        timeline.before(previous.seq).outcomes(units, since),
    )
    for each, y, earlier in zip(rounds, now, then, strict=True):
        is_new = ~np.isnan(y) & (np.isnan(earlier) | (each.seq >= previous.seq))
        if is_new.any():
            yield each, np.flatnonzero(is_new).tolist()


class _Lessons:
    def __init__(self, timeline: Timeline, steps: list[Step], origin: int) -> None:
        _, self._rule = learner_and_rule(timeline)
        seqs = sorted({seq for step in steps for seq, _ in step})
        # A query takes only so many values.
        batches = (list(some) for _, some in groupby(seqs, lambda seq: seq // 10_000))
        rounds = [r for some in batches for r in timeline.rounds(series_rounds.c.seq.in_(some))]
        outcomes = timeline.outcomes((each.units for each in rounds), origin)
        self._rounds = {each.seq: (each, y) for each, y in zip(rounds, outcomes, strict=True)}
        self._forecasts = lru_cache(2 * REVISABLE_ROUNDS)(lambda each: each.load("forecasts"))

    def of(self, steps: list[Step]) -> Iterator[Lesson]:
        for seq, rows in (part for step in steps for part in step):
            each, y = self._rounds[seq]
            forecasts, facts = self._forecasts(each), each.facts
            yield Lesson(
                self._rule,
                facts.models,
                forecasts["values"][rows],
                y[rows],
                forecasts["issued"],
                facts.number,
                len(rows) / facts.n_rows,
            )
