"""Styles and scripts."""

from pathlib import Path

from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope


class _Revalidated(StaticFiles):
    """Browsers check the ETag each time, so an upgrade never pairs new pages with old scripts."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


MOUNT = Mount("/static", _Revalidated(directory=Path(__file__).with_name("static")))
