"""The pages at `/`. They read through the service functions; their scripts write through `/v1`."""

from fastapi import FastAPI

from stackledger.server.dashboard import assets
from stackledger.server.dashboard.pages import (
    evaluations,
    fits,
    ledger,
    matrices,
    projects,
    registry,
    session,
)
from stackledger.server.dashboard.pages.errors import error_page, with_missing_page

__all__ = ["error_page", "install"]

_PAGES = (projects, fits, evaluations, matrices, registry, ledger, session)


def install(app: FastAPI) -> None:
    """Plain Starlette routes: they cost nothing to build, and stay out of the OpenAPI document."""
    for module in _PAGES:
        app.router.routes.extend(module.ROUTES)
    app.router.routes.append(assets.MOUNT)
    app.router.default = with_missing_page(app.router.default)
