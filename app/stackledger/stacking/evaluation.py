"""A stack's score on a test set, beside its alternatives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import equal_stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.paired import Paired, paired_difference
from stackledger.stacking.parallel import parallel_map, serial_blas
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.wording import figure


@dataclass(frozen=True)
class Comparison:
    """The stack minus `against`, with a 95% interval."""

    against: str
    kind: Literal["model", "equal", "best", "fit"]
    difference: float | None
    standard_error: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Evaluation:
    """`impossible_rows` counts the rows where the stack's own score is infinite."""

    score: float
    n_rows: int
    n_units: int
    model_scores: dict[str, float]
    comparisons: list[Comparison]
    verdict: str
    better: Literal["higher", "lower"]
    impossible_rows: int
    metrics: dict[str, float] | None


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
    column_of = {model: column for column, model in enumerate(test.models)}
    present = [model for model in fit_models if model in column_of]

    def against(column: Floats) -> tuple[float, Paired]:
        theirs = rule.row_scores(test, column)
        return float(theirs.sum()), paired_difference(ours, theirs, units)

    results = parallel_map(against, [test.values[:, column_of[model]] for model in present])
    by_model = dict(zip(present, results, strict=True))
    comparisons = [Comparison(model, "model", *pair) for model, (_, pair) in by_model.items()]
    if len(present) == len(fit_models):
        _, pair = against(equal_stack(fit_models).combine(test))
        comparisons.append(Comparison("equal", "equal", *pair))
    if best_model is not None and best_model in by_model:
        comparisons.append(Comparison("best", "best", *by_model[best_model][1]))
    for name, column in (rivals or {}).items():
        comparisons.append(Comparison(name, "fit", *against(column)[1]))
    evaluation = Evaluation(
        score=float(ours.sum()),
        n_rows=test.n_rows,
        n_units=units.count,
        model_scores={model: total for model, (total, _) in by_model.items()},
        comparisons=comparisons,
        verdict="",
        better=rule.better,
        impossible_rows=int(np.isinf(ours).sum()),
        metrics=rule.metrics(test, stacked),
    )
    verdict = _verdict(evaluation, rule.label, rule.sign, best_model)
    return replace(evaluation, verdict=verdict)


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


def _verdict(evaluation: Evaluation, label: str, sign: float, best_model: str | None) -> str:
    """Judged against a rival that was chosen without the test set."""
    direction = f"{evaluation.better} is better"
    if evaluation.impossible_rows:
        return (
            f"The stack rules out {evaluation.impossible_rows:,} of the {evaluation.n_rows:,} test "
            f"rows, so its {label} is {evaluation.score:g} ({direction})."
        )
    rivals = {comparison.kind: comparison for comparison in evaluation.comparisons}
    if "best" in rivals:
        rival, name = rivals["best"], str(best_model)
        described = f"{name}, the best single model on the stacking set"
    elif "equal" in rivals:
        rival, name, described = rivals["equal"], "equal weights", "equal weights"
    else:
        return (
            f"The stack's {label} is {figure(evaluation.score, 6)} ({direction}); the test set "
            "lacks the models needed to compare it with the best model or with equal weights."
        )
    if not rival.difference:
        score = figure(evaluation.score, 6)
        return f"The stack's {label}, {score}, is the same as that of {described}."
    outcome = "better" if sign * rival.difference > 0 else "worse"
    figures = (
        f"stack minus {name} is {figure(rival.difference, signed=True)} in {label} ({direction})"
    )
    if rival.interval is None:
        return f"The stack scored {outcome} than {described}: {figures}, with no standard error."
    low, high = rival.interval
    certainty = (
        "which includes zero, so it may be chance" if low <= 0 <= high else "which excludes zero"
    )
    return (
        f"The stack scored {outcome} than {described}: {figures}, with a 95% interval of "
        f"{figure(low, signed=True)} to {figure(high, signed=True)}, {certainty}."
    )
