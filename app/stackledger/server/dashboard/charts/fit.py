"""Charts of a fit and its diagnostics."""

from itertools import pairwise
from typing import Any

from stackledger.schemas.comparisons import FitComparison, WeightChange
from stackledger.schemas.fits import Fit, Weighting
from stackledger.server.dashboard.charts.axis import Axis
from stackledger.server.dashboard.charts.measure import Measure
from stackledger.server.dashboard.charts.shapes import Plane, RowChart, WeightGrid, row
from stackledger.server.dashboard.formats import by_size, number, signed, span, weight
from stackledger.stacking.arrays import evenly_spread

Json = dict[str, Any]

GROUPS_IN_A_GRID = 5
MOST_GROUPS = 30


def weights(fit: Fit, bootstrap: Json | None) -> RowChart:
    if found := (fit.diagnostics or {}).get("importance"):
        shares = [row(model, size, number(size)) for model, size in by_size(found["models"])]
        label = f"Mean absolute Shapley contribution, over {found['n_rows']:,} rows"
        return RowChart("bar", ["Model", "Contribution"], label, shares)
    zeros = (fit.diagnostics or {}).get("zeros", {})
    headings = ["Model", "Weight"]
    if bootstrap:
        headings += [f"{100 * bootstrap['level']:g}% interval", "In the stack"]
    rows = []
    for model, value in by_size(fit.weights):
        cells, interval = [weight(value)], None
        if bootstrap:
            resampled = bootstrap["models"][model]
            interval = resampled["interval"]
            cells += [span(interval, weight), f"{resampled['inclusion']:.0%}"]
        note = _why_out(zeros[model]) if model in zeros else None
        rows.append(row(model, value, *cells, interval=interval, note=note))
    return RowChart("bar", headings, "Weight", rows)


def _why_out(zero: Json) -> str | None:
    reasons = []
    if zero["resembles"] is not None:
        reasons.append(f"most like {zero['resembles']}")
    if zero["gradient_ratio"] is not None:
        reasons.append(f"g/n\N{NO-BREAK SPACE}{float(zero['gradient_ratio']):.3f}")
    return ", ".join(reasons) or None


def group_weights(fit: Weighting) -> list[WeightGrid]:
    levels = list((fit.group_weights or fit.weights_by_level(None)).items())
    if fit.weight_curves:
        levels = [levels[at] for at in evenly_spread(len(levels), MOST_GROUPS)]
    levels = levels[:MOST_GROUPS]
    starts = range(0, len(levels), GROUPS_IN_A_GRID)
    return [WeightGrid(dict(levels[start : start + GROUPS_IN_A_GRID])) for start in starts]


def selection(fit: Fit, measure: Measure) -> RowChart | None:
    if not (fit.selection and fit.selection["folds"]):
        return None
    rows = [row("This blend", own := fit.selection["mean_score"], number(own), "", is_main=True)]
    for line in sorted(fit.selection["combiners"], key=lambda e: measure.rank(e["mean_score"])):
        score = line["mean_score"]
        rows.append(row(line["combiner"], score, number(score), weight(line["share"])))
    label = f"Held-out mean {measure.name} ({measure.better} is better)"
    return RowChart("dot", ["Combiner", "Mean", "Share"], label, rows, with_zero=False)


def side_by_side_grid(changes: dict[str, WeightChange]) -> WeightGrid:
    first = {model: c.first for model, c in changes.items() if c.first is not None}
    second = {model: c.second for model, c in changes.items() if c.second is not None}
    return WeightGrid({"First": first, "Second": second})


def levels_side_by_side(comparison: FitComparison) -> dict[str, WeightGrid]:
    """Those that differ most."""
    levels = sorted(
        comparison.group_weights.items(),
        key=lambda item: -max(abs(change.difference) for change in item[1].values()),
    )
    return {level: side_by_side_grid(changes) for level, changes in levels[:MOST_GROUPS]}


def baselines(totals: Json, measure: Measure) -> RowChart:
    models = sorted(totals["models"].items(), key=lambda item: measure.rank(item[1]))
    rows = [
        row("This stack", totals["stack"], number(totals["stack"]), is_main=True),
        row("Equal weights", totals["equal"], number(totals["equal"])),
        *(row(model, total, number(total)) for model, total in models),
    ]
    label = f"Total {measure.name} ({measure.better} is better)"
    return RowChart("dot", ["Predictor", "Total"], label, rows, with_zero=False)


def contribution_histogram(contributions: Json, measure: Measure) -> Plane | None:
    edges, counts = contributions["edges"], contributions["counts"]
    if not counts:
        return None
    bins = [(*bounds, count) for bounds, count in zip(pairwise(edges), counts, strict=True)]
    return Plane(
        Axis(measure.difference("stack", "best model"), edges),
        # Room up to 4, so that no tick falls between whole units.
        Axis("Number of units", [*counts, 4]),
        ["From", "To", "Units"],
        [(signed(low), signed(high), f"{count:,}") for low, high, count in bins if count],
        bins=bins,
    )


def largest_contributions(contributions: Json, measure: Measure) -> RowChart:
    rows = [
        row(unit["unit"], unit["difference"], signed(unit["difference"]))
        for unit in contributions["largest"]
    ]
    label = measure.difference("stack", "best model")
    return RowChart("bar", ["Unit", "Difference"], label, rows)
