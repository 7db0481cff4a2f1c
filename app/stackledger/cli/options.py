"""Options that several commands take."""

from typing import Annotated, Any, Literal

import typer

# The API's own types would load pydantic for `--help`. A test holds these against them.
Role = Literal["stacking", "test"]
Unit = Literal["subject", "observation"]
UnitState = Literal["sealed", "evaluated", "spent", "undecided"]


def option(help: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar)


FitId = Annotated[str, typer.Argument(help="The id of a fit.")]
MatrixId = Annotated[str, typer.Argument(help="The id of a matrix.")]
Reason = Annotated[str | None, option("Why, for the ledger.")]
Confirm = Annotated[str | None, option("Go on with values that look wrong.", metavar="REASON")]
Missing = Annotated[str | None, option("allow: an empty cell is a missing forecast.")]
Limit = Annotated[int, typer.Option(min=0, help="The most to list; 0 lists all.")]
Name = Annotated[str | None, option("A name for people.")]
Tags = Annotated[list[str] | None, option("Repeatable.", "--tag")]
Provenance = Annotated[list[str] | None, option("Repeatable.", metavar="KEY=VALUE")]

DEFAULT_LIMIT = 50


def as_fields(parameters: dict[str, Any]) -> dict[str, Any]:
    """A command's parameters are named as the client's are."""
    provenance = dict(_split(item, item.find("=")) for item in parameters["provenance"] or [])
    return {k: v for k, v in parameters.items() if k != "session"} | {"provenance": provenance}


def numbers_by_model(items: list[str] | None) -> dict[str, float] | None:
    """From MODEL=NUMBER, where the model's name may hold an equals sign."""
    numbers: dict[str, float] = {}
    for item in items or []:
        model, text = _split(item, item.rfind("="))
        if model in numbers:
            raise typer.BadParameter(f"{model!r} is given twice.")
        try:
            numbers[model] = float(text)
        except ValueError:
            raise typer.BadParameter(f"{item!r} does not end in a number.") from None
    return numbers or None


def _split(item: str, at: int) -> tuple[str, str]:
    if at < 1:
        raise typer.BadParameter(f"{item!r} must have the form NAME=VALUE.")
    return item[:at], item[at + 1 :]
