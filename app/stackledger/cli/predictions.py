"""`stackledger predict`: a file of the models' output in, the stack's output out."""

import csv
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stackledger.cli import options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command
from stackledger.errors import InvalidInputError
from stackledger.schemas.columns import PART_MARK
from stackledger.schemas.misspelling import find_misspelling
from stackledger.schemas.spreadsheets import as_spreadsheet_text

if TYPE_CHECKING:
    from stackledger.readers import Table
    from stackledger.schemas.fits import Fit, Prediction

app = typer.Typer()


@client_command(app)
def predict(
    session: Session,
    fit: options.FitId,
    file: Annotated[Path, typer.Argument(help="A table with a column for each model.")],
    scale: Annotated[str | None, option("Of the file, if not the fit's.")] = None,
    variances: Annotated[Path | None, option("A like file; FILE then holds means.")] = None,
    interval: Annotated[float | None, option("Of a distribution: a level, such as 0.9.")] = None,
    between: Annotated[
        tuple[float, float] | None,
        option("Of a distribution: a probability.", "--range", metavar="LOW HIGH"),
    ] = None,
    log_densities: Annotated[
        list[str] | None,
        option(
            "Of one subject's measurements, to update the weights.",
            "--log-density",
            metavar="MODEL=NUMBER",
        ),
    ] = None,
    missing: options.Missing = None,
    group_column: Annotated[
        str | None, option("Each row's level, if not named as the fit's --by.")
    ] = None,
    explain: Annotated[bool, option("Add each model's contribution.", "--explain")] = False,
    confirm: options.Confirm = None,
) -> None:
    """Apply a fit's weights to new rows. Prints CSV, with the file's other columns."""
    from stackledger.stacking.combiners import combiner_of

    stored = session.client.get_fit(fit)
    scale, missing = scale or stored.scale, missing or stored.missing
    table = _read(file, stored, "prediction" if variances else scale, missing)
    others = {name: cells.to_list() for name, cells in table.attributes.items()}
    sent = [name.partition(PART_MARK)[0] for name in (*table.models, *others)]
    if missing and (found := find_misspelling(stored.models, [*sent, *table.models])):
        raise InvalidInputError(f"{file} has {found[1]!r} for the model {found[0]!r}. Rename it.")
    if "observations" in table.ids:
        others = {"": table.ids["observations"].to_list()} | others
    needed = {name: name for name in combiner_of(stored).needed_attributes}
    if group_column is not None:
        if not stored.group_weights:
            raise InvalidInputError("This fit has no weights per group. Leave `group_column` out.")
        needed = dict.fromkeys(needed, group_column)
    if absent := [column for column in needed.values() if column not in others]:
        raise InvalidInputError(
            f"{file} has no column {absent[0]!r}, on which the weights depend."
            + " Name each row's level in `group_column`." * bool(stored.group_weights)
        )
    attributes = {name: others[column] for name, column in needed.items()}
    inputs: dict[str, Any] = {"means" if variances else "values": _by_model(table)}
    if variances is not None:
        inputs["variances"] = _by_model(_read(variances, stored, "prediction", missing))
    inputs["attributes"] = attributes or None
    inputs |= {"interval": interval, "range": between, "explain": explain or None}
    inputs |= {"log_densities": options.numbers_by_model(log_densities), "missing": missing}
    # Whoever asks for a summary of draws does not want them all as well.
    inputs["count"] = 0 if scale == "draws" and (interval or between) else None
    result = session.client.predict(
        stored, **inputs, scale=None if variances else scale, confirm=confirm
    )
    if session.out.as_json:
        session.out.show(result)
        return
    labels = ((name, map(as_spreadsheet_text, cells)) for name, cells in others.items())
    columns: list[tuple[str, Iterable[Any]]] = [*labels, *_numbers(result)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(as_spreadsheet_text(name) for name, _ in columns)
    writer.writerows(zip(*(cells for _, cells in columns), strict=True))


def _numbers(result: "Prediction") -> Iterator[tuple[str, Iterable[Any]]]:
    low, high = zip(*result.interval, strict=True) if result.interval else (None, None)
    named: dict[str, Any] = {"stack": result.values or result.mean, "variance": result.variance}
    named |= {"low": low, "high": high, "probability": result.probability}
    if found := result.contributions:
        by_model = zip(found.overall, zip(*found.values, strict=True), strict=True)
        named |= {"base": found.base, **{f"from {model}": cells for model, cells in by_model}}
    for name, cells in named.items():
        if cells and isinstance(cells[0], list):
            implied = ("mean", "sd") if result.scale == "normal" else range(1, len(cells[0]) + 1)
            names = (
                f"{name}{PART_MARK}{part}" for part in result.classes or result.levels or implied
            )
            yield from zip(names, zip(*cells, strict=True), strict=True)
        elif cells:
            yield name, cells


def _read(path: Path, fit: "Fit", scale: str, missing: str | None) -> "Table":
    """A model without weight is not read, so it may be absent or empty; unless it may have to
    stand in for a missing one."""
    from stackledger.readers import ReadOptions, Source, read_named_columns
    from stackledger.stacking import CELL_TYPES
    from stackledger.stacking.combiners import combiner_of

    if scale not in CELL_TYPES:
        raise InvalidInputError(f"`scale` must be one of {', '.join(CELL_TYPES)}.")
    needed = {*(fit.models if missing else combiner_of(fit).needed_models or fit.models)}
    stated = ReadOptions("observation", scale, classes=tuple(fit.classes or ()), missing=missing)
    try:
        with path.open("rb") as file:
            return read_named_columns(
                Source(path.name, file), needed, {*fit.models} - needed, stated
            )
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from None


def _by_model(table: "Table") -> dict[str, Any]:
    return dict(zip(table.models, table.values.T, strict=True))
