"""A stack's score on a test set, beside its alternatives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.schemas.conclusions import Conclusion
from stackledger.stacking.arrays import Forecast
from stackledger.stacking.calibration import Calibration, calibration_of
from stackledger.stacking.classification import ReliabilityBin, compare_measures, reliability
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack, equal_stack
from stackledger.stacking.combiners.median import Median
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.diagnostics.report import Finding
from stackledger.stacking.diagnostics.shared_misses import shared_misses
from stackledger.stacking.paired import paired_difference
from stackledger.stacking.parallel import parallel_map, serial_blas
from stackledger.stacking.scoring_rules.absences import RULED_OUT
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.stacking.verdict import conclude


@dataclass(frozen=True)
class Difference:
    difference: float | None
    standard_error: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Comparison:
    """The stack minus `against`, with a 95% interval.

    Where `against` rules out rows, that difference is infinite and shows nothing. In `capped`,
    each such row costs it what a probability of 1e-15 times the stack's would.
    """

    against: str
    kind: Literal["model", "equal", "best", "median", "pooled", "fit"]
    difference: float | None
    standard_error: float | None
    interval: tuple[float, float] | None
    capped: Difference | None = None
    metrics: dict[str, Difference] | None = None
    """For class probabilities: the same of each measure."""
    n_rows: int | None = None
    """For a model with missing forecasts: the rows that it has, to which the comparison keeps."""


@dataclass(frozen=True)
class Evaluation:
    """`impossible_rows` counts the rows where the stack's own score is infinite."""

    score: float
    mean_score: float
    n_rows: int
    n_units: int
    model_scores: dict[str, float]
    comparisons: list[Comparison]
    conclusion: Conclusion | None
    verdict: str
    better: Literal["higher", "lower"]
    impossible_rows: int
    metrics: dict[str, float] | None
    reliability: list[ReliabilityBin] | None
    calibration: Calibration | None = None
    findings: list[Finding] = field(default_factory=list)
    missing: dict[str, int] | None = None
    """For each model, the rows that it did not forecast."""
    best_model: str | None = None
    """That of the comparison `best`."""


@serial_blas
def evaluate(
    test: Dataset,
    stack: Combiner,
    rule: ScoringRule,
    *,
    fit_models: tuple[str, ...],
    best_model: str | None,
    ranking: Sequence[str] = (),
    rivals: Mapping[str, Forecast] | None = None,
) -> Evaluation:
    """`rivals` has other stacks' log densities or predictions by name, which get the same rule.
    `ranking` is the stacking set's, and says who stands in for a `best_model` with no forecast.

    The test set may still be sealed, so no error raised here quotes or locates its values.
    """
    test = test.on_working_scale()
    require_scorable(test, stack, rule)
    stacked = stack.combine(test)
    ours = rule.row_scores(test, stacked)
    present = [model for model in fit_models if model in test.models]
    has_classes = test.kind == "probabilities"

    def against(forecast: Forecast, rows: Dataset = test) -> tuple[float, Comparison]:
        """`rows` is the test set, less the weight of any rows that `forecast` lacks."""
        if not rows.n_counted_rows:
            return 0.0, Comparison("", "model", None, None, None, n_rows=0)
        own = ours if rows is test else np.where(rows.mass > 0, ours, 0.0)
        theirs, capped = rule.row_scores(rows, forecast), None
        if (ruled_out := np.isinf(theirs)).any() and np.isfinite(own).all():
            behind = own - rule.sign * RULED_OUT * rows.mass
            capped = Difference(
                *paired_difference(own, np.where(ruled_out, behind, theirs), rows.units)
            )
        pair = paired_difference(own, theirs, rows.units)
        metrics = compare_measures(rows, stacked, forecast) if has_classes else {}
        by_metric = {name: Difference(*each) for name, each in metrics.items()} or None
        n_rows = rows.n_counted_rows if rows.n_counted_rows < test.n_counted_rows else None
        return float(theirs.sum()), Comparison("", "model", *pair, capped, by_metric, n_rows)

    results = parallel_map(
        lambda column: against(test.values[:, column], test.forecast_by(column)),
        [test.models.index(model) for model in present],
    )
    by_model = dict(zip(present, results, strict=True))
    model_scores, missing = {model: total for model, (total, _) in by_model.items()}, None
    if test.present is not None and (own := test.take_models(present)).present is not None:
        model_scores, missing = own.by_model(rule.model_totals(own)), own.missing
    comparisons = [replace(pair, against=model) for model, (_, pair) in by_model.items()]
    has_all = test.has_missing or len(present) == len(fit_models)
    if has_all:
        _, pair = against(equal_stack(present).combine(test))
        comparisons.append(replace(pair, against="equal", kind="equal"))
    seen = {model: pair for model, (_, pair) in by_model.items() if pair.n_rows != 0}
    rival = best_model
    if test.has_missing and rival not in seen:
        rival = next((model for model in ranking if model in seen), rival)
    if rival in seen:
        comparisons.append(replace(seen[rival], against="best", kind="best"))
    if has_all and test.kind == "quantiles":
        _, pair = against(Median({}, models=present).combine(test))
        comparisons.append(replace(pair, against="median", kind="median"))
    if stack.needed_attributes:
        pooled = Stack(stack.weights, getattr(stack, "intercept", None))
        comparisons.append(
            replace(against(pooled.combine(test))[1], against="pooled", kind="pooled")
        )
    for name, column in (rivals or {}).items():
        comparisons.append(replace(against(column)[1], against=name, kind="fit"))
    evaluation = Evaluation(
        score=float(ours.sum()),
        mean_score=float(ours.sum() / test.mass.sum()),
        n_rows=test.n_rows,
        n_units=test.units.count,
        model_scores=model_scores,
        comparisons=comparisons,
        conclusion=None,
        verdict="",
        better=rule.better,
        impossible_rows=int(np.isinf(ours).sum()),
        metrics=rule.metrics(test, stacked),
        reliability=reliability(test, stacked) if has_classes else None,
        calibration=calibration_of(test, stacked),
        findings=list(shared_misses(test, stacked, present)),
        missing=missing,
        best_model=rival,
    )
    conclusion, verdict = conclude(evaluation, rule.label)
    if rival != best_model:
        verdict += f" {best_model} ranked first on the stacking set, but has no forecast here."
    return replace(evaluation, conclusion=conclusion, verdict=verdict)


def require_scorable(test: Dataset, stack: Combiner, rule: ScoringRule) -> None:
    rule.require_kind(test)
    stack.require_able(test)
    if len(test.rows_without(stack.usable_models)):
        raise InvalidInputError(
            "In some rows of the test set, none of the fit's models has a forecast. Use a test "
            "set without those rows."
        )
    if stack.needed_attribute is not None and test.groups is None:
        raise InvalidInputError(
            f"The fit has weights per level of {stack.needed_attribute!r}. Use a test set with "
            "that column."
        )
    if rule.domain and (rule.outside_domain(test.outcomes) & (test.mass > 0)).any():
        raise InvalidInputError(
            f"The {rule.label} needs {rule.domain} outcomes. Use a test set that has only those."
        )
