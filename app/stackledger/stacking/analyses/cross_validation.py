"""Is stacking worth it? Compare the methods on folds of the stacking set."""

from functools import cached_property
from typing import Any

from stackledger.errors import InvalidInputError
from stackledger.stacking.analyses.cost import fit_seconds
from stackledger.stacking.analyses.folds import FoldedAnalysis
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.fitting import solve, stack_of
from stackledger.stacking.losses import loss_of
from stackledger.stacking.methods import methods_for, resolve_options
from stackledger.stacking.options import Options
from stackledger.stacking.results import Stack
from stackledger.stacking.scoring import gain_sign, score_label
from stackledger.stacking.wording import figure


class CrossValidation(FoldedAnalysis):
    kind = "cross_validation"

    @cached_property
    def _contenders(self) -> dict[str, Options]:
        """The fit's own options first, then each method that learns, at its defaults."""
        data, own = self.data, self.options
        requests = [
            {"method": name} for name, method in methods_for(data.kind).items() if method.solve
        ]
        if data.y is not None:
            requests += [{"constraint": constraint} for constraint in loss_of(own).constraints]
        shared = {"loss": own.loss, "quantile": own.quantile, "seed": own.seed}
        rivals = [resolve_options(data.kind, data.models, **shared, **asked) for asked in requests]
        return {_name(options): options for options in (own, *rivals)}

    def workload(self) -> tuple[int, float]:
        seconds = sum(fit_seconds(self.data, options) for options in self._contenders.values())
        return self.folds, seconds

    def stacks(self, training: Dataset) -> list[Stack | None]:
        return [_stack_if_defined(training, options) for options in self._contenders.values()]

    def summarise(self, records: list[Any]) -> dict[str, Any]:
        own, sign = self.held_out_scores(records, 0), gain_sign(self.data)
        methods = {}
        for index, name in enumerate(self._contenders):
            scores = self.held_out_scores(records, index) if index else own
            total = None if scores is None else float(scores.sum())
            methods[name] = {"score": total, **self.difference(own, scores)}
        scored = {name: row["score"] for name, row in methods.items() if row["score"] is not None}
        best, fitted = max(scored, key=lambda name: sign * scored[name]), _name(self.options)
        rival = best
        if best == fitted:
            rival = max((name for name in scored if name != fitted), key=lambda n: sign * scored[n])
        better = "higher" if sign > 0 else "lower"
        summary = (
            f"Over {self.folds} folds, {best} has the best {score_label(self.data, self.options)} "
            f"({better} is better)"
        )
        if (error := methods[rival]["standard_error"]) is not None:
            summary += (
                f"; {fitted} minus {rival} is {figure(methods[rival]['difference'], signed=True)}"
                f", with a standard error of {figure(error, 3)}"
            )
        return {
            "summary": summary + ".",
            "folds": self.folds,
            "level": self.settings.level,
            "better": better,
            "fitted": fitted,
            "best": best,
            "methods": methods,
        }


def _stack_if_defined(training: Dataset, options: Options) -> Stack | None:
    try:
        return stack_of(training, solve(training, options))
    except InvalidInputError:
        return None


def _name(options: Options) -> str:
    """The method, with whichever options differ from the defaults."""
    defaults = {
        "constraint": "simplex",
        "total": 1,
        "intercept": False,
        "ridge": 0,
        "prior": 1,
        "by": None,
        "shrinkage": None,
        "replicates": 1000,
    }
    changed = [
        f"{option}={value}"
        for option, default in defaults.items()
        if (value := getattr(options, option)) not in (None, default)
    ]
    return f"{options.method}({', '.join(changed)})" if changed else options.method
