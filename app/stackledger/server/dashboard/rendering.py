"""Templates into responses, each under the same content security policy."""

from functools import cache
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.responses import HTMLResponse

from stackledger.domain.access.caller import LOCAL_ADMIN
from stackledger.server.dashboard import formats
from stackledger.server.dashboard.links import Links

if TYPE_CHECKING:
    from jinja2 import Environment

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    # A test set's state must not be stale, nor a page outlive signing out.
    "Cache-Control": "no-store",
}


def render(
    request: Request, template: str, project: str | None, *, status: int = 200, **context: Any
) -> HTMLResponse:
    caller = request.scope["state"].get("caller")
    html = (
        _environment()
        .get_template(template)
        .render(
            context,
            project=project,
            links=Links(request, project),
            asked=request.query_params,
            viewer=caller,
            signed_in=caller not in (None, LOCAL_ADMIN),
            # Only to leave out controls that the API would refuse.
            may_write=caller is not None and caller.has("modeller"),
        )
    )
    return HTMLResponse(html, status, _HEADERS)


@cache
def _environment() -> "Environment":
    # Imported with the first page, so that a service which only pipelines call never pays for it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("stackledger.server.dashboard"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(formats.FILTERS)
    return environment
