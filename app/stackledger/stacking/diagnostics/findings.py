"""The diagnostics that deserve a sentence, the most serious first."""

import math
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.diagnostics.report import Diagnostics, Finding
from stackledger.stacking.diagnostics.shared_misses import shared_misses
from stackledger.stacking.diagnostics.sign import likeness
from stackledger.stacking.diagnostics.wrong_scale import LOOKS_LIKE, describe_gap
from stackledger.stacking.fitting import Fitted
from stackledger.stacking.scoring_rules.absences import units_forecast
from stackledger.wording import figure, listing

WIDE_RANGE = 0.5
LARGE_CHANGE = 0.2
NOTABLE_WEIGHT = 0.05
FEWEST_UNITS = 20
FEWEST_UNITS_PER_MODEL = 5


def findings(fitted: Fitted, report: Diagnostics) -> list[Finding]:
    doubts = (_scale, _impossible, _passed_over, _misses, _missing, _few_forecasts, _negative)
    checks = (*doubts, _ties, _near_ties, _zeros, _sample)
    return [finding for check in checks for finding in check(fitted, report)]


def _scale(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    if seen := likeness(fitted.data):
        yield Finding("positive-log-densities", LOOKS_LIKE[seen])
    if (gap := report.scale_gap) is None:
        return
    size = figure(gap.margin, 3)
    if gap.per_record is not None:
        size = f"{figure(gap.per_record, 3)} for each record"
    extent = f"{gap.share:.0%} of {fitted.data.units.noun}s, by about {size}"
    yield Finding("scale-mismatch", describe_gap(gap, extent))


def _impossible(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    if math.isinf(fitted.objective):
        yield Finding(
            "impossible-rows",
            "These weights rule out some rows of the stacking set, so their "
            f"{fitted.rule.label} is infinite; method=stacking avoids that.",
        )
    best = report.best_model
    if math.isinf(report.baselines.models[best]):
        yield Finding(
            "best-model-rules-out-rows",
            f"{_zeros_of(fitted, best)}, so its total is infinite. With each zero counted as "
            "1e-15 it is the best single model, and the one to beat.",
        )


def _passed_over(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    """A model that only its zeros keep from being the best."""
    totals, best = report.baselines.models, report.best_model
    suspects = [model for model in totals if math.isinf(totals[model]) and model != best]
    if not suspects:
        return
    theirs = _own_scores(fitted, best)

    def lead(model: str) -> float:
        with np.errstate(invalid="ignore"):
            gaps = fitted.rule.sign * (_own_scores(fitted, model) - theirs)
        return float(gaps.sum(where=np.isfinite(gaps)))

    if (margin := lead(model := max(suspects, key=lead))) > 0:
        yield Finding(
            "passed-over-for-zeros",
            f"{_zeros_of(fitted, model)}. On the other rows it beats {best!r} by "
            f"{figure(margin, 3)}, but with each zero counted as 1e-15 {best!r} is the best single "
            f"model. Keep its probabilities above zero, or compare the stack with {model!r} too.",
        )


def _own_scores(fitted: Fitted, model: str) -> Floats:
    """NaN where it has no forecast."""
    return fitted.rule.row_scores(
        fitted.data, fitted.data.values[:, fitted.data.models.index(model)]
    )


def _zeros_of(fitted: Fitted, model: str) -> str:
    data, rows = fitted.data, np.flatnonzero(np.isinf(_own_scores(fitted, model)))
    return (
        f"{model!r} gives zero probability to {len(rows):,} of {data.n_rows:,} rows, first to "
        f"{data.describe_row(rows[0])}"
    )


def _misses(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    return shared_misses(fitted.data, fitted.combined, fitted.data.models)


def _missing(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    if not report.missing or not (count := sum(report.missing.values())):
        return
    n_rows, (model, most) = (
        fitted.data.n_counted_rows,
        max(report.missing.items(), key=itemgetter(1)),
    )
    is_searched = fitted.recipe.method.terms and not fitted.fit.certificate
    yield Finding(
        "missing-forecasts",
        f"{count:,} of {n_rows * len(report.missing):,} forecasts are missing, most of all those "
        f"of {model!r} ({most:,} of {n_rows:,}), so each row combines the models that are present"
        + (
            "; the weights come from a local search, and have no certificate."
            if is_searched
            else "."
        ),
    )


def _few_forecasts(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    data, weights = fitted.data, fitted.fit.weights
    if data.present is None or not fitted.recipe.method.learns:
        return
    enough = min(_enough_units(data), report.n_units / 2)
    for model, count in data.by_model(units_forecast(data)).items():
        if count < enough and weights.get(model, 0.0) >= NOTABLE_WEIGHT:
            yield Finding(
                "few-forecasts",
                f"The weight of {model!r} ({weights[model]:.2f}) rests on the {count:,.0f} of "
                f"{report.n_units:,} {data.units.noun}s that it forecast; fit again once it has "
                "forecast more.",
            )


def _enough_units(data: Dataset) -> int:
    return max(FEWEST_UNITS, FEWEST_UNITS_PER_MODEL * len(data.models))


def _negative(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    if report.negative_predictions:
        yield Finding(
            "negative-predictions",
            f"No outcome is negative, yet the stack predicts below zero in "
            f"{report.negative_predictions:,} of {fitted.data.n_rows:,} rows; nonnegative weights "
            "on nonnegative models, with no intercept, cannot.",
        )


def _ties(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    if report.identical:
        others = len(report.identical) - 1
        more = f", as are the models of {others} more sets" if others else ""
        yield Finding(
            "identical-models",
            f"The columns {listing(report.identical[0])} are identical{more}; check that none was "
            "uploaded twice.",
        )
    if report.unique is False:
        yield Finding(
            "not-unique",
            "The optimum is not unique: some columns are copies or combinations of others, so "
            "other weights fit these rows exactly as well.",
        )


def _near_ties(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    near, weights = report.near_equivalent, fitted.fit.weights
    if near is None or report.unique is False:
        return
    label = fitted.rule.label
    swaps = [
        (zero.swap_loss, model, zero.resembles)
        for model, zero in report.zeros.items()
        if zero.resembles is not None and weights[zero.resembles] >= WIDE_RANGE
        if zero.swap_loss is not None and zero.swap_loss <= near.allowance
    ]
    model, (low, high) = max(near.ranges.items(), key=lambda item: item[1][1] - item[1][0])
    if swaps:
        loss, model, twin = min(swaps)
        detail = f"moving all the weight of {twin!r} to {model!r} loses only {figure(loss, 3)}"
    elif high - low >= WIDE_RANGE:
        detail = (
            f"that of {model!r} can be anywhere from {low:.2f} to {high:.2f} at a cost of at most "
            f"{figure(near.allowance, 3)}"
        )
    else:
        return
    yield Finding(
        "near-equivalent-weights",
        f"Quite different weights do almost as well: {detail} in {label}.",
    )


def _zeros(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    sign, totals = fitted.rule.sign, report.baselines.models
    kept = [model for model, weight in fitted.fit.weights.items() if weight]
    if not report.zeros or not kept:
        return
    if len(kept) == 1:
        yield Finding(
            "single-model",
            f"All the weight is on {kept[0]!r}, because no share of another model improves on it "
            "here; that does not show the others to be wrong.",
        )
        return
    strongest = max(report.zeros, key=lambda model: sign * totals[model])
    if beaten := [m for m in kept if sign * totals[strongest] > sign * totals[m]]:
        yield Finding(
            "redundant-model",
            f"{strongest!r} gets no weight although alone it beats {listing(beaten, 3)}, because "
            f"it adds nothing to a stack that has {report.zeros[strongest].resembles!r}.",
        )


def _sample(fitted: Fitted, report: Diagnostics) -> Iterator[Finding]:
    noun, n_models = fitted.data.units.noun, len(fitted.data.models)
    for unit in report.influential_units[:1]:
        if abs(unit.change) >= LARGE_CHANGE:
            yield Finding(
                "influential-unit",
                f"Leaving out one {noun} ({unit.unit}) would change the weight of {unit.model!r} "
                f"by {unit.change:+.2f}.",
            )
    is_learnt = fitted.recipe.method.learns and n_models > 1
    if is_learnt and report.n_units < _enough_units(fitted.data):
        yield Finding(
            "few-units",
            f"The weights of {n_models} models rest on only {report.n_units} independent "
            f"{noun}{'s' * (report.n_units > 1)}; a bootstrap shows how much they could vary.",
        )
