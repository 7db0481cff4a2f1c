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
from stackledger.domain.matrices.parts import named_parts
from stackledger.schemas.columns import DOUBTS, ID_COLUMNS
from stackledger.schemas.common import INFINITIES, Page
from stackledger.schemas.queries import MAX_PAGE, RecordQuery
from stackledger.schemas.spreadsheets import as_spreadsheet_text
from stackledger.server.api.routing import reply
from stackledger.server.http.context import context_of
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats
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
        **(named := named_parts(content)),
        "y": [content.parts[int(at)] for at in content.outcomes] if named["classes"] else content.y,
        **{
            family: {m: _in_json(c) for m, c in content.family(family).items()} or None
            for family in DOUBTS
        },
        "row_weights": content.row_weights,
        "attributes": {name: labels.to_list() for name, labels in content.attributes.items()},
    }
    yield orjson.dumps(described, option=orjson.OPT_SERIALIZE_NUMPY)[:-1] + b',"values":['
    step = _BLOCK_CELLS // content.values[0].size + 1
    for start in range(0, content.n_rows, step):
        block = np.ascontiguousarray(content.values[start : start + step])
        yield (b"," if start else b"") + orjson.dumps(
            _in_json(block), option=orjson.OPT_SERIALIZE_NUMPY
        )[1:-1]
    yield b"]}"


def _in_json(numbers: Floats) -> Any:
    """orjson writes an infinity as null, which is a missing cell."""
    if not np.isinf(numbers).any():
        return numbers
    cells = numbers.astype(object)
    for text, infinity in INFINITIES.items():
        cells[numbers == infinity] = text
    return cells.tolist()
