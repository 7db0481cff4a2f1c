"""`stackledger upload`, with every option for reading files."""

from pathlib import Path
from typing import Annotated

import typer

from stackledger.cli import options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command

app = typer.Typer()

_ABOUT, _GUARD, _COLUMNS, _READING = "What the values are", "The guard", "Columns", "Reading"


@client_command(app, panel=options.MAIN_PANEL)
def upload(
    session: Session,
    files: Annotated[
        list[Path], typer.Argument(help="CSV, xlsx, Parquet, Arrow, npy, NONMEM or Monolix.")
    ],
    role: Annotated[options.Role, option("A test set is sealed until it is evaluated.")],
    unit: Annotated[options.Unit, option("What one prediction is for.")],
    scale: Annotated[options.Scale, option("What the cells hold.")],
    dry_run: Annotated[bool, option("Show how it is read; store nothing.", "--dry-run")] = False,
    cohort: Annotated[str | None, option("The study that the ids belong to.", panel=_ABOUT)] = None,
    scheme: Annotated[
        str | None, option("holdout, kfold, loo, loso or psis_loo.", panel=_ABOUT)
    ] = None,
    aggregate: Annotated[str | None, option("sum: add rows by subject.", panel=_ABOUT)] = None,
    outcome: Annotated[str | None, option("What was scored, with units.", panel=_ABOUT)] = None,
    history: Annotated[str | None, option("What predictions were given.", panel=_ABOUT)] = None,
    trained_on: Annotated[
        Path | None, option("A file of the models' training ids, one a line.", panel=_GUARD)
    ] = None,
    challenges: Annotated[int | None, option("How many it may answer.", panel=_GUARD)] = None,
    wins: Annotated[int | None, option("After so many, it answers no more.", panel=_GUARD)] = None,
    supersedes: Annotated[
        str | None, option("The test set that it corrects. Needs --reason.", panel=_GUARD)
    ] = None,
    reason: Annotated[str | None, option("Why, for the ledger.", panel=_GUARD)] = None,
    subject_column: Annotated[str | None, option("Subject ids.", panel=_COLUMNS)] = None,
    observation_column: Annotated[
        list[str] | None, option("Observation ids; repeat it for each part.", panel=_COLUMNS)
    ] = None,
    cohort_column: Annotated[str | None, option("Each row's study.", panel=_COLUMNS)] = None,
    origin_column: Annotated[str | None, option("When it was forecast.", panel=_COLUMNS)] = None,
    target_column: Annotated[str | None, option("The outcome's time.", panel=_COLUMNS)] = None,
    y_column: Annotated[str | None, option("Outcomes.", panel=_COLUMNS)] = None,
    weight_column: Annotated[str | None, option("Row weights.", panel=_COLUMNS)] = None,
    models: Annotated[
        list[str] | None, option("A model; repeatable.", "--model", panel=_COLUMNS)
    ] = None,
    ignore: Annotated[list[str] | None, option("Left out; repeatable.", panel=_COLUMNS)] = None,
    attributes: Annotated[
        list[str] | None, option("Labels; repeatable.", "--attribute", panel=_COLUMNS)
    ] = None,
    offsets: Annotated[
        list[str] | None,
        option("Added to a log density.", "--offset", panel=_COLUMNS, metavar="MODEL=COLUMN"),
    ] = None,
    model_column: Annotated[str | None, option("Long form: the models.", panel=_COLUMNS)] = None,
    value_column: Annotated[str | None, option("Long form: the values.", panel=_COLUMNS)] = None,
    layout: Annotated[str | None, option("wide or long.", panel=_READING)] = None,
    combine: Annotated[str | None, option("Several files: join or append.", panel=_READING)] = None,
    model_names: Annotated[
        list[str] | None, option("One for each file, in order.", "--model-name", panel=_READING)
    ] = None,
    sheet: Annotated[str | None, option("The sheet of a workbook.", panel=_READING)] = None,
    table: Annotated[int | None, option("The table of a .phi file.", panel=_READING)] = None,
    decimal: Annotated[str | None, option("A point or a comma.", panel=_READING)] = None,
    delimiter: Annotated[str | None, option("A mark, tab or space.", panel=_READING)] = None,
    header_line: Annotated[int | None, option("0 if there is none.", panel=_READING)] = None,
    footer_rows: Annotated[int | None, option("Last rows to leave out.", panel=_READING)] = None,
    record_counts: Annotated[
        Path | None, option("A file of records per subject, for NONMEM.", panel=_READING)
    ] = None,
    name: options.Name = None,
    tags: options.Tags = None,
    provenance: options.Provenance = None,
) -> None:
    """Upload held-out scores or predictions from one or more files."""
    fields = options.as_fields(locals())
    del fields["files"], fields["wins"]
    if (challenges is None) != (wins is None):
        raise typer.BadParameter("--challenges and --wins go together.")
    if challenges is not None:
        fields["challenges"] = {"budget": challenges, "wins": wins}
    if record_counts is not None:
        fields["record_counts"] = record_counts.name
        if record_counts.name not in [file.name for file in files]:
            files = [*files, record_counts]
    session.out.show(session.client.upload(files, **fields))
