"""The summaries of a series and its parts."""

from stackledger.client.display.summary import ShownTable, Summary
from stackledger.schemas.series import Release, Round, Series, SeriesSettings, Track

_SHOWN_MODELS, _SHOWN_ROUNDS = 5, 10


def of_settings(series: SeriesSettings) -> Summary:
    fields = ("description", "scale", "classes", "method", "loss", "options", "cohort")
    facts = {field: getattr(series, field) for field in fields}
    return Summary(
        f"Series {series.name}", facts | {"levels": series.levels and len(series.levels)}
    )


def of_series(series: Series) -> Summary:
    settings = of_settings(series)
    facts, tables, notes = {**settings.facts, "rounds": len(series.rounds)}, [], []
    for status, track in (("prospective", series.prospective), ("replayed", series.replayed)):
        if track:
            facts[status] = {"rounds": track.n_rounds, "mean score": track.mean_score}
            tables.append(_rivals(status, track))
    if tables:
        notes.append("Lower is better. A difference is the series' score minus the rival's.")
    if rounds := series.rounds[-_SHOWN_ROUNDS:]:
        rows = [[r.origin, r.status, r.n_rows, r.n_scored, r.mean_score, r.fit_id] for r in rounds]
        tables.append(ShownTable(["origin", "status", "rows", "scored", "mean score", "fit"], rows))
    return Summary(settings.title, facts, tables, notes)


def _rivals(status: str, track: Track) -> ShownTable:
    """The baselines, and the models that did best beside the series."""
    models = [each for each in track.comparisons if each.model]
    models.sort(key=lambda each: -(each.difference or 0))
    shown = [*(each for each in track.comparisons if not each.model), *models[:_SHOWN_MODELS]]
    rows = [[r.model or r.kind, r.n_rows, r.mean_score, r.difference, r.interval] for r in shown]
    return ShownTable([f"{status}, against", "rows", "its score", "difference", "95%"], rows)


def of_round(issued: Round) -> Summary:
    facts = {"fit": issued.fit_id, "status": issued.status, "rows": issued.n_rows}
    facts |= {"learnt from rows": issued.n_learnt, "replaces": issued.replaces}
    ranked = sorted(issued.weights.items(), key=lambda item: -item[1])
    tables = [ShownTable(["model", "weight"], ranked)] if ranked else []
    notes = [warning.message for warning in issued.warnings]
    return Summary(f"Round {issued.origin} of {issued.series}", facts, tables, notes)


def of_release(release: Release) -> Summary:
    facts = {"rows": release.n_rows, "new": release.n_new, "revised": release.n_revised}
    notes = [warning.message for warning in release.warnings]
    return Summary(f"Outcomes of {release.series} as of {release.as_of}", facts, notes=notes)
