"""Commands that make and check a fit."""

from typing import Annotated

import typer

from stackledger.cli import options
from stackledger.cli.exit_codes import ExitCode
from stackledger.cli.options import FitId, option
from stackledger.cli.session import Session, client_command

app = typer.Typer()

_SCORES, _PREDICTIONS, _DECLARED = "On scores", "On predictions", "Declared weights"
_BY_MODEL = "MODEL=NUMBER"


@client_command(app, panel=options.MAIN_PANEL)
def fit(
    session: Session,
    matrix: Annotated[
        str | None, typer.Argument(help="The id of a matrix; fixed and bma can do without.")
    ] = None,
    method: Annotated[
        str | None,
        option("stacking (default), equal, best, fixed, pseudo_bma, pseudo_bma_plus or bma."),
    ] = None,
    models: Annotated[list[str] | None, option("Only this model; repeatable.", "--model")] = None,
    seed: Annotated[int | None, option("Default: 0.")] = None,
    spend: Annotated[
        list[str] | None, option("A test set to use up for good; repeatable. Needs --reason.")
    ] = None,
    reason: options.Reason = None,
    prior: Annotated[float | None, option("Dirichlet alpha, at least 1.", panel=_SCORES)] = None,
    by: Annotated[str | None, option("Weights by level of an attribute.", panel=_SCORES)] = None,
    shrinkage: Annotated[float | None, option("Default: cross-validated.", panel=_SCORES)] = None,
    replicates: Annotated[int | None, option("For pseudo_bma_plus.", panel=_SCORES)] = None,
    loss: Annotated[
        str | None, option("squared, absolute, pinball, poisson or gamma.", panel=_PREDICTIONS)
    ] = None,
    constraint: Annotated[
        str | None, option("simplex, nonnegative, sum_to or none.", panel=_PREDICTIONS)
    ] = None,
    total: Annotated[float | None, option("For sum_to.", panel=_PREDICTIONS)] = None,
    intercept: Annotated[
        bool | None, option("Add a constant.", "--intercept", panel=_PREDICTIONS)
    ] = None,
    ridge: Annotated[float | None, option("A penalty on weights.", panel=_PREDICTIONS)] = None,
    quantile: Annotated[float | None, option("For pinball.", panel=_PREDICTIONS)] = None,
    weights: Annotated[
        list[str] | None, option("For fixed.", "--weight", panel=_DECLARED, metavar=_BY_MODEL)
    ] = None,
    log_marginal_likelihoods: Annotated[
        list[str] | None, option("For bma.", "--log-marginal", panel=_DECLARED, metavar=_BY_MODEL)
    ] = None,
    model_priors: Annotated[
        list[str] | None, option("For bma.", "--model-prior", panel=_DECLARED, metavar=_BY_MODEL)
    ] = None,
    unit: Annotated[options.Unit | None, option("Without a matrix.", panel=_DECLARED)] = None,
    scale: Annotated[options.Scale | None, option("Without a matrix.", panel=_DECLARED)] = None,
    outcome: Annotated[str | None, option("Without a matrix.", panel=_DECLARED)] = None,
    history: Annotated[str | None, option("Without a matrix.", panel=_DECLARED)] = None,
    name: options.Name = None,
    tags: options.Tags = None,
    provenance: options.Provenance = None,
) -> None:
    """Derive weights from a matrix. Its units can then never be test units."""
    fields = options.as_fields(locals())
    for field in ("weights", "log_marginal_likelihoods", "model_priors"):
        fields[field] = options.numbers_by_model(fields[field])
    session.out.show(session.client.fit(**fields))


@client_command(app, panel=options.MAIN_PANEL)
def compare(session: Session, first: FitId, second: FitId) -> None:
    """Show two fits side by side."""
    session.out.show(session.client.compare_fits(first, second))


@client_command(app, panel=options.MAIN_PANEL)
def reproduce(session: Session, fit: FitId) -> None:
    """Refit from the stored matrix. Exits with 4 if the weights differ."""
    result = session.client.verify_fit(fit)
    session.out.show(result)
    if not result.reproduced:
        raise typer.Exit(ExitCode.NOT_VERIFIED)
