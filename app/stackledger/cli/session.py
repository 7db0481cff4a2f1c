"""What every client command shares: the options that reach a service, and the way to answer.

The client is imported when a command runs, so that `--help` starts fast.
"""

import inspect
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stackledger.cli.exit_codes import exit_code_of
from stackledger.cli.generated import GeneratedCommand
from stackledger.errors import StackledgerError

if TYPE_CHECKING:
    from stackledger.cli.output import Output
    from stackledger.client import Client

Command = Callable[..., None]


@dataclass(frozen=True)
class Session:
    client: "Client"
    out: "Output"


def client_command(app: typer.Typer, name: str | None = None) -> Callable[[Command], Command]:
    """Registers a function whose first parameter is a Session, with the shared options."""

    def register(command: Command) -> Command:
        def run(
            context: typer.Context,
            *,
            url: Annotated[
                str | None,
                typer.Option(help="Default: STACKLEDGER_URL."),
            ] = None,
            project: Annotated[
                str | None,
                typer.Option(help="Default: STACKLEDGER_PROJECT."),
            ] = None,
            as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
            quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only ids.")] = False,
            **arguments: Any,
        ) -> None:
            from stackledger.cli.messages import complain
            from stackledger.cli.output import Output
            from stackledger.client import Client

            if as_json and quiet:
                raise typer.BadParameter("Give --json or --quiet, not both.")
            flags = {p.name or "": p.opts[0] for p in context.command.params if p.opts[0][0] == "-"}
            try:
                with Client(url, project=project) as client, warnings.catch_warnings():
                    warnings.showwarning = lambda text, *_: complain("warning", str(text), flags)
                    command(Session(client, Output(as_json, quiet)), **arguments)
            except StackledgerError as error:
                if as_json:
                    print(json.dumps(_problem(error), indent=2))
                complain(error.code, error.detail, flags)
                raise typer.Exit(exit_code_of(error)) from None

        _, *declared = inspect.signature(command).parameters.values()
        own = [each for each in declared if each.kind is not each.VAR_KEYWORD]
        context, *shared, _ = inspect.signature(run).parameters.values()
        vars(run)["__signature__"] = inspect.Signature([context, *own, *shared])
        run.__annotations__ |= command.__annotations__
        app.command(
            name or command.__name__,
            cls=GeneratedCommand,
            help=command.__doc__,
        )(run)
        return command

    return register


def _problem(error: StackledgerError) -> dict[str, Any]:
    named = {"title": error.title, "status": error.status, "code": error.code}
    return {**error.facts, **named, "detail": error.detail}
