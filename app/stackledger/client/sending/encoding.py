"""Python values as the API takes them: in JSON, in a form, in a query and in a path."""

import json
import math
import os
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import SLUG_PATTERN


def stated(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that are not None, in plain types."""
    return {name: plain(value) for name, value in fields.items() if value is not None}


def form_fields(fields: Mapping[str, Any]) -> dict[str, list[bytes]]:
    """A list repeats its field. Text goes as it is, and anything else as JSON."""

    def texts(value: Any) -> list[str]:
        items = value if isinstance(value, list) else [value]
        return [item if isinstance(item, str) else json_text(item) for item in items]

    values = stated(fields)
    if isinstance(values.get("tags"), list):  # A lone tag that looks like JSON must stay text.
        values["tags"] = json_text(texts(values["tags"]))
    return {
        name: [text.encode(errors="replace") for text in texts(value)]
        for name, value in values.items()
    }


def json_text(value: Any) -> str:
    # A NaN goes out as NaN, to be refused by name. As null it would mean "use the default".
    try:
        return to_json(value, inf_nan_mode="constants").decode()
    except PydanticSerializationError as error:
        raise InvalidInputError(f"This cannot be sent as JSON: {error}") from None


def plain(value: Any) -> Any:
    if isinstance(value, float):
        return json.dumps(value) if math.isinf(value) else float(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | set | frozenset):
        return [plain(item) for item in value]
    if isinstance(value, BaseModel):
        return plain(value.model_dump())
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "__array__"):
        return _plain_array(value)
    raise InvalidInputError(f"A value of type {type(value).__name__} cannot be sent as JSON.")


def _plain_array(value: Any) -> Any:
    import numpy as np

    array = np.asarray(value)
    if array.dtype.kind != "f" or array.ndim == 0:
        return plain(array.tolist())
    if np.isfinite(array).all():
        return array.tolist()
    cells = array.astype(object)
    cells[np.isnan(array)] = None
    for infinity in (math.inf, -math.inf):
        cells[array == infinity] = plain(infinity)
    return cells.tolist()


def api_path(*segments: str | int) -> str:
    """Escaping would not do: servers decode %2F before routing, and `..` is resolved on the way."""
    for segment in segments:
        if not re.fullmatch(SLUG_PATTERN, str(segment)):
            raise InvalidInputError(
                f"{str(segment)[:120]!r} is no id or name. These are up to 100 letters, digits, "
                "dots, hyphens and underscores, starting with a letter or a digit."
            )
    return "/v1/" + "/".join(map(str, segments))
