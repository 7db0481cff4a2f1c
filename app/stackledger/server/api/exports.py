"""Long answers, streamed: whole lists as CSV, and a matrix's values as JSON."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import orjson
from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from stackledger.domain.access import Caller
from stackledger.schemas.columns import ID_COLUMNS
from stackledger.schemas.common import Page
from stackledger.schemas.queries import MAX_PAGE, RecordQuery
from stackledger.schemas.spreadsheets import as_spreadsheet_text
from stackledger.server.api.routing import reply
from stackledger.server.http.context import context_of
from stackledger.stacking import Dataset
from stackledger.storage import Store
from stackledger.storage.encoding import json_text

Q = TypeVar("Q", bound=RecordQuery)

CSV_TOO: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}

_COMMON_COLUMNS = ("id", "project", "name", "tags", "actor", "created_at")
_BLOCK_CELLS = 100_000


def reply_with_list(
    request: Request,
    query: Q,
    fetch: Callable[[Store, Caller, Q], Page[Any]],
    name: str,
    columns: Sequence[str],
) -> Response:
    if query.format == "json":
        return reply(fetch(*context_of(request), query))

    def page_after(cursor: str | None) -> Page[Any]:
        whole = query.model_copy(update={"limit": MAX_PAGE, "cursor": cursor})
        return fetch(*context_of(request), whole)

    # The first page is read now, so that an error is still an error and not half a file.
    lines = _csv(page_after(query.cursor), page_after, [*_COMMON_COLUMNS, *columns])
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(lines, media_type="text/csv", headers=headers)


def _csv(
    page: Page[Any], page_after: Callable[[str], Page[Any]], columns: list[str]
) -> Iterator[str]:
    # The byte-order mark makes Excel read UTF-8.
    yield "\ufeff" + ",".join(columns) + "\r\n"
    while True:
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        for item in page.items:
            fields = orjson.loads(item.model_dump_json(include=set(columns)))
            writer.writerow(_cell(fields[column]) for column in columns)
        for record in page.unreadable:
            known = {"id": record.id, "name": f"UNREADABLE: {record.message}"}
            writer.writerow(_cell(known.get(column)) for column in columns)
        yield text.getvalue()
        if page.next_cursor is None:
            return
        page = page_after(page.next_cursor)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json_text(value)
    return as_spreadsheet_text(value) if isinstance(value, str) else value


def reply_with_values(content: Dataset) -> Response:
    return StreamingResponse(_values_json(content), media_type="application/json")


def _values_json(content: Dataset) -> Iterator[bytes]:
    described: dict[str, Any] = {
        "scale": content.scale,
        "models": content.models,
        **{str(c): content.ids[c].to_list() if c in content.ids else None for c in ID_COLUMNS},
        "classes": content.parts or None,
        "y": [content.parts[int(at)] for at in content.outcomes] if content.parts else content.y,
        "row_weights": content.row_weights,
        "attributes": {name: labels.to_list() for name, labels in content.attributes.items()},
    }
    yield orjson.dumps(described, option=orjson.OPT_SERIALIZE_NUMPY)[:-1] + b',"values":['
    # JSON has no infinity, which orjson writes as null. Only one of the two can occur on a scale.
    infinity = b'"Infinity"' if content.cell_type.impossible > 0 else b'"-Infinity"'
    step = _BLOCK_CELLS // content.values[0].size + 1
    for start in range(0, content.n_rows, step):
        block = np.ascontiguousarray(content.values[start : start + step])
        rows = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        yield (b"," if start else b"") + rows.replace(b"null", infinity)
    yield b"]}"
