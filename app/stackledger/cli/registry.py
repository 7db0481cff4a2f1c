"""`stackledger registry`."""

from typing import Annotated

import typer

from stackledger.cli.options import DEFAULT_LIMIT, FitId, Limit, Reason, option
from stackledger.cli.session import Session, client_command

app = typer.Typer(help="Name, version and promote weights.", no_args_is_help=True)


@client_command(app)
def add(session: Session, name: str, fit: FitId, description: str | None = None) -> None:
    """Register a fit as the next version of a name."""
    session.out.show(session.client.register(name, fit, description=description))


@client_command(app)
def alias(
    session: Session,
    name: str,
    alias: str,
    version: int,
    expected_version: Annotated[
        int | None, option("Refuse unless the alias is here now; 0 if it must not exist.")
    ] = None,
    reason: Reason = None,
) -> None:
    """Point an alias, such as champion, at a version."""
    move = session.client.set_alias(
        name, alias, version, expected_version=expected_version, reason=reason
    )
    session.out.show(move)


@client_command(app)
def unalias(session: Session, name: str, alias: str, reason: Reason = None) -> None:
    """Remove an alias. Its history stays."""
    session.out.show(session.client.remove_alias(name, alias, reason=reason))


@client_command(app)
def get(
    session: Session,
    name: str,
    ref: Annotated[str, typer.Argument(help="A version, an alias or latest.")] = "latest",
    as_of: Annotated[str | None, option("An ISO time; UTC unless stated.")] = None,
) -> None:
    """Show a version's weights and standing."""
    session.out.show(session.client.lookup(name, ref, as_of=as_of))


@client_command(app, "list")
def list_entries(
    session: Session,
    archived: Annotated[bool, option("Include archived names.", "--archived")] = False,
    limit: Limit = DEFAULT_LIMIT,
) -> None:
    """List the project's names."""
    columns = {"name": "name", "latest": "latest_version", "aliases": "aliases"}
    entries = session.client.registry(include_archived=archived)
    session.out.show_list(
        entries, limit, columns | {"archived": "archived", "about": "description"}
    )


@client_command(app)
def versions(session: Session, name: str, limit: Limit = DEFAULT_LIMIT) -> None:
    """List the versions of a name."""
    columns = {"version": "version", "fit": "fit_id", "aliases": "aliases"}
    found = session.client.versions(name)
    session.out.show_list(found, limit, columns | {"standing": "standing.status"})


@client_command(app)
def history(
    session: Session, name: str, alias: str | None = None, limit: Limit = DEFAULT_LIMIT
) -> None:
    """List every move of a name's aliases."""
    columns = {"time": "created_at", "alias": "alias", "from": "previous_version", "to": "version"}
    moves = session.client.alias_history(name, alias)
    session.out.show_list(moves, limit, columns | {"actor": "actor", "reason": "reason"})


@client_command(app)
def edit(
    session: Session,
    name: str,
    description: str | None = None,
    archived: Annotated[
        bool | None, option("Archiving hides a name and deletes nothing.", "--archive/--restore")
    ] = None,
    reason: Reason = None,
) -> None:
    """Describe, archive or restore a name."""
    entry = session.client.change_entry(
        name, description=description, archived=archived, reason=reason
    )
    session.out.show(entry)
