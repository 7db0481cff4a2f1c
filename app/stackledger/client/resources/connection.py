"""What the methods of every resource share."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ValidationError

from stackledger.client.sending.encoding import api_path, json_text, stated
from stackledger.client.sending.git import git_provenance
from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Page

if TYPE_CHECKING:
    from httpx import Response

DEFAULT_URL = "http://127.0.0.1:8000"
PAGE_SIZE = 200

Result = TypeVar("Result", bound=BaseModel)
Tags = Sequence[str] | Mapping[str, str]


def id_of(reference: Any) -> str:
    found = getattr(reference, "id", reference)
    if not isinstance(found, str):
        raise InvalidInputError(
            f"An id, or a result that has one, is needed here, not a {type(reference).__name__}."
        )
    return found


def ids_of(references: Any, read: Callable[[Any], str] = id_of) -> list[str]:
    """Of one, or of several."""
    is_one = isinstance(references, str | BaseModel) or not isinstance(references, Iterable)
    return [read(each) for each in ([references] if is_one else references)]


Reason = str | Mapping[str, str] | None


def statement(reason: Reason) -> Mapping[str, str] | None:
    return {"reason": reason} if isinstance(reason, str) else reason


class Connection:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        project: str | None = None,
        *,
        timeout: float | None = 600.0,
        retries: int = 3,
        record_git: bool = True,
    ) -> None:
        # httpx loads its own command line, which would double the time to import the client.
        from stackledger.client.sending.transport import Transport

        self._transport = Transport(
            url or os.environ.get("STACKLEDGER_URL") or DEFAULT_URL,
            os.environ.get("STACKLEDGER_TOKEN") if token is None else token,
            timeout,
            retries,
        )
        self.project = project or os.environ.get("STACKLEDGER_PROJECT") or None
        self._record_git = record_git
        self._lookups: dict[tuple[str | None, str], Response] = {}

    @property
    def url(self) -> str:
        return self._transport.url

    def __repr__(self) -> str:
        return f"{type(self).__name__}(url={self.url!r}, project={self.project!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def check_ready(self) -> None:
        """Raises UnavailableError unless the service can read and store."""
        self._read("/readyz")

    def metrics(self) -> str:
        """In Prometheus's text format."""
        return self._read("/metrics").text

    def export_csv(
        self, records: Literal["matrices", "fits", "evaluations", "challenges"], **filters: Any
    ) -> str:
        """Every match of a list's filters, as the text of a file for a spreadsheet."""
        return self._read(api_path(records), **self._scoped(filters), format="csv").text

    def _scoped(self, query: Mapping[str, Any]) -> dict[str, Any]:
        return {"project": self.project, **query}

    def _described(
        self, name: str | None, tags: Tags | None, provenance: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        recorded = git_provenance() if self._record_git else {}
        return {
            "name": name,
            "tags": [tags] if isinstance(tags, str) else tags,
            "provenance": {**recorded, **(provenance or {})},
        }

    def _read(self, path: str, /, **query: Any) -> "Response":
        return self._transport.send("GET", path, repeatable=True, query=stated(query))

    def _get(self, shape: type[Result], path: str, /, **query: Any) -> Result:
        return self._parse(shape, self._read(path, **query))

    def _write(
        self,
        shape: type[Result],
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        repeatable: bool,
        show_progress: Callable[[float], None] | None = None,
        **query: Any,
    ) -> Result:
        response = self._transport.send(
            method,
            path,
            repeatable=repeatable,
            query=stated(query),
            show_progress=show_progress,
            content=None if body is None else json_text(stated(body)),
            headers={"Content-Type": "application/json"},
        )
        return self._parse(shape, response)

    def _pages(
        self, shape: type[Result], path: str, /, limit: int | None = None, **query: Any
    ) -> Iterator[Result]:
        """At most `limit` items, and all of them by default."""
        count = 0
        while limit is None or count < limit:
            size = PAGE_SIZE if limit is None else min(PAGE_SIZE, limit - count)
            page = self._get(Page[shape], path, limit=size, **query)  # type: ignore[valid-type]
            for record in page.unreadable:
                warnings.warn(f"{record.id} is left out. {record.message}", stacklevel=2)
            yield from page.items
            if page.next_cursor is None:
                return
            count += len(page.items)
            query["cursor"] = page.next_cursor

    def _parse(self, shape: type[Result], response: "Response") -> Result:
        try:
            return shape.model_validate_json(response.content)
        except ValidationError as error:
            raise self._transport.foreign_answer(response) from error
