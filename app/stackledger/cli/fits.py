"""Commands that make and check a fit."""

from typing import Annotated, Any

import typer

from stackledger.cli import options
from stackledger.cli.exit_codes import ExitCode
from stackledger.cli.generated import stated_options
from stackledger.cli.options import FitId, option
from stackledger.cli.session import Session, client_command

app = typer.Typer()


@client_command(app)
def fit(
    session: Session,
    matrix: Annotated[
        str | None, typer.Argument(help="The id of a matrix; fixed and bma can do without.")
    ] = None,
    models: Annotated[list[str] | None, option("Only this model; repeatable.", "--model")] = None,
    spend: Annotated[
        list[str] | None, option("A test set to use up for good; repeatable. Needs --reason.")
    ] = None,
    reason: options.Reason = None,
    confirm: options.Confirm = None,
    unit: Annotated[options.Unit | None, option("Without a matrix.")] = None,
    scale: Annotated[str | None, option("Without a matrix.")] = None,
    outcome: Annotated[str | None, option("Without a matrix.")] = None,
    history: Annotated[str | None, option("Without a matrix.")] = None,
    name: options.Name = None,
    tags: options.Tags = None,
    provenance: options.Provenance = None,
    **generated: Any,
) -> None:
    """Derive weights from a matrix. Its units can then never be test units."""
    fields = options.as_fields(locals())
    del fields["generated"]
    session.out.show(session.client.fit(**fields, **stated_options(generated)))


@client_command(app)
def compare(session: Session, first: FitId, second: FitId) -> None:
    """Show two fits side by side."""
    session.out.show(session.client.compare_fits(first, second))


@client_command(app)
def reproduce(session: Session, fit: FitId) -> None:
    """Refit from the stored matrix. Exits with 4 if the weights differ."""
    result = session.client.verify_fit(fit)
    session.out.show(result)
    if not result.reproduced:
        raise typer.Exit(ExitCode.NOT_VERIFIED)
