"""The mathematics of stacking, on NumPy and SciPy alone. See docs/methods.md."""

from stackledger.stacking.dataset import Dataset, Kind, Labels
from stackledger.stacking.evaluation import Comparison, Evaluation, evaluate
from stackledger.stacking.fitting import fit
from stackledger.stacking.log_scores import LogScoreFit, stack_log_scores
from stackledger.stacking.methods import resolve_options
from stackledger.stacking.options import Options
from stackledger.stacking.results import Certificate, Fit, Stack
from stackledger.stacking.using.combining import mix_log_densities, predict
from stackledger.stacking.using.draws import Blend, blend_draws, draw_quantiles
from stackledger.stacking.using.normal_mixture import Moments, mixture_moments, mixture_quantiles

__all__ = [
    "Blend",
    "Certificate",
    "Comparison",
    "Dataset",
    "Evaluation",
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
    "mix_log_densities",
    "mixture_moments",
    "mixture_quantiles",
    "predict",
    "resolve_options",
    "stack_log_scores",
]
