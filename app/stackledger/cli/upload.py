"""`stackledger upload`, with every option for reading files."""

import json
from pathlib import Path
from typing import Annotated

import typer

from stackledger.cli import options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command

app = typer.Typer()


@client_command(app)
def upload(
    session: Session,
    files: Annotated[
        list[Path],
        typer.Argument(help="CSV, xlsx, Parquet, Arrow, npy, NONMEM, Monolix or CmdStan."),
    ],
    role: Annotated[options.Role, option("A test set is sealed until it is evaluated.")],
    unit: Annotated[options.Unit, option("What one prediction is for.")],
    scale: Annotated[str, option("What the cells hold.")],
    dry_run: Annotated[bool, option("Show how it is read; store nothing.", "--dry-run")] = False,
    reduce: Annotated[str | None, option("For log_likelihood_draws: psis or integrate.")] = None,
    missing: options.Missing = None,
    model_info: Annotated[Path | None, option("A JSON file: what is known of each model.")] = None,
    cohort: Annotated[str | None, option("The study that the ids belong to.")] = None,
    scheme: Annotated[str | None, option("holdout, kfold, loo, loso or psis_loo.")] = None,
    aggregate: Annotated[str | None, option("sum: add rows by subject.")] = None,
    outcome: Annotated[str | None, option("What was scored, with units.")] = None,
    history: Annotated[str | None, option("What predictions were given.")] = None,
    trained_on: Annotated[
        Path | None, option("A file of the models' training ids, one a line.")
    ] = None,
    challenges: Annotated[int | None, option("How many it may answer.")] = None,
    wins: Annotated[int | None, option("After so many, it answers no more.")] = None,
    supersedes: Annotated[
        str | None, option("The test set that it corrects. Needs --reason.")
    ] = None,
    reason: Annotated[str | None, option("Why, for the ledger.")] = None,
    subject_column: Annotated[str | None, option("Subject ids.")] = None,
    observation_column: Annotated[
        list[str] | None, option("Observation ids; repeat it for each part.")
    ] = None,
    cohort_column: Annotated[str | None, option("Each row's study.")] = None,
    origin_column: Annotated[str | None, option("When it was forecast.")] = None,
    target_column: Annotated[str | None, option("The outcome's time.")] = None,
    y_column: Annotated[str | None, option("Outcomes.")] = None,
    weight_column: Annotated[str | None, option("Row weights.")] = None,
    classes: Annotated[list[str] | None, option("Of probabilities; repeatable.", "--class")] = None,
    levels: Annotated[list[float] | None, option("Of quantiles; repeatable.", "--level")] = None,
    models: Annotated[list[str] | None, option("A model; repeatable.", "--model")] = None,
    ignore: Annotated[list[str] | None, option("Left out; repeatable.")] = None,
    attributes: Annotated[list[str] | None, option("Labels; repeatable.", "--attribute")] = None,
    offsets: Annotated[
        list[str] | None,
        option("Added to a log density.", "--offset", metavar="MODEL=COLUMN"),
    ] = None,
    model_column: Annotated[str | None, option("Long form: the models.")] = None,
    part_column: Annotated[str | None, option("Long form: the classes, levels or draws.")] = None,
    value_column: Annotated[str | None, option("Long form: the values.")] = None,
    layout: Annotated[str | None, option("wide or long.")] = None,
    combine: Annotated[str | None, option("Several files: join or append.")] = None,
    model_names: Annotated[
        list[str] | None, option("One for each file, in order.", "--model-name")
    ] = None,
    sheet: Annotated[str | None, option("The sheet of a workbook.")] = None,
    table: Annotated[
        list[int] | None, option("NONMEM's table; or repeat it for each file.")
    ] = None,
    decimal: Annotated[str | None, option("A point or a comma.")] = None,
    delimiter: Annotated[str | None, option("A mark, tab or space.")] = None,
    header_line: Annotated[int | None, option("0 if there is none.")] = None,
    footer_rows: Annotated[int | None, option("Last rows to leave out.")] = None,
    record_counts: Annotated[
        Path | None, option("A file of records per subject, for NONMEM.")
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
    if model_info is not None:
        try:
            fields["model_info"] = json.loads(model_info.read_bytes())
        except (OSError, ValueError) as error:
            raise typer.BadParameter(f"Cannot read {model_info} as JSON: {error}.") from None
    if record_counts is not None:
        fields["record_counts"] = record_counts.name
        if record_counts.name not in [file.name for file in files]:
            files = [*files, record_counts]
    session.out.show(session.client.upload(files, **fields))
