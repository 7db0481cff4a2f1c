"""Commands that score fits on a test set."""

from typing import Annotated, Any

import typer

from stackledger.cli import options
from stackledger.cli.options import FitId, option
from stackledger.cli.session import Session, client_command

app = typer.Typer()

ExcludeTouched = Annotated[bool, option("Leave out units that a rule bars.", "--exclude-touched")]


@client_command(app)
def evaluate(
    session: Session,
    fit: FitId,
    test: Annotated[list[str], typer.Argument(help="The id of a test set, or of each batch.")],
    against_fits: Annotated[
        list[str] | None, option("Compare with this fit too; repeatable.", "--against")
    ] = None,
    exclude_touched: ExcludeTouched = False,
    exploratory: Annotated[
        str | None, option("Score what changed after a look. It will not count.", metavar="REASON")
    ] = None,
    confirm: options.Confirm = None,
    name: options.Name = None,
    tags: options.Tags = None,
    provenance: options.Provenance = None,
) -> None:
    """Score a fit on a test set. Later fits can only explore it."""
    fields: dict[str, Any] = options.as_fields(locals()) | {"against_fits": against_fits or []}
    session.out.show(session.client.evaluate(**fields))


@client_command(app)
def challenge(
    session: Session,
    fit: Annotated[str, typer.Argument(help="The id of the challenger's fit.")],
    against: Annotated[str, typer.Argument(help="The id of the fit to beat.")],
    test: Annotated[str, typer.Argument(help="The id of a test set with a budget.")],
    exclude_touched: ExcludeTouched = False,
    confirm: options.Confirm = None,
    name: options.Name = None,
    tags: options.Tags = None,
    provenance: options.Provenance = None,
) -> None:
    """Ask whether one fit beats another. The test set stays sealed."""
    session.out.show(session.client.challenge(**options.as_fields(locals())))
