"""Every way to weight. To add one, write a module with a `METHOD` and list it here."""

from typing import Any

from stackledger.stacking.dataset import Kind
from stackledger.stacking.losses import resolve_loss
from stackledger.stacking.methods import (
    best,
    bma,
    equal,
    fixed,
    pseudo_bma,
    pseudo_bma_plus,
    stacked_predictions,
    stacked_scores,
)
from stackledger.stacking.methods.method import Method
from stackledger.stacking.options import Options, Request

METHODS = (
    stacked_scores.METHOD,
    stacked_predictions.METHOD,
    equal.METHOD,
    best.METHOD,
    fixed.METHOD,
    pseudo_bma.METHOD,
    pseudo_bma_plus.METHOD,
    bma.METHOD,
)


def methods_for(kind: Kind) -> dict[str, Method]:
    return {method.name: method for method in METHODS if kind in method.kinds}


def method_of(options: Options) -> Method:
    return methods_for("scores" if options.loss is None else "predictions")[options.method]


def resolve_options(kind: Kind, models: tuple[str, ...], **requested: Any) -> Options:
    """Fill in the defaults, and refuse whatever would be ignored. None counts as not stated."""
    request, available = Request(requested), methods_for(kind)
    name = request.choice("method", available, f"for {kind}")
    loss, quantile = resolve_loss(request) if kind == "predictions" else (None, None)
    options = Options(name, loss=loss, quantile=quantile, seed=request.seed())
    options = available[name].resolve(request, options, tuple(models))
    chosen = {"method": name, "loss": loss, "constraint": options.constraint}
    described = ", ".join(f"{option}={value}" for option, value in chosen.items() if value)
    request.finish(f"for {kind} with {described}")
    return options
