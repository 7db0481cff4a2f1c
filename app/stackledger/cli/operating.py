"""Commands that work on the service's own storage, on the machine that runs it.

Server code is imported inside each command, so that `--help` and the client commands start fast.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from stackledger.cli.exit_codes import ExitCode
from stackledger.errors import InvalidInputError

if TYPE_CHECKING:
    from stackledger.settings import Settings
    from stackledger.storage import Store


app = typer.Typer()
token_app = typer.Typer(help="Create, list and revoke bearer tokens.", no_args_is_help=True)
app.add_typer(token_app, name="token")

DataDir = Annotated[
    Path | None,
    typer.Option(help="Holds the SQLite database and blobs.", show_default="stackledger-data"),
]


@contextmanager
def _as_plain_error() -> Iterator[None]:
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as error:
        raise InvalidInputError.of_fields(error.errors()) from None


def _settings(data_dir: Path | None) -> "Settings":
    from stackledger.settings import Settings

    with _as_plain_error():
        return Settings() if data_dir is None else Settings(data_dir=data_dir)


def _open(data_dir: Path | None, *, must_exist: bool = True) -> "closing[Store]":
    from stackledger.storage import Store

    settings = _settings(data_dir)
    if must_exist and settings.database_url is None and not settings.data_dir.is_dir():
        raise InvalidInputError(
            f"There is no service data in {settings.data_dir}. Give --data-dir."
        )
    return closing(Store.open(settings))


@app.command()
def serve(
    host: Annotated[str, typer.Option(envvar="STACKLEDGER_HOST")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, envvar="STACKLEDGER_PORT")] = 8000,
    data_dir: DataDir = None,
) -> None:
    """Start the API, the dashboard and the background analyses."""
    from stackledger.server import processes

    processes.serve(_settings(data_dir), host, port)


@app.command()
def worker(data_dir: DataDir = None) -> None:
    """Run background analyses in a process of their own."""
    from stackledger.server import processes

    processes.work(_settings(data_dir))


@app.command()
def backup(folder: Path, data_dir: DataDir = None) -> None:
    """Write a consistent backup into a new folder, even while the service runs."""
    from stackledger.domain.audit.backup import back_up

    with _open(data_dir) as store:
        manifest = back_up(store, folder)
    print(f"Backed up {manifest.rows['ledger']} ledger entries and {len(manifest.blobs)} blobs.")


@app.command()
def restore(folder: Path, data_dir: DataDir = None) -> None:
    """Load a backup into an empty SQLite or PostgreSQL database, and verify every chain."""
    from stackledger.domain.audit import backup as backups
    from stackledger.domain.audit.verification import verify_all
    from stackledger.domain.guard.rechecking import recheck_projects
    from stackledger.storage import Store

    with closing(Store(_settings(data_dir))) as store:
        backups.restore(store, folder)
        recheck_projects(store)
        verifications = verify_all(store)
    for result in verifications:
        verdict = "the chain verifies" if result.valid else f"FAULT: {result.faults[0].message}"
        print(f"{result.project}: {result.n_entries} entries restored; {verdict}")
    if not all(result.valid for result in verifications):
        raise typer.Exit(ExitCode.NOT_VERIFIED)


@token_app.command("create")
def create_token(
    name: Annotated[str, typer.Argument(help="The actor in the ledger.")],
    role: Annotated[Literal["reader", "modeller", "admin"], typer.Option()],
    project: Annotated[str | None, typer.Option(help="Default: the whole service.")] = None,
    expires_in_days: float | None = None,
    data_dir: DataDir = None,
) -> None:
    """Print a new token. From the first token on, every request needs one."""
    from stackledger.domain.access.caller import LOCAL_ADMIN
    from stackledger.domain.access.tokens import issue_token
    from stackledger.schemas.access import TokenRequest

    with _as_plain_error():
        request = TokenRequest(
            name=name, role=role, project=project, expires_in_days=expires_in_days
        )
    with _open(data_dir, must_exist=False) as store:
        issued = issue_token(store, LOCAL_ADMIN, request)
        # Said on standard error: a token made in the wrong folder would protect nothing.
        typer.echo(f"Created {issued.id} in {store.database.url}", err=True)
    print(issued.token)


@token_app.command("list")
def list_tokens(data_dir: DataDir = None) -> None:
    """List tokens, without their secrets."""
    from stackledger.domain.access import tokens
    from stackledger.domain.access.caller import LOCAL_ADMIN
    from stackledger.schemas.queries import ProjectQuery

    query = ProjectQuery()
    with _open(data_dir) as store:
        while True:
            page = tokens.list_tokens(store, LOCAL_ADMIN, query)
            for token in page.items:
                expiry = f"expires {token.expires_at:%Y-%m-%d}" if token.expires_at else "no expiry"
                status = "revoked" if token.revoked_at else expiry
                print(
                    token.id, repr(token.name), token.role, token.project or "*", status, sep="\t"
                )
            if page.next_cursor is None:
                return
            query.cursor = page.next_cursor


@token_app.command("revoke")
def revoke_token(token_id: str, data_dir: DataDir = None) -> None:
    """Revoke a token by its id, at once and on every replica."""
    from stackledger.domain.access import tokens
    from stackledger.domain.access.caller import LOCAL_ADMIN

    with _open(data_dir) as store:
        print(f"Revoked {tokens.revoke_token(store, LOCAL_ADMIN, token_id).name!r}.")
