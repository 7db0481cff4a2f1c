"""Analyses that refit many times, in pieces that any process can run, in any order."""

from typing import Any

from stackledger.stacking.analyses.analysis import Analysis, AnalysisOptions
from stackledger.stacking.analyses.bootstrap import Bootstrap
from stackledger.stacking.analyses.cross_validation import CrossValidation
from stackledger.stacking.analyses.drop_model import DropModel
from stackledger.stacking.analyses.influence import Influence
from stackledger.stacking.analyses.total_profile import TotalProfile
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.options import Options, Request
from stackledger.stacking.parallel import serial_blas, spans

_KINDS: tuple[type[Analysis], ...] = (
    Bootstrap,
    Influence,
    DropModel,
    CrossValidation,
    TotalProfile,
)
ANALYSES = {analysis.kind: analysis for analysis in _KINDS}
SECONDS_PER_PIECE = 0.5
MOST_PIECES = 250


def resolve_analysis(
    kind: str, options: Options, *, n_rows: int, **requested: Any
) -> AnalysisOptions:
    """Fill in the defaults, and refuse whatever would be ignored. The default seed is the fit's."""
    Request({"kind": kind}).choice("kind", ANALYSES, "as an analysis")
    request = Request(requested)
    settings = AnalysisOptions(kind, request.seed(options.seed))
    settings = ANALYSES[kind].resolve(request, settings, options, n_rows)
    request.finish(f"by `{kind}`")
    return settings


def plan_analysis(data: Dataset, options: Options, analysis: AnalysisOptions) -> int:
    """The number of pieces."""
    return len(_pieces(ANALYSES[analysis.kind](data, options, analysis)))


@serial_blas
def run_piece(data: Dataset, options: Options, analysis: AnalysisOptions, index: int) -> list[Any]:
    work = ANALYSES[analysis.kind](data, options, analysis)
    tasks = _pieces(work)[index]
    return work.run(range(tasks.start, tasks.stop))


@serial_blas
def summarise_analysis(
    data: Dataset, options: Options, analysis: AnalysisOptions, pieces: list[Any]
) -> dict[str, Any]:
    """The result, from every piece in the order of its index."""
    records = [record for piece in pieces for record in piece]
    result = ANALYSES[analysis.kind](data, options, analysis).summarise(records)
    return {"kind": analysis.kind, "n_units": data.units.count, **result}


def run_analysis(data: Dataset, options: Options, analysis: AnalysisOptions) -> dict[str, Any]:
    """The whole analysis, here and now."""
    count = plan_analysis(data, options, analysis)
    pieces = [run_piece(data, options, analysis, index) for index in range(count)]
    return summarise_analysis(data, options, analysis, pieces)


def _pieces(work: Analysis) -> list[slice]:
    tasks, seconds = work.workload()
    return spans(tasks, max(int(SECONDS_PER_PIECE / seconds), -(-tasks // MOST_PIECES)))
