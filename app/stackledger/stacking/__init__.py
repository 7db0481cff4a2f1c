"""The mathematics of stacking, with no storage and no HTTP. See docs/methods.md."""

from stackledger.stacking.analyses import resolve_analysis, run_analysis
from stackledger.stacking.calibration import Calibration, calibration_of
from stackledger.stacking.cell_types import CELL_TYPES
from stackledger.stacking.cell_types.mixture import Mixture
from stackledger.stacking.classification import compare_measures, measures, reliability
from stackledger.stacking.combiners import COMBINERS
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset, Labels
from stackledger.stacking.diagnostics import fit_and_diagnose
from stackledger.stacking.diagnostics.report import Diagnostics
from stackledger.stacking.evaluation import Evaluation, evaluate
from stackledger.stacking.explanation import Explanation, explain
from stackledger.stacking.fitting import Fit, fit, stack_log_scores
from stackledger.stacking.predicting.combining import mix_log_densities, predict
from stackledger.stacking.predicting.draws import blend_draws, draw_probability, draw_quantiles
from stackledger.stacking.predicting.normal_mixture import mixture_moments, mixture_quantiles
from stackledger.stacking.predicting.updating import update_weights
from stackledger.stacking.progress import watching
from stackledger.stacking.recipes import Options, Recipe, resolve_options
from stackledger.stacking.scoring_rules import SCORING_RULES

__all__ = [
    "CELL_TYPES",
    "COMBINERS",
    "SCORING_RULES",
    "Calibration",
    "Combiner",
    "Dataset",
    "Diagnostics",
    "Evaluation",
    "Explanation",
    "Fit",
    "Labels",
    "Mixture",
    "Options",
    "Recipe",
    "Stack",
    "blend_draws",
    "calibration_of",
    "compare_measures",
    "draw_probability",
    "draw_quantiles",
    "evaluate",
    "explain",
    "fit",
    "fit_and_diagnose",
    "measures",
    "mix_log_densities",
    "mixture_moments",
    "mixture_quantiles",
    "predict",
    "reliability",
    "resolve_analysis",
    "resolve_options",
    "run_analysis",
    "stack_log_scores",
    "update_weights",
    "watching",
]
