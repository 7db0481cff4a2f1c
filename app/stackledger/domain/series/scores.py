"""How a series has done, against the latest outcomes. Nothing of this is stored."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, get_args

import numpy as np

from stackledger.domain.rounds.records import StoredRound
from stackledger.domain.rounds.timeline import Timeline, find_timeline
from stackledger.domain.series.creating import learner_and_rule
from stackledger.schemas.conclusions import judge
from stackledger.schemas.series import Rival, RoundScore, RoundStatus, Series, Track
from stackledger.stacking.arrays import Floats, median_of_present
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.periods import spread_in_time
from stackledger.stacking.series.lessons import pool, present
from stackledger.storage import Store
from stackledger.storage.encoding import sha256


def get_series(store: Store, project: str, name: str) -> Series:
    with store.database.snapshot() as connection:
        return scores_of(find_timeline(store, connection, project, name))


def scores_of(timeline: Timeline) -> Series:
    key = ("series", timeline.settings.id, timeline.head())
    (text,) = timeline.store.answers.get(
        key, lambda: (_score(timeline).model_dump_json().encode(),)
    )
    return Series.model_validate_json(text)


@serial_blas
def _score(timeline: Timeline) -> Series:
    rounds, briefs = timeline.rounds(), []
    baselines = ["mean"] if timeline.settings.classes else ["mean", "median"]
    by_status: dict[str, defaultdict[tuple[str, str | None], list[Floats]]]
    by_status = {status: defaultdict(list) for status in get_args(RoundStatus)}
    for each, y in zip(rounds, _unseen_outcomes(timeline, rounds), strict=True):
        brief = RoundScore(
            **each.facts.model_dump(include={"origin", "status", "n_rows"}),
            fit_id=each.row.fit_id,
            n_scored=int(np.count_nonzero(~np.isnan(y))),
            mean_score=None,
            baselines={},
        )
        briefs.append(brief)
        if not brief.n_scored:
            continue
        totals = _totals(timeline, each, y)
        brief.mean_score = float(totals[0, 1] / brief.n_scored)
        brief.baselines = dict(
            zip(baselines, (totals[:, 2] / brief.n_scored).tolist(), strict=False)
        )
        rivals = [*((kind, None) for kind in baselines), *(("model", m) for m in each.facts.models)]
        for rival, line in zip(rivals, totals, strict=True):
            if line[0]:
                by_status[brief.status][rival].append(line)
    tracks = {status: _track(rivals) if rivals else None for status, rivals in by_status.items()}
    basis, track = next(((s, track) for s, track in tracks.items() if track), (None, None))
    headline = {"basis": basis, "mean_score": track and track.mean_score, "rounds": briefs}
    return Series.model_validate(dict(timeline.settings) | tracks | headline)


def _unseen_outcomes(timeline: Timeline, rounds: list[StoredRound]) -> Iterator[Floats]:
    """NaN where a round's own weights had learnt from the outcome, through an earlier round."""
    forecast: set[int] = set()
    for each, y in zip(rounds, timeline.outcomes(each.units for each in rounds), strict=True):
        keys = each.units.keys.tolist()
        if each.facts.status == "replayed" and not forecast.isdisjoint(keys):
            (known,) = timeline.outcomes([each.units], before=each.row.origin)
            y[~np.isnan(known) & [key in forecast for key in keys]] = np.nan
        forecast.update(keys)
        yield y


def _totals(timeline: Timeline, stored: StoredRound, y: Floats) -> Floats:
    """For each baseline and model: its scored rows, the series' loss on them, and its own."""

    def compute() -> tuple[Floats]:
        (_, rule), forecasts, rows = (
            learner_and_rule(timeline),
            stored.load("forecasts"),
            ~np.isnan(y),
        )
        values = forecasts["values"][rows]
        lines = [pool(values, np.ones((1, values.shape[1]))), values.swapaxes(0, 1)]
        if not timeline.settings.classes:
            lines.insert(1, median_of_present(values, axis=1)[None])
        rivals = np.concatenate(lines)
        here = present(rivals)
        with np.errstate(all="ignore"):
            losses = rule.loss(y[rows], forecasts["combined"][rows]), rule.loss(y[rows], rivals)
        return (np.array([np.where(here, each, 0).sum(axis=1) for each in (1.0, *losses)]).T,)

    key = (timeline.settings.id, stored.facts.blobs["forecasts"], sha256(y.tobytes()))
    return timeline.store.summaries.get(key, compute)[0]


def _track(by_rival: dict[tuple[str, str | None], list[Floats]]) -> Track:
    counts, own, _ = np.array(by_rival["mean", None]).T
    return Track(
        n_rounds=len(counts),
        n_rows=int(counts.sum()),
        mean_score=own.sum() / counts.sum(),
        comparisons=[_rival(*rival, *np.array(lines).T) for rival, lines in by_rival.items()],
    )


def _rival(kind: Any, model: str | None, counts: Floats, own: Floats, theirs: Floats) -> Rival:
    with np.errstate(invalid="ignore"):
        # Two ways to the same forecast differ by rounding, which may well be steady.
        gaps = np.where(np.isclose(own, theirs, rtol=1e-9, atol=0), 0.0, own - theirs)
        difference = gaps.sum() / counts.sum()
    error, interval = None, None
    if len(gaps) > 1 and np.isfinite(difference):
        spread = spread_in_time(gaps / counts.sum(), counts)
        error, interval = spread.error, (difference - spread.margin(), difference + spread.margin())
    return Rival(
        kind=kind,
        model=model,
        n_rows=int(counts.sum()),
        mean_score=theirs.sum() / counts.sum(),
        difference=None if np.isnan(difference) else difference,
        standard_error=error,
        interval=interval,
        conclusion=judge(interval, "lower"),
    )
