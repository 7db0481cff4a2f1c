"""`stackledger ledger`."""

from typing import Annotated

import typer

from stackledger.cli.exit_codes import ExitCode
from stackledger.cli.options import DEFAULT_LIMIT, Limit, option
from stackledger.cli.session import Session, client_command

app = typer.Typer(help="Read and verify a project's ledger.", no_args_is_help=True)


@client_command(app, "list")
def list_entries(
    session: Session,
    action: str | None = None,
    concerns: Annotated[str | None, option("An id or a registry name.")] = None,
    limit: Limit = DEFAULT_LIMIT,
) -> None:
    """List entries, newest first, refusals included."""
    entries = session.client.ledger(action=action, concerns=concerns)
    columns = {"seq": "seq", "time": "created_at", "actor": "actor", "action": "action"}
    session.out.show_list(entries, limit, columns | {"concerns": "concerns"})


@client_command(app)
def verify(session: Session) -> None:
    """Recompute the chain and check the stored records. Exits with 4 on a fault."""
    result = session.client.verify_ledger()
    session.out.show(result)
    if not result.valid:
        raise typer.Exit(ExitCode.NOT_VERIFIED)
