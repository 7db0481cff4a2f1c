"""A stack's score on a test set, beside its alternatives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.losses import loss_of
from stackledger.stacking.options import Options
from stackledger.stacking.paired import Paired, paired_difference
from stackledger.stacking.parallel import parallel_map, serial_blas
from stackledger.stacking.results import Stack
from stackledger.stacking.scoring import combined, equal_stack, gain_sign, row_scores, score_label
from stackledger.stacking.wording import figure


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
    stack: Stack,
    options: Options,
    *,
    fit_models: tuple[str, ...],
    best_model: str | None,
    rivals: Mapping[str, Floats] | None = None,
) -> Evaluation:
    """`rivals` has other stacks' log densities or predictions by name, which get the same loss.

    The test set may still be sealed, so no error raised here quotes or locates its values.
    """
    require_scorable(test, stack, options)
    stacked = combined(test, stack)
    ours, units = row_scores(test, options, stacked), test.units
    column_of = {model: column for column, model in enumerate(test.models)}
    present = [model for model in fit_models if model in column_of]

    def against(column: Floats) -> tuple[float, Paired]:
        theirs = row_scores(test, options, column)
        return float(theirs.sum()), paired_difference(ours, theirs, units)

    results = parallel_map(against, [test.values[:, column_of[model]] for model in present])
    by_model = dict(zip(present, results, strict=True))
    comparisons = [Comparison(model, "model", *pair) for model, (_, pair) in by_model.items()]
    if len(present) == len(fit_models):
        _, pair = against(combined(test, equal_stack(fit_models)))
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
        better="higher" if test.y is None else "lower",
        impossible_rows=int(np.isinf(ours).sum()),
        metrics=None if test.y is None else _metrics(test, stacked),
    )
    verdict = _verdict(evaluation, score_label(test, options), gain_sign(test), best_model)
    return replace(evaluation, verdict=verdict)


def require_scorable(test: Dataset, stack: Stack, options: Options) -> None:
    if (test.y is None) != (options.loss is None):
        raise InvalidInputError(
            f"The test set holds {test.kind}, and the fit was not made on {test.kind}. "
            "Use a test set of the fit's own kind."
        )
    if stack.group_weights is not None and test.groups is None:
        raise InvalidInputError(
            f"The fit has weights per level of {options.by!r}. Use a test set with that column."
        )
    loss = loss_of(options)
    if test.y is not None and (loss.outside_domain(test.y) & (test.mass > 0)).any():
        raise InvalidInputError(
            f"The {loss.label} needs {loss.domain} outcomes. Use a test set that has only those."
        )


def _metrics(test: Dataset, fitted: Floats) -> dict[str, float]:
    errors = test.outcomes - fitted
    mse = float(np.average(errors**2, weights=test.mass))
    mae = float(np.average(np.abs(errors), weights=test.mass))
    return {"mse": mse, "rmse": math.sqrt(mse), "mae": mae}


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
