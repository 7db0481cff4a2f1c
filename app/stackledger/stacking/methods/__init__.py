"""Ways to fit a combiner, by the `method` that a fit names. The first of a kind is its default."""

from stackledger.stacking.methods import (
    auto,
    auto_pools,
    baselines,
    class_stacking,
    declared,
    distribution_stacking,
    log_pool,
    meta,
    pseudo_bma,
    stacking,
)
from stackledger.stacking.methods.method import DeclaredMethod, Method

METHODS: tuple[type[Method], ...] = (
    auto.AutoProbabilities,
    stacking.StackedScores,
    stacking.StackedPredictions,
    class_stacking.StackedProbabilities,
    distribution_stacking.StackedDistributions,
    baselines.Equal,
    baselines.Best,
    baselines.MedianOfModels,
    declared.Fixed,
    pseudo_bma.PseudoBma,
    pseudo_bma.PseudoBmaPlus,
    declared.Bma,
    log_pool.LogPooling,
    meta.Meta,
    auto.AutoScores,
    auto.AutoPredictions,
    auto_pools.AutoPools,
)
DECLARED_METHODS = [method.name for method in METHODS if issubclass(method, DeclaredMethod)]
