"""Flags and choices that come from the models of `stackledger.stacking`."""

import inspect
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

from stackledger.cli.options import numbers_by_model, option

# Loading the models adds half to a command's time, so these are known without. None has to be.
QUICK: dict[Any, dict[str, Any]] = {
    "fit": dict.fromkeys(["method", "loss", "constraint", "by"], str)
    | dict.fromkeys(["prior", "shrinkage", "total", "ridge", "quantile"], float)
    | dict.fromkeys(["weights", "log_marginal_likelihoods", "model_priors"], dict[str, float])
    | {"seed": int, "replicates": int, "intercept": bool, "covariates": list[str], "learner": str},
    "analyse": {
        "seed": int,
        "replicates": int,
        "folds": int,
        "level": float,
        "totals": list[float],
    },
}


class GeneratedCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = _flags({name: (kind, "") for name, kind in QUICK.get(self.name, {}).items()})
        known = {flag for p in (*self.params, *flags) for flag in (*p.opts, *p.secondary_opts)}
        if any(arg.startswith("-") and arg.partition("=")[0] not in known for arg in args):
            flags = _flags(self._read_models())  # For help, or for a flag that may be new.
        self.params[1:1] = flags
        return super().parse_args(ctx, args)

    def _read_models(self) -> dict[str, Any]:
        from stackledger.stacking import CELL_TYPES, analyses, recipes

        choices: dict[Any, Any] = {"scale": CELL_TYPES, "kind": analyses.ANALYSES}
        for parameter in (each for each in self.params if each.name in choices):
            vars(parameter)["help"] += f" One of: {', '.join(choices[parameter.name])}."
        options = {"fit": recipes.FIT_OPTIONS, "analyse": analyses.ANALYSIS_OPTIONS}
        return options.get(self.name or "", {})


def _flags(options: dict[str, Any]) -> list[Any]:
    def holder() -> None: ...

    holder.__annotations__ = {name: _annotation(name, *each) for name, each in options.items()}
    vars(holder)["__signature__"] = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in options]
    )
    app = typer.Typer(add_completion=False)
    app.command()(holder)
    return typer.main.get_command(app).params


def _annotation(name: str, kind: Any, description: str) -> Any:
    metavar = None
    if get_origin(kind) in (list, dict):  # Given once for each item.
        name = name.removesuffix("_likelihoods").removesuffix("s")
    if get_origin(kind) is dict:
        kind, metavar = list[str], "MODEL=NUMBER"
    elif get_origin(kind) is Literal:  # The service checks: it knows which suit the matrix.
        kind, metavar = str, f"[{'|'.join(get_args(kind))}]"
    flag = "--" + name.replace("_", "-")
    return Annotated[kind | None, option(description, flag, metavar=metavar)]


def stated_options(given: dict[str, Any]) -> dict[str, Any]:
    """What the generated flags were given, as the API takes it."""
    stated = dict(given)
    for name, items in given.items():
        if get_origin(QUICK["fit"].get(name)) is dict:
            stated[name] = numbers_by_model(items and list(items))
    return stated
