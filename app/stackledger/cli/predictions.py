"""`stackledger predict`: a file of the models' output in, the stack's output out."""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stackledger.cli import options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command
from stackledger.errors import InvalidInputError
from stackledger.schemas.spreadsheets import as_spreadsheet_text

if TYPE_CHECKING:
    from stackledger.readers import Table
    from stackledger.schemas.fits import Fit

app = typer.Typer()


@client_command(app)
def predict(
    session: Session,
    fit: options.FitId,
    file: Annotated[Path, typer.Argument(help="A table with a column for each model.")],
    scale: Annotated[str | None, option("Of the file, if not the fit's.")] = None,
    variances: Annotated[Path | None, option("A like file; FILE then holds means.")] = None,
    interval: Annotated[float | None, option("With --variances: a level, such as 0.9.")] = None,
    group_column: Annotated[
        str | None, option("Each row's level, if not named as the fit's --by.")
    ] = None,
    confirm: options.Confirm = None,
) -> None:
    """Apply a fit's weights to new rows. Prints CSV, with the file's other columns."""
    stored = session.client.get_fit(fit)
    table = _read(file, stored)
    others = {name: cells.to_list() for name, cells in table.attributes.items()}
    if "observations" in table.ids:
        others = {"": table.ids["observations"].to_list()} | others
    group_column = group_column or stored.provenance.options.get("by")
    if group_column is not None and group_column not in others:
        raise InvalidInputError(
            f"{file} has no column {group_column!r}. Name each row's level in `group_column`."
        )
    inputs: dict[str, Any] = {"means" if variances else "values": _by_model(table)}
    if variances is not None:
        inputs["variances"] = _by_model(_read(variances, stored))
    groups = None if group_column is None else others[group_column]
    result = session.client.predict(
        fit, **inputs, scale=scale, interval=interval, groups=groups, confirm=confirm
    )
    if session.out.as_json:
        session.out.show(result)
        return
    low, high = zip(*result.interval, strict=True) if result.interval else (None, None)
    stacked = {"stack": result.values or result.mean, "variance": result.variance}
    columns: list[tuple[str, Iterable[Any]]] = [
        *(
            (as_spreadsheet_text(name), map(as_spreadsheet_text, cells))
            for name, cells in others.items()
        ),
        *((name, cells) for name, cells in {**stacked, "low": low, "high": high}.items() if cells),
    ]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(name for name, _ in columns)
    writer.writerows(zip(*(cells for _, cells in columns), strict=True))


def _read(path: Path, fit: "Fit") -> "Table":
    """A model without weight is not read, so it may be absent or empty."""
    from stackledger.readers import Source, read_named_columns
    from stackledger.stacking.combiners import combiner_of

    needed = {*(combiner_of(fit).needed_models or fit.models)}
    try:
        with path.open("rb") as file:
            return read_named_columns(Source(path.name, file), needed, {*fit.models} - needed)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from None


def _by_model(table: "Table") -> dict[str, Any]:
    return dict(zip(table.models, table.values.T, strict=True))
