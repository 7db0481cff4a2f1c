"""The mathematics of stacking, on NumPy and SciPy alone. See docs/methods.md."""

from stackledger.stacking.analyses import (
    plan_analysis,
    resolve_analysis,
    run_analysis,
    run_piece,
    summarise_analysis,
)
from stackledger.stacking.analyses.analysis import AnalysisOptions
from stackledger.stacking.dataset import Dataset, Kind, Labels
from stackledger.stacking.diagnostics import fit_and_diagnose
from stackledger.stacking.diagnostics.report import Diagnostics, Finding
from stackledger.stacking.evaluation import Comparison, Evaluation, evaluate
from stackledger.stacking.fitting import fit
from stackledger.stacking.log_scores import LogScoreFit, stack_log_scores
from stackledger.stacking.methods import resolve_options
from stackledger.stacking.options import Options
from stackledger.stacking.predicting.combining import mix_log_densities, predict
from stackledger.stacking.predicting.draws import Blend, blend_draws, draw_quantiles
from stackledger.stacking.predicting.normal_mixture import (
    Moments,
    mixture_moments,
    mixture_quantiles,
)
from stackledger.stacking.results import Certificate, Fit, Stack

__all__ = [
    "AnalysisOptions",
    "Blend",
    "Certificate",
    "Comparison",
    "Dataset",
    "Diagnostics",
    "Evaluation",
    "Finding",
    "Fit",
    "Kind",
    "Labels",
    "LogScoreFit",
    "Moments",
    "Options",
    "Stack",
    "blend_draws",
    "draw_quantiles",
    "evaluate",
    "fit",
    "fit_and_diagnose",
    "mix_log_densities",
    "mixture_moments",
    "mixture_quantiles",
    "plan_analysis",
    "predict",
    "resolve_analysis",
    "resolve_options",
    "run_analysis",
    "run_piece",
    "stack_log_scores",
    "summarise_analysis",
]
