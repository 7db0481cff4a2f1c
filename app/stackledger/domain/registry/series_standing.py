"""What a round's fit is worth: its own round's score, and the record of its series."""

from stackledger.domain.guard.history import Histories
from stackledger.domain.rounds.timeline import find_timeline
from stackledger.domain.series.scores import scores_of
from stackledger.errors import DamagedBlobError
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.registry import Standing
from stackledger.schemas.series import Track

_HOW = {
    "prospective": "Prospective: its weights were recorded before any of its outcomes.",
    "replayed": "Replayed: outcomes of it were loaded first, though its weights did not use them.",
}
_WORDS = {
    "better": "better than",
    "worse": "worse than",
    "no_clear_difference": "not clearly different from",
}


def round_standing(histories: Histories, fit: FitSummary) -> Standing:
    assert fit.series
    said = [f"Round {fit.series.origin} of series {fit.series.name!r}."]
    standing = Standing(status="series_round", spent_test_sets=[], summary="")
    timeline = find_timeline(histories.store, histories.connection, fit.project, fit.series.name)
    try:
        series = scores_of(timeline)
    except DamagedBlobError as error:
        # The weights are still good to use.
        return standing.model_copy(update={"summary": f"{said[0]} {error.detail}"})
    own = next(each for each in series.rounds if each.origin == fit.series.origin)
    if own.fit_id != fit.id:
        said.append(f"A correction replaced it with fit {own.fit_id}, so it is not scored.")
    elif own.mean_score is None:
        said += [_HOW[own.status], "None of them is known yet."]
    else:
        standing.mean_score, standing.n_rows = own.mean_score, own.n_scored
        standing.score = own.mean_score * own.n_scored
        rows = f"{own.n_scored:,} of its {own.n_rows:,} rows"
        said += [_HOW[own.status], f"Its mean score is {own.mean_score:.4g} on {rows}."]
    if series.basis:
        said.append(_record(series.basis, getattr(series, series.basis)))
    return standing.model_copy(update={"summary": " ".join(said)})


def _record(status: str, track: Track) -> str:
    mean, plural = track.comparisons[0], "s" * (track.n_rounds > 1)
    return (
        f"Over {track.n_rounds:,} {status} round{plural} the series scores {track.mean_score:.4g}, "
        f"{_WORDS[mean.conclusion]} the {mean.mean_score:.4g} of its models' mean."
    )
