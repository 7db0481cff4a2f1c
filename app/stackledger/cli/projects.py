"""`stackledger project`."""

import typer

from stackledger.cli.options import DEFAULT_LIMIT, Limit
from stackledger.cli.session import Session, client_command

app = typer.Typer(help="Create and list projects.", no_args_is_help=True)


@client_command(app)
def create(session: Session, name: str, description: str | None = None) -> None:
    """Start a project, with a ledger of its own. For service-wide admins."""
    session.out.show(session.client.create_project(name, description))


@client_command(app, "list")
def list_projects(session: Session, limit: Limit = DEFAULT_LIMIT) -> None:
    """List the projects that you may see."""
    columns = {"name": "name", "created": "created_at", "about": "description"}
    session.out.show_list(session.client.projects(), limit, columns)
