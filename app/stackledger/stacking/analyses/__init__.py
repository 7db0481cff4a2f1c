"""Analyses that refit many times, in pieces that any process can run, in any order."""

from dataclasses import asdict, replace
from typing import Any

from stackledger.stacking.analyses.analysis import Analysis
from stackledger.stacking.analyses.bootstrap import Bootstrap
from stackledger.stacking.analyses.cross_validation import CrossValidation
from stackledger.stacking.analyses.drop_model import DropModel
from stackledger.stacking.analyses.influence import Influence
from stackledger.stacking.analyses.total_profile import TotalProfile
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.options import choose, options_in, refuse_ignored
from stackledger.stacking.parallel import serial_blas, spans
from stackledger.stacking.recipes import Recipe

ANALYSES: dict[str, type[Analysis]] = {
    each.name: each for each in (Bootstrap, Influence, DropModel, CrossValidation, TotalProfile)
}
ANALYSIS_OPTIONS = options_in(ANALYSES.values())
SECONDS_PER_PIECE = 0.5
MOST_PIECES = 250


def resolve_analysis(kind: str, recipe: Recipe, *, n_rows: int, **options: Any) -> Analysis:
    """As `resolve_options` does for a fit. `recipe` is what that gave, and `n_rows` the data's."""
    chosen = choose("kind", kind, ANALYSES, "as an analysis")
    stated = {name: value for name, value in options.items() if value is not None}
    refuse_ignored(stated, chosen.model_fields, f"by `{kind}`")
    return chosen.of({"seed": recipe.method.seed} | stated).under(recipe, n_rows)


def divide_analysis(data: Dataset, recipe: Recipe, analysis: Analysis) -> list[slice]:
    """The tasks of each piece. `data` is on the working scale, here and in the next two."""
    tasks, seconds = analysis.workload(data, recipe)
    return spans(tasks, max(int(SECONDS_PER_PIECE / seconds), -(-tasks // MOST_PIECES)))


@serial_blas
def run_piece(data: Dataset, recipe: Recipe, analysis: Analysis, index: int) -> list[Any]:
    tasks = divide_analysis(data, recipe, analysis)[index]
    return analysis.run(data, recipe, range(tasks.start, tasks.stop))


@serial_blas
def summarise_analysis(
    data: Dataset, recipe: Recipe, analysis: Analysis, pieces: list[Any]
) -> dict[str, Any]:
    """The result, from every piece in the order of its index."""
    result = analysis.summarise(data, recipe, [record for piece in pieces for record in piece])
    return asdict(replace(result, kind=analysis.name, n_units=data.units.count))


def run_analysis(data: Dataset, recipe: Recipe, analysis: Analysis) -> dict[str, Any]:
    """The whole analysis, here and now, with the result that the API gives."""
    recipe.rule.require_kind(data)
    problem = data.on_working_scale(), recipe, analysis
    pieces = [run_piece(*problem, index) for index in range(len(divide_analysis(*problem)))]
    return summarise_analysis(*problem, pieces)
