"""Commands that find, show and export what is stored."""

from typing import Annotated, Any, Literal

import typer

from stackledger.cli import options
from stackledger.cli.options import option
from stackledger.cli.session import Session, client_command
from stackledger.errors import InvalidInputError

app = typer.Typer()

_TIME = {"time": "created_at"}
_COLUMNS = {
    "matrices": {"role": "role", "state": "state", "rows": "n_rows", "name": "name"},
    "fits": {"method": "method", "objective": "objective", "name": "name"},
    "evaluations": {
        **{"fit": "fit_id", "score": "score", "look": "look", "since": "looks_since"},
        "status": "status",
    },
    "challenges": {"fit": "fit_id", "against": "against_fit_id", "won": "won"},
    "analyses": {"kind": "kind", "status": "status", "progress": "progress"},
}


@client_command(app, "list")
def list_records(
    session: Session,
    records: Annotated[
        Literal["matrices", "fits", "evaluations", "challenges", "analyses"], typer.Argument()
    ],
    text: Annotated[str | None, option("Beginnings of words, anywhere in a record.")] = None,
    tag: Annotated[list[str] | None, option("Repeatable.")] = None,
    model: Annotated[list[str] | None, option("Repeatable.")] = None,
    unit: options.Unit | None = None,
    actor: str | None = None,
    since: Annotated[str | None, option("An ISO date or time; UTC unless stated.")] = None,
    until: Annotated[str | None, option("Before this.")] = None,
    role: Annotated[options.Role | None, option("For matrices.")] = None,
    matrix: Annotated[str | None, option("For fits and evaluations.")] = None,
    method: Annotated[str | None, option("For fits and evaluations.")] = None,
    fit: Annotated[str | None, option("For evaluations and analyses.")] = None,
    limit: options.Limit = options.DEFAULT_LIMIT,
    as_csv: Annotated[bool, option("Print every match as CSV.", "--csv")] = False,
) -> None:
    """List records of one kind, newest first."""
    # The filters are named as the API's are.
    filters: dict[str, Any] = {name: value for name, value in locals().items() if value}
    for other in ("session", "records", "limit", "as_csv"):
        filters.pop(other, None)
    if records == "analyses":
        if list(filters) != ["fit"] or as_csv:
            raise typer.BadParameter("Analyses are listed by --fit alone.")
    elif as_csv:
        session.out.show_csv(session.client.export_csv(records, **filters))
        return
    items = getattr(session.client, records)(**filters)
    session.out.show_list(items, limit, {"id": "id", **_TIME, **_COLUMNS[records]})


@client_command(app)
def show(session: Session, id: str) -> None:
    """Show a matrix, a fit, an evaluation, a challenge or an analysis."""
    client = session.client
    readers: dict[str, Any] = {
        "mat": client.get_matrix,
        "fit": client.get_fit,
        "eval": client.get_evaluation,
        "chal": client.get_challenge,
        "ana": client.get_analysis,
    }
    if (read := readers.get(id.partition("_")[0])) is None:
        raise InvalidInputError(f"An id starts with one of: {'_, '.join(readers)}_.")
    session.out.show(read(id))


@client_command(app)
def export(session: Session, fit: options.FitId) -> None:
    """Print a fit with its provenance, evaluations and ledger entries, as JSON."""
    session.out.show_json(session.client.export_fit(fit))
