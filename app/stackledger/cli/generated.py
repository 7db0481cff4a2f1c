"""Flags and choices that come from the models of `stackledger.stacking`."""

import inspect
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import typer
from typer.core import TyperCommand

from stackledger.cli.options import numbers_by_model, option

if TYPE_CHECKING:
    from stackledger.stacking.options import Option

# A flag is given once for each item.
_SINGULAR = {
    "weights": "weight",
    "log_marginal_likelihoods": "log_marginal",
    "model_priors": "model_prior",
    "totals": "total",
}


class GeneratedCommand(TyperCommand):
    """The models load NumPy, so they are read only for help or for a flag that is unknown."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        known = {flag for each in self.params for flag in (*each.opts, *each.secondary_opts)}
        if any(arg.startswith("-") and arg.partition("=")[0] not in known for arg in args):
            self._complete()
        return super().parse_args(ctx, args)

    def _complete(self) -> None:
        from stackledger.stacking import CELL_TYPES, analyses, recipes

        choices: dict[Any, Any] = {"scale": CELL_TYPES}
        if self.name == "analyse":
            choices["kind"] = analyses.ANALYSES
        for parameter in self.params:
            if parameter.name in choices:
                vars(parameter)["help"] += f" One of: {', '.join(choices[parameter.name])}."
        options = {"fit": recipes.FIT_OPTIONS, "analyse": analyses.ANALYSIS_OPTIONS}
        if self.name in options:
            self.params[1:1] = _flags(options[self.name])


def _flags(options: "dict[str, Option]") -> list[Any]:
    def holder() -> None: ...

    holder.__annotations__ = {name: _annotation(name, each) for name, each in options.items()}
    vars(holder)["__signature__"] = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in options]
    )
    app = typer.Typer(add_completion=False)
    app.command()(holder)
    return typer.main.get_command(app).params


def _annotation(name: str, stated: "Option") -> Any:
    flag = "--" + _SINGULAR.get(name, name).replace("_", "-")
    kind, metavar = stated.type, None
    if stated.choices:  # The service checks them, since it knows which suit the matrix.
        kind, metavar = str, f"[{'|'.join(stated.choices)}]"
    elif get_origin(kind) is dict:
        kind, metavar = list[str], "MODEL=NUMBER"
    return Annotated[kind | None, option(stated.description, flag, metavar=metavar)]


def stated_options(given: dict[str, Any]) -> dict[str, Any]:
    """What the generated flags were given, as the API takes it."""
    stated = dict(given)
    for name, items in given.items():
        if isinstance(items, list | tuple):
            is_by_model = all(isinstance(item, str) for item in items)
            stated[name] = numbers_by_model(list(items)) if is_by_model else items
    return stated
