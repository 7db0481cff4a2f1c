"""Each kind of analysis: the question that it answers, and the chart of its result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stackledger.server.dashboard.charts.axis import Axis
from stackledger.server.dashboard.charts.measure import Measure
from stackledger.server.dashboard.charts.shapes import Plane, RowChart, row
from stackledger.server.dashboard.formats import (
    by_size,
    number,
    signed,
    span,
    weight,
    weight_change,
)

Json = dict[str, Any]


def _bootstrap(result: Json, measure: Measure) -> RowChart:
    rows = []
    for model, _ in by_size({name: of["weight"] for name, of in result["models"].items()}):
        resampled = result["models"][model]
        lower, median, upper = (resampled["quantiles"][p] for p in ("0.25", "0.5", "0.75"))
        cells = (
            weight(median),
            span((lower, upper), weight),
            number(resampled["standard_deviation"]),
        )
        rows.append(row(model, median, *cells, interval=(lower, upper)))
    headings = ["Model", "Median", "Middle half", "Std. dev."]
    return RowChart("dot", headings, "Weight over the resamples", rows)


def _influence(result: Json, measure: Measure) -> RowChart:
    rows = [
        row(
            unit["unit"],
            unit["change"],
            weight_change(unit["change"]),
            note=f"moves {unit['model']}",
        )
        for unit in result["units"]
    ]
    return RowChart(
        "bar", ["Unit left out", "Change"], "Change in the weight that moves most", rows
    )


def _drop_model(result: Json, measure: Measure) -> RowChart:
    rows = [
        row(
            model,
            refit["loss"],
            number(refit["loss"]),
            number(refit["objective"]),
            note=refit["reason"],
        )
        for model, refit in result["models"].items()
    ]
    rows.sort(key=lambda r: (r.value is not None, -(r.value or 0.0)))
    label = f"How much worse the {measure.name} is without the model"
    return RowChart("bar", ["Model left out", "Worse by", "Total"], label, rows)


def _cross_validation(result: Json, measure: Measure) -> RowChart:
    rows = []
    for name, held_out in sorted(
        result["methods"].items(), key=lambda item: measure.rank(item[1]["score"])
    ):
        is_own = name == result["fitted"]
        difference, interval = held_out["difference"], None if is_own else held_out["interval"]
        cells = signed(difference), span(interval, signed), number(held_out["score"])
        note = "this fit" if is_own else None
        rows.append(row(name, difference, *cells, interval=interval, note=note, is_main=is_own))
    headings = ["Method", "Difference", f"{100 * result['level']:g}% interval", "Held out"]
    return RowChart("dot", headings, measure.difference("fit", "each method"), rows)


def _total_profile(result: Json, measure: Measure) -> Plane:
    profile = result["profile"]
    means = {point["total"]: float(point["mean"]) for point in profile}
    return Plane(
        Axis("Sum of the weights (the ring marks the lowest loss)", means, with_zero=False),
        Axis(f"Mean held-out {measure.name}", means.values(), with_zero=False),
        ["Sum", "Mean", f"Total minus that at {result['reference_total']:g}", "Standard error"],
        [
            (
                f"{p['total']:g}",
                number(p["mean"]),
                signed(p["difference"]),
                number(p["standard_error"]),
            )
            for p in profile
        ],
        points=list(means.items()),
        chosen=(result["best_total"], means[result["best_total"]]),
    )


@dataclass(frozen=True)
class Topic:
    title: str
    question: str
    chart: Callable[[Json, Measure], RowChart | Plane]


TOPICS: dict[str, Topic] = {
    "bootstrap": Topic("Bootstrap", "Would other units give other weights?", _bootstrap),
    "cross_validation": Topic("Cross-validation", "Is stacking worth it?", _cross_validation),
    "influence": Topic("Influence", "Does one unit decide it?", _influence),
    "drop_model": Topic("Drop a model", "Does one model decide it?", _drop_model),
    "total_profile": Topic("Total profile", "What should the weights sum to?", _total_profile),
}
