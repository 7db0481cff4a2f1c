"""`stackledger predict`: a CSV file of the models' output in, the stack's output out."""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from stackledger.cli import options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command
from stackledger.errors import InvalidInputError

app = typer.Typer()


@client_command(app, panel=options.MAIN_PANEL)
def predict(
    session: Session,
    fit: options.FitId,
    file: Annotated[Path, typer.Argument(help="Plain CSV, with a column for each model.")],
    scale: Annotated[options.Scale | None, option("Of the file, if not the fit's.")] = None,
    variances: Annotated[Path | None, option("A like file; FILE then holds means.")] = None,
    interval: Annotated[float | None, option("With --variances: a level, such as 0.9.")] = None,
    group_column: Annotated[str | None, option("Each row's level, for --by fits.")] = None,
) -> None:
    """Apply a fit's weights to new rows. Prints CSV, with the file's other columns."""
    models = session.client.get_fit(fit).models
    table = _read_csv(file)
    if group_column is not None and group_column not in table:
        raise InvalidInputError(f"{file} has no column {group_column!r}.")
    inputs: dict[str, Any] = {"means" if variances else "values": _numbers(file, table, models)}
    if variances is not None:
        inputs["variances"] = _numbers(variances, _read_csv(variances), models)
    groups = None if group_column is None else table[group_column]
    result = session.client.predict(fit, **inputs, scale=scale, interval=interval, groups=groups)
    if session.out.as_json:
        session.out.show(result)
        return
    low, high = zip(*result.interval, strict=True) if result.interval else (None, None)
    stacked = {"stack": result.values or result.mean, "variance": result.variance}
    columns: list[tuple[str, Iterable[Any]]] = [
        *((name, cells) for name, cells in table.items() if name not in models),
        *((name, cells) for name, cells in {**stacked, "low": low, "high": high}.items() if cells),
    ]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(name for name, _ in columns)
    writer.writerows(zip(*(cells for _, cells in columns), strict=True))


def _read_csv(path: Path) -> dict[str, list[str]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            columns = list(zip(*filter(None, csv.reader(file)), strict=True))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, csv.Error):
        raise InvalidInputError(f"{path} must be UTF-8 CSV with rows of one length.") from None
    table = {name.strip(): cells for name, *cells in columns}
    if len(table) < len(columns):
        raise InvalidInputError(f"Two columns of {path} have the same name.")
    return table


def _numbers(path: Path, table: dict[str, list[str]], models: list[str]) -> dict[str, list[float]]:
    """A model without weight may be absent or empty; the service knows which those are."""
    numbers = {}
    for model in filter(table.__contains__, models):
        try:
            numbers[model] = [float("nan" if c in ("", "NA") else c) for c in table[model]]
        except ValueError as error:
            raise InvalidInputError(f"Column {model!r} of {path}: {error}.") from None
    if not numbers:
        raise InvalidInputError(f"{path} has no comma-separated column such as {models[0]!r}.")
    return numbers
