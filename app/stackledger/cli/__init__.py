"""The `stackledger` command."""

import sys

import typer

from stackledger.cli import operating
from stackledger.errors import StackledgerError

app = typer.Typer(
    help="Model stacking as a team service.", no_args_is_help=True, pretty_exceptions_enable=False
)
app.add_typer(operating.app)


def main() -> None:
    try:
        app()
    except StackledgerError as error:
        print(f"{error.code}: {error.detail}", file=sys.stderr)
        sys.exit(1)
