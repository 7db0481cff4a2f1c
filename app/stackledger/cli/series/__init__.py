"""`stackledger series`. What reads files is imported on use, so that `--help` starts fast."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from stackledger.cli.options import DEFAULT_LIMIT, Limit, option
from stackledger.cli.session import Session, client_command

app = typer.Typer(help="Combine forecasts that roll forward in time.", no_args_is_help=True)

Method = Annotated[str | None, option("adaptive (default), mlpol, boa, stacking, mean or median.")]
TargetColumn = Annotated[str, option("The time that each row is for.")]
SubjectColumn = Annotated[str | None, option("Each row's place or item. Default: subject, if any.")]


@client_command(app)
def create(
    session: Session,
    name: str,
    scale: Annotated[str, option("prediction, quantiles or probabilities.")] = "prediction",
    levels: Annotated[list[float] | None, option("Repeatable.", "--level")] = None,
    classes: Annotated[list[str] | None, option("Repeatable.", "--class")] = None,
    method: Method = None,
    half_life: Annotated[float | None, option("For --method stacking, in rounds.")] = None,
    loss: Annotated[str | None, option("Default: squared, wis or log, by the scale.")] = None,
    quantile: Annotated[float | None, option("For --loss pinball.")] = None,
    delta: Annotated[float | None, option("For --loss huber.")] = None,
    cohort: Annotated[str | None, option("The study that the ids belong to.")] = None,
    description: str | None = None,
) -> None:
    """Create a series. Its settings never change."""
    fields: dict[str, Any] = {name: v for name, v in locals().items() if name != "session"}
    session.out.show(session.client.create_series(**fields))


@client_command(app, "round")
def add_round(
    session: Session,
    name: str,
    file: Annotated[Path, typer.Argument(help="A column for each MODEL, or MODEL:LEVEL or CLASS.")],
    origin: Annotated[str, option("When the forecasts were made.")],
    target_column: TargetColumn = "target",
    subject_column: SubjectColumn = None,
) -> None:
    """Combine one origin's forecasts, and print the result as CSV. Empty cells are missing."""
    from stackledger.cli.messages import complain
    from stackledger.cli.series.tables import combined_table, read_table, split_ids, wide_cells

    series = session.client.get_series(name)
    ids, cells = split_ids(read_table(file), file, target_column, subject_column)
    parts = series.classes or list(map(str, series.levels or ()))
    models, values = wide_cells(cells, file, parts)
    columns: dict[str, Any] = {role: column.to_list() for role, column in ids.items()}
    issued = session.client.add_round(series, origin, values, models=models, **columns)
    for warning in issued.warnings:
        complain("warning", warning.message)
    if session.out.as_json:
        session.out.show_json(issued)
    elif session.out.quiet:
        print(issued.fit_id)
    else:
        print(f"Round {issued.origin} is {issued.status}: {issued.fit_id}", file=sys.stderr)
        session.out.show_csv(combined_table(ids.values(), issued.values, parts))


@client_command(app)
def outcomes(
    session: Session,
    name: str,
    file: Path,
    as_of: Annotated[str, option("When they became known. A later time revises them.")],
    y_column: Annotated[str, option("Rows where it is empty are left out.")] = "y",
    target_column: TargetColumn = "target",
    subject_column: SubjectColumn = None,
) -> None:
    """Load outcomes."""
    from stackledger.cli.series.tables import column_of, numbers, read_table, split_ids

    series, table = session.client.get_series(name), read_table(file)
    y = column_of(table, file, y_column)
    y = y if series.classes else numbers(y, file)
    ids, _ = split_ids(table.filter(y.is_not_null()), file, target_column, subject_column)
    columns = {role: column.to_list() for role, column in ids.items()}
    session.out.show(
        session.client.add_outcomes(series, as_of, y.drop_nulls().to_list(), **columns)
    )


@client_command(app)
def hub(
    session: Session,
    name: str,
    folder: Annotated[Path, typer.Argument(help="It holds model-output and target-data.")],
    output: Annotated[Path, option("Where the ensemble's folder goes.")] = Path("model-output"),
    model_id: Annotated[str | None, option("The ensemble's. Default: stackledger-NAME.")] = None,
    target: Annotated[str | None, option("Which, if several have quantiles.")] = None,
    horizon: Annotated[list[int] | None, option("Repeatable. Default: all from 0 up.")] = None,
    exclude: Annotated[list[str] | None, option("A model, or a pattern. Repeatable.")] = None,
    outcomes: Annotated[Path | None, option("Which file, if target-data has several.")] = None,
    method: Method = None,
) -> None:
    """Load what is new in a forecast hub's folder, and write the ensemble in the hub's format."""
    import re

    from stackledger.cli.series.hub_folder import Hub
    from stackledger.cli.series.hub_update import update_from_hub

    model_id = model_id or f"stackledger-{re.sub('[^A-Za-z0-9]', '_', name)}"
    source = Hub(folder, [model_id, *(exclude or ())], target, horizon, outcomes)
    update_from_hub(session.client, name, source, output / model_id, method)
    session.out.show(session.client.get_series(name))


@client_command(app)
def show(session: Session, name: str) -> None:
    """Show the scores so far, and by round."""
    session.out.show(session.client.get_series(name))


@client_command(app, "list")
def list_series(session: Session, limit: Limit = DEFAULT_LIMIT) -> None:
    """List the project's series, newest first."""
    columns = {field: field for field in ("name", "scale", "method", "loss")}
    session.out.show_list(session.client.list_series(), limit, columns | {"time": "created_at"})
