"""A stack's score on a test set, beside its alternatives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.schemas.conclusions import Conclusion
from stackledger.stacking.arrays import Floats
from stackledger.stacking.classification import ReliabilityBin, compare_measures, reliability
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack, equal_stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.paired import paired_difference
from stackledger.stacking.parallel import parallel_map, serial_blas
from stackledger.stacking.scoring_rules.rule import RULED_OUT, ScoringRule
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
    kind: Literal["model", "equal", "best", "pooled", "fit"]
    difference: float | None
    standard_error: float | None
    interval: tuple[float, float] | None
    capped: Difference | None = None
    metrics: dict[str, Difference] | None = None
    """For class probabilities: the same of each measure."""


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


@serial_blas
def evaluate(
    test: Dataset,
    stack: Combiner,
    rule: ScoringRule,
    *,
    fit_models: tuple[str, ...],
    best_model: str | None,
    rivals: Mapping[str, Floats] | None = None,
) -> Evaluation:
    """`rivals` has other stacks' log densities or predictions by name, which get the same rule.

    The test set may still be sealed, so no error raised here quotes or locates its values.
    """
    test = test.on_working_scale()
    require_scorable(test, stack, rule)
    stacked = stack.combine(test)
    ours, units = rule.row_scores(test, stacked), test.units
    has_classes = test.kind == "probabilities"
    column_of = {model: column for column, model in enumerate(test.models)}
    present = [model for model in fit_models if model in column_of]

    def against(column: Floats) -> tuple[float, Comparison]:
        theirs, capped = rule.row_scores(test, column), None
        if (ruled_out := np.isinf(theirs)).any() and np.isfinite(ours).all():
            behind = ours - rule.sign * RULED_OUT * test.mass
            capped = Difference(
                *paired_difference(ours, np.where(ruled_out, behind, theirs), units)
            )
        pair = paired_difference(ours, theirs, units)
        metrics = compare_measures(test, stacked, column) if has_classes else {}
        by_metric = {name: Difference(*each) for name, each in metrics.items()} or None
        return float(theirs.sum()), Comparison("", "model", *pair, capped, by_metric)

    results = parallel_map(against, [test.values[:, column_of[model]] for model in present])
    by_model = dict(zip(present, results, strict=True))
    comparisons = [replace(pair, against=model) for model, (_, pair) in by_model.items()]
    if len(present) == len(fit_models):
        _, pair = against(equal_stack(fit_models).combine(test))
        comparisons.append(replace(pair, against="equal", kind="equal"))
    if best_model is not None and best_model in by_model:
        comparisons.append(replace(by_model[best_model][1], against="best", kind="best"))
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
        n_units=units.count,
        model_scores={model: total for model, (total, _) in by_model.items()},
        comparisons=comparisons,
        conclusion=None,
        verdict="",
        better=rule.better,
        impossible_rows=int(np.isinf(ours).sum()),
        metrics=rule.metrics(test, stacked),
        reliability=reliability(test, stacked) if has_classes else None,
    )
    conclusion, verdict = conclude(evaluation, rule.label, best_model)
    return replace(evaluation, conclusion=conclusion, verdict=verdict)


def require_scorable(test: Dataset, stack: Combiner, rule: ScoringRule) -> None:
    rule.require_kind(test)
    if stack.needed_attribute is not None and test.groups is None:
        raise InvalidInputError(
            f"The fit has weights per level of {stack.needed_attribute!r}. Use a test set with "
            "that column."
        )
    if rule.domain and (rule.outside_domain(test.outcomes) & (test.mass > 0)).any():
        raise InvalidInputError(
            f"The {rule.label} needs {rule.domain} outcomes. Use a test set that has only those."
        )
