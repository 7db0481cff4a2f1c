"""Commands that read back or mend a stored matrix."""

from typing import Annotated

import typer

from stackledger.cli import options
from stackledger.cli.options import MatrixId, Reason, option
from stackledger.cli.session import Session, client_command

app = typer.Typer()

RequiredReason = Annotated[str, option("Why, for the ledger.")]


@client_command(app)
def download(session: Session, matrix: MatrixId) -> None:
    """Print the values as JSON. This counts as a look at their units."""
    session.out.show_json(session.client.download(matrix), indent=None)


@client_command(app)
def units(
    session: Session,
    matrix: MatrixId,
    shared_with: Annotated[str | None, option("Only those that this matrix holds too.")] = None,
    state: options.UnitState | None = None,
    limit: options.Limit = options.DEFAULT_LIMIT,
) -> None:
    """List a matrix's units, with the state of each."""
    found = session.client.units(matrix, shared_with=shared_with, state=state)
    session.out.show_list(found, limit, {"row": "row", "id": "id", "state": "state"})


@client_command(app)
def distinct(
    session: Session,
    matrix: MatrixId,
    others: Annotated[list[str], option("A matrix of other units; repeatable.", "--from")],
    reason: RequiredReason,
) -> None:
    """State that matrices hold other units, although their numbers are the same."""
    session.out.show(session.client.declare_distinct(matrix, others, reason))


@client_command(app)
def withdraw(session: Session, matrix: MatrixId, reason: RequiredReason) -> None:
    """Withdraw your own upload, if it was never used. It then blocks nothing."""
    session.out.show(session.client.withdraw(matrix, reason))


@client_command(app)
def erase(session: Session, matrix: MatrixId, reason: Reason = None) -> None:
    """Free the values and keep the history. For admins."""
    session.out.show(session.client.erase(matrix, reason))


@client_command(app, "correct-cohort")
def correct_cohort(
    session: Session,
    matrix: MatrixId,
    cohort: Annotated[str, typer.Argument(help="The right cohort; empty for none.")],
    reason: RequiredReason,
) -> None:
    """Say which study a matrix's ids belong to. For admins."""
    session.out.show(session.client.correct_cohort(matrix, cohort or None, reason))
