"""Addresses within the service, which a proxy may have mounted under a prefix."""

from urllib.parse import quote, urlencode

from starlette.requests import Request

_RECORD_PAGES = {"fit": "/fits", "mat": "/matrices", "eval": "/evaluations"}


class Links:
    def __init__(self, request: Request, project: str | None = None) -> None:
        self._request = request
        self._project = project
        self._root: str = request.scope.get("root_path", "")
        self.path: str = request.scope["path"].removeprefix(self._root)

    def to(self, path: str, **query: object) -> str:
        stated = urlencode({name: value for name, value in query.items() if value is not None})
        # Braces mark the places that a form's script fills in.
        return self._root + quote(path, safe="/{}") + (f"?{stated}" if stated else "")

    def in_project(self, path: str, **query: object) -> str:
        return self.to(path, project=self._project, **query)

    def record(self, record_id: str) -> str:
        return self.to(f"{_RECORD_PAGES[record_id.partition('_')[0]]}/{record_id}")

    def page(self, cursor: str | None, key: str = "cursor") -> str:
        """This list, with its filters, from `cursor` on."""
        kept = [(k, v) for k, v in self._request.query_params.multi_items() if v and k != key]
        return f"{self.to(self.path)}?{urlencode([*kept, (key, cursor)] if cursor else kept)}"
