"""An evaluation's conclusion, in sentences that lead with it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from stackledger.schemas.conclusions import BASELINES, Conclusion, judge, overall
from stackledger.wording import figure

if TYPE_CHECKING:
    from stackledger.stacking.evaluation import Comparison, Evaluation

IMPOSSIBLE = "Worse than any forecast that allows every outcome"
NO_BASELINE = "No conclusion: the test set lacks the models that the baselines need"
_LEADS = {
    "better": "better than",
    "worse": "worse than",
    "no_clear_difference": "no clear difference from",
}


def conclude(evaluation: "Evaluation", label: str) -> tuple[Conclusion | None, str]:
    best_model = evaluation.best_model
    direction = f"{evaluation.better} is better"
    score = f"{label} is {figure(evaluation.score, 6)} ({direction})"
    if evaluation.impossible_rows:
        return "worse", (
            f"{IMPOSSIBLE}: the stack rules out {evaluation.impossible_rows:,} of the "
            f"{evaluation.n_rows:,} test rows, so its {score}."
        )
    by_kind: dict[str, Comparison] = {each.kind: each for each in evaluation.comparisons}
    baselines = {kind: by_kind[kind] for kind in BASELINES if kind in by_kind}
    if not baselines:
        return None, f"{NO_BASELINE}. The stack's {score}."
    judged = {
        kind: judge((each.capped or each).interval, evaluation.better)
        for kind, each in baselines.items()
    }
    names = {"best": str(best_model), "equal": "equal weights", "pooled": "its pooled weights"}
    if "best" in by_kind and (n_rows := by_kind["best"].n_rows):
        names["best"] += f", on the {n_rows:,} of {evaluation.n_rows:,} rows that it forecast,"
    figures = "; ".join(_figures(names[kind], by_kind[kind]) for kind in names if kind in by_kind)
    return overall(judged.values()), (
        f"{lead(judged, best_model)}. In {label} ({direction}), {figures}."
    )


def lead(judged: Mapping[str, Conclusion], best_model: str | None) -> str:
    """From the outcome against each kind of baseline. The one that decides comes first."""
    names = {"best": f"the best single model ({best_model})", "equal": "equal weights"}
    conclusion, clauses = overall(judged.values()), []
    for outcome in sorted(set(judged.values()), key=lambda each: each != conclusion):
        joint = " or " if outcome == "no_clear_difference" else " and "
        rivals = joint.join(names[kind] for kind in judged if judged[kind] == outcome)
        clauses.append(f"{_LEADS[outcome]} {rivals}")
    if "equal" not in judged:
        clauses.append("not compared with equal weights, for want of some models")
    if "best" not in judged and best_model:
        clauses.append(f"not compared with {names['best']}, which is absent")
    said = "; ".join(clauses)
    return said[0].upper() + said[1:]


def _figures(name: str, comparison: "Comparison") -> str:
    shown = comparison.capped or comparison
    if not shown.difference:
        return f"the stack is level with {name.rstrip(',')}"
    said = f"the stack minus {name} is {figure(shown.difference, signed=True)}"
    if comparison.capped:
        said += " once each zero probability that it gave counts as 1e-15"
    if shown.interval is None:
        return f"{said}, with no standard error"
    low, high = (figure(end, signed=True) for end in shown.interval)
    return f"{said}, with a 95% interval of {low} to {high}"
