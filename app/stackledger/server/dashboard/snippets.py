"""Lines to copy. Names are quoted for the language, so that no name can become a command."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

import numpy as np
from starlette.requests import Request

from stackledger.domain.access.caller import LOCAL_ADMIN
from stackledger.schemas.fits import FitSummary
from stackledger.server.http.context import caller_of
from stackledger.stacking import CELL_TYPES
from stackledger.stacking.combiners import combiner_of


@dataclass(frozen=True)
class Snippets:
    shell: str
    python: str


def using_fit(request: Request, fit: FitSummary) -> Snippets:
    models = list(combiner_of(fit).needed_models) or fit.models
    cell: Any = CELL_TYPES[fit.scale].from_working(np.zeros(1)).item()
    if fit.classes:
        cell = [1.0] + [0.0] * (len(fit.classes) - 1)
    elif CELL_TYPES[fit.scale].has_parts:
        cell = fit.levels or [0.0, 1.0]
    values = [[cell] * len(models)]
    stated: dict[str, Any] = {"models": models}
    if fit.group_weights:
        stated["groups"] = [next(iter(fit.group_weights))]
    if fit.weight_curves:
        stated["attributes"] = {name: curve.at[:1] for name, curve in fit.weight_curves.items()}
    if fit.classes:
        stated["classes"] = fit.classes
    body = json.dumps(stated | {"values": values})
    kinds = ("group_weights", "weight_curves", "weights")
    shown = next((kind for kind in kinds if getattr(fit, kind)), None)
    keywords = ", ".join(f"{name}={name}" for name in stated)
    return Snippets(
        _curl(request, f"/fits/{fit.id}")
        + "\n\n"
        + _curl(
            request,
            f"/fits/{fit.id}/predictions",
            "-H 'Content-Type: application/json'",
            f"-d {shlex.quote(body)}",
        ),
        _python(
            request,
            None,
            f"fit = client.get_fit({fit.id!r})",
            *([f"weights = fit.{shown}"] if shown else []),
            *(f"{name} = {value!r}" for name, value in stated.items()),
            f"stacked = client.predict(fit.id, {values!r}, {keywords}).values",
        ),
    )


def looking_up(request: Request, project: str, name: str, ref: str) -> Snippets:
    return Snippets(
        _curl(request, f"/registry/{name}/{ref}?project={project}"),
        _python(
            request,
            project,
            f"version = client.lookup({name!r}, {ref!r})",
            "weights = version.group_weights or version.weight_curves or version.weights",
            "intercept = version.intercept",
        ),
    )


def first_upload(request: Request, project: str) -> str:
    return _curl(
        request,
        "/matrices/files",
        f"-F file=@stacking.csv -F {shlex.quote(f'project={project}')}",
        "-F role=stacking -F unit=subject -F scale=log_density",
    )


def _curl(request: Request, path: str, *arguments: str) -> str:
    lines = [f"curl {shlex.quote(f'{_service_url(request)}/v1{path}')}"]
    if caller_of(request) != LOCAL_ADMIN:
        lines.append('-H "Authorization: Bearer $STACKLEDGER_TOKEN"')
    return " \\\n  ".join([*lines, *arguments])


def _python(request: Request, project: str | None, *lines: str) -> str:
    scope = f", project={project!r}" if project else ""
    client = f"client = Client({_service_url(request)!r}{scope})"
    return "\n".join(["from stackledger import Client", "", client, *lines])


def _service_url(request: Request) -> str:
    return str(request.base_url).rstrip("/")
