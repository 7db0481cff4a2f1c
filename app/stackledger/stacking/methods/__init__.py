"""Ways to fit a combiner, by the `method` that a fit names. The first of a kind is its default."""

from stackledger.stacking.methods import baselines, declared, pseudo_bma, stacking
from stackledger.stacking.methods.method import DeclaredMethod, Method

METHODS: tuple[type[Method], ...] = (
    stacking.StackedScores,
    stacking.StackedPredictions,
    baselines.Equal,
    baselines.Best,
    declared.Fixed,
    pseudo_bma.PseudoBma,
    pseudo_bma.PseudoBmaPlus,
    declared.Bma,
)
DECLARED_METHODS = [method.name for method in METHODS if issubclass(method, DeclaredMethod)]
