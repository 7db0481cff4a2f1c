"""Commands for the background analyses of a fit."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from stackledger.cli import options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command

if TYPE_CHECKING:
    from stackledger.client.results import Analysis

app = typer.Typer()

AnalysisId = Annotated[str, typer.Argument(help="The id of an analysis.")]
Timeout = Annotated[float | None, option("Seconds to wait. The analysis runs on after them.")]


@client_command(app, panel=options.MAIN_PANEL)
def analyse(
    session: Session,
    fit: options.FitId,
    kind: Annotated[options.AnalysisKind, typer.Argument(metavar="kind")],
    replicates: Annotated[int | None, option("For bootstrap.")] = None,
    folds: Annotated[int | None, option("For cross_validation and total_profile.")] = None,
    totals: Annotated[
        list[float] | None, option("For total_profile; repeatable.", "--total")
    ] = None,
    level: Annotated[float | None, option("Of intervals, such as 0.9.")] = None,
    seed: Annotated[int | None, option("Default: the fit's.")] = None,
    wait: Annotated[bool, option("Wait for the result.")] = True,
    timeout: Timeout = None,
) -> None:
    """Run bootstrap, influence, drop_model, cross_validation or total_profile."""
    analysis = session.client.analyse(
        fit,
        kind,
        wait=False,
        replicates=replicates,
        folds=folds,
        totals=totals,
        level=level,
        seed=seed,
    )
    session.out.show(_finished(session, analysis.id, timeout) if wait else analysis)


@client_command(app, panel=options.MAIN_PANEL)
def wait(session: Session, analysis: AnalysisId, timeout: Timeout = None) -> None:
    """Wait for an analysis, and show its result."""
    session.out.show(_finished(session, analysis, timeout))


@client_command(app, panel=options.MAIN_PANEL)
def cancel(session: Session, analysis: AnalysisId) -> None:
    """Stop an analysis."""
    session.out.show(session.client.cancel(analysis))


def _finished(session: Session, analysis: str, timeout: float | None) -> "Analysis":
    try:
        return session.client.wait(analysis, timeout=timeout)
    except KeyboardInterrupt:
        print(f"{analysis} runs on: `wait` for it, or `cancel` it.", file=sys.stderr)
        raise
