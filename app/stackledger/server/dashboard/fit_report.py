"""The parts of a fit's page that are more than its stored fields."""

from dataclasses import dataclass
from typing import Any

from stackledger import stacking
from stackledger.domain.fits.applying import recipe_of
from stackledger.errors import InvalidInputError
from stackledger.schemas.analyses import Analysis
from stackledger.schemas.audit import Lineage
from stackledger.schemas.fits import Fit
from stackledger.server.dashboard.charts import fit as charts
from stackledger.server.dashboard.charts.analyses import TOPICS, Topic
from stackledger.server.dashboard.charts.measure import Measure
from stackledger.server.dashboard.charts.shapes import Plane, RowChart
from stackledger.stacking.combiners import combiner_of
from stackledger.stacking.options import OptionSet, options_in


@dataclass(frozen=True)
class AnalysisPanel:
    """`latest` may be running or have failed, while `done` still has an earlier result."""

    topic: Topic
    defaults: OptionSet
    latest: Analysis | None
    done: Analysis | None
    chart: RowChart | Plane | None

    @property
    def fields(self) -> dict[str, Any]:
        """The options that are counts, as the last run had them. The API takes the others too."""
        shown = self.done.options if self.done else dict(self.defaults)
        options = options_in([type(self.defaults)])
        return {n: shown[n] for n, option in options.items() if option.type is int and n != "seed"}


def report_of(fit: Fit, lineage: Lineage) -> dict[str, Any]:
    measure = Measure.of(fit)
    panels = {
        kind: _panel(kind, defaults, lineage.analyses, measure)
        for kind in TOPICS
        if (defaults := _defaults_if_applicable(kind, fit))
    }
    bootstrap = panels["bootstrap"].done if "bootstrap" in panels else None
    report = {
        "measure": measure,
        "panels": panels,
        "bootstrap": bootstrap,
        "weights": charts.weights(fit, bootstrap.result if bootstrap else None),
        "n_used": len(combiner_of(fit).needed_models),
        "selection": charts.selection(fit, measure),
        "groups": charts.group_weights(fit),
    }
    if fit.diagnostics:
        contributions = fit.diagnostics["contributions"]
        report |= {
            "baselines": charts.baselines(fit.diagnostics["baselines"], measure),
            "histogram": charts.contribution_histogram(contributions, measure),
            "largest": charts.largest_contributions(contributions, measure),
        }
    return report


def _defaults_if_applicable(kind: str, fit: Fit) -> OptionSet | None:
    """The mathematics says which analyses apply to a fit, by refusing the others."""
    if fit.n_rows is None:
        return None
    try:
        return stacking.resolve_analysis(kind, recipe_of(fit), n_rows=fit.n_rows)
    except InvalidInputError:
        return None


def _panel(
    kind: str,
    defaults: OptionSet,
    analyses: list[Analysis],
    measure: Measure,
) -> AnalysisPanel:
    newest_first = [analysis for analysis in reversed(analyses) if analysis.kind == kind]
    done = next((analysis for analysis in newest_first if analysis.result), None)
    chart = TOPICS[kind].chart(done.result, measure) if done and done.result else None
    return AnalysisPanel(TOPICS[kind], defaults, next(iter(newest_first), None), done, chart)
