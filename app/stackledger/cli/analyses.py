"""Commands for the background analyses of a fit."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stackledger.cli import options
from stackledger.cli.generated import stated_options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command

if TYPE_CHECKING:
    from stackledger.client.results import Analysis

app = typer.Typer()

AnalysisId = Annotated[str, typer.Argument(help="The id of an analysis.")]
Timeout = Annotated[float | None, option("Seconds to wait. The analysis runs on after them.")]


@client_command(app)
def analyse(
    session: Session,
    fit: options.FitId,
    kind: Annotated[str, typer.Argument(help="Which analysis.")],
    wait: Annotated[bool, option("Wait for the result.")] = True,
    timeout: Timeout = None,
    **generated: Any,
) -> None:
    """Analyse a fit on its stacking set, by a bootstrap for one."""
    analysis = session.client.analyse(fit, kind, wait=False, **stated_options(generated))
    session.out.show(_finished(session, analysis.id, timeout) if wait else analysis)


@client_command(app)
def wait(session: Session, analysis: AnalysisId, timeout: Timeout = None) -> None:
    """Wait for an analysis, and show its result."""
    session.out.show(_finished(session, analysis, timeout))


@client_command(app)
def cancel(session: Session, analysis: AnalysisId) -> None:
    """Stop an analysis."""
    session.out.show(session.client.cancel(analysis))


def _finished(session: Session, analysis: str, timeout: float | None) -> "Analysis":
    try:
        return session.client.wait(analysis, timeout=timeout)
    except KeyboardInterrupt:
        print(f"{analysis} runs on: `wait` for it, or `cancel` it.", file=sys.stderr)
        raise
