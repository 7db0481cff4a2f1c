"""The `stackledger` command."""

import sys

import typer

from stackledger.cli import (
    analyses,
    browsing,
    evaluations,
    exit_codes,
    fits,
    ledger,
    matrices,
    operating,
    predictions,
    projects,
    registry,
    series,
    upload,
)
from stackledger.errors import StackledgerError

app = typer.Typer(
    help="Model stacking as a team service.",
    epilog=exit_codes.LEGEND,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Boxed help takes as long to load as all the rest.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (upload, fits, evaluations, analyses, predictions, browsing, matrices):
    app.add_typer(module.app)
app.add_typer(series.app, name="series")
app.add_typer(registry.app, name="registry")
app.add_typer(ledger.app, name="ledger")
app.add_typer(projects.app, name="project")
app.add_typer(operating.app)


def main() -> None:
    # Keeps httpx from loading its own command line, which would add a fifth to a short command.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    try:
        app()
    except StackledgerError as error:
        from stackledger.cli.messages import complain

        complain(error.code, error.detail)
        sys.exit(exit_codes.exit_code_of(error))
