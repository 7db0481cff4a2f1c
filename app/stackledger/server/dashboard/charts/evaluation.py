"""Forest plots of an evaluation."""

from stackledger.schemas.evaluations import Comparison, Evaluation
from stackledger.server.dashboard.charts.measure import Measure
from stackledger.server.dashboard.charts.shapes import Row, RowChart, row
from stackledger.server.dashboard.formats import as_float, number, signed, span


def against_baselines(evaluation: Evaluation, measure: Measure) -> RowChart:
    """On a scale of their own, since one poor model would squeeze the comparisons that count."""
    by_kind = {comparison.kind: comparison for comparison in evaluation.comparisons}
    rows = []
    if best := by_kind.get("best"):
        rows.append(_row(str(evaluation.best_model), best, "best model of the stacking set"))
    if equal := by_kind.get("equal"):
        rows.append(_row("Equal weights", equal, None))
    if median := by_kind.get("median"):
        rows.append(_row("Median of the models", median, None))
    if pooled := by_kind.get("pooled"):
        rows.append(_row("Pooled weights", pooled, "one vector for all rows"))
    rows += [_row(c.against, c, "another fit") for c in evaluation.comparisons if c.kind == "fit"]
    return _forest(rows, measure.difference("stack", "baseline"))


def against_models(evaluation: Evaluation, measure: Measure) -> RowChart:
    scores = evaluation.model_scores
    models = [comparison for comparison in evaluation.comparisons if comparison.kind == "model"]
    models.sort(key=lambda comparison: measure.rank(scores[comparison.against]))
    rows = [_row(c.against, c, _alone(c, scores[c.against])) for c in models]
    return _forest(rows, measure.difference("stack", "model"))


def coverage(evaluation: Evaluation) -> RowChart:
    rows = [
        row(
            f"{100 * c.level:g}% interval",
            c.coverage - c.level,
            *(
                f"{c.coverage:.1%}",
                span(c.interval, lambda x: f"{as_float(x):.1%}"),
                number(c.width),
            ),
            interval=c.interval and [end - c.level for end in c.interval],
        )
        for c in (evaluation.calibration.coverage if evaluation.calibration else ())
    ]
    headings = ["Forecast", "Covers", "95% interval", "Mean width"]
    return RowChart("dot", headings, "Share covered, minus the share claimed", rows)


def _row(label: str, comparison: Comparison, note: str | None) -> Row:
    difference, interval = comparison.difference, comparison.interval
    cells = signed(difference), span(interval, signed), number(comparison.standard_error)
    return row(label, difference, *cells, interval=interval, note=note)


def _alone(comparison: Comparison, score: float) -> str:
    if comparison.n_rows is not None:
        return f"on the {comparison.n_rows:,} rows that it forecast"
    return f"alone: {number(score)}"


def _forest(rows: list[Row], label: str) -> RowChart:
    return RowChart("dot", ["Stack minus", "Difference", "95% interval", "Std. error"], label, rows)
