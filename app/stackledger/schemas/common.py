"""Types and base classes that every resource uses."""

import math
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, StringConstraints, WithJsonSchema

from stackledger.schemas.columns import IdColumn

INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}
MAX_NAME_LENGTH = 200
PROGRESS_LINES = "application/x-ndjson"

Role = Literal["stacking", "test"]
Unit = Literal["subject", "observation"]
Check = Literal["ids", "values"]

_NUMBER_SCHEMA: dict[str, Any] = {"anyOf": [{"type": "number"}, {"enum": list(INFINITIES)}]}
_NULLABLE_SCHEMA = {"anyOf": [*_NUMBER_SCHEMA["anyOf"], {"type": "null"}]}


def array_of(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


Number = Annotated[float, WithJsonSchema(_NUMBER_SCHEMA)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME_LENGTH)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# Safe in a URL path, a shell command and a folder name.
SLUG_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
Slug = Annotated[str, StringConstraints(pattern=SLUG_PATTERN)]

# Bulk data is checked as arrays by the service, which is quicker and can name the row and model.
Column = Annotated[list[SkipValidation[Any]], WithJsonSchema(array_of(_NUMBER_SCHEMA))]
Rows = Annotated[list[SkipValidation[Any]], WithJsonSchema(array_of(array_of(_NULLABLE_SCHEMA)))]
_CELL_SCHEMA = {"anyOf": [*_NULLABLE_SCHEMA["anyOf"], array_of(_NULLABLE_SCHEMA)]}
Cells = Annotated[list[SkipValidation[Any]], WithJsonSchema(array_of(array_of(_CELL_SCHEMA)))]
LabelColumn = Annotated[
    list[SkipValidation[Any]], WithJsonSchema(array_of({"type": ["string", "number", "boolean"]}))
]


def id_column_of(unit: Unit) -> IdColumn:
    return "subjects" if unit == "subject" else "observations"


def examples(*bodies: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": list(bodies)})


class RequestBody(BaseModel):
    # Strict, or `true` would pass for 1. Unknown fields are refused so that no option is ignored.
    model_config = ConfigDict(extra="forbid", strict=True, protected_namespaces=())


class Response(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings", protected_namespaces=(), defer_build=True)


class Described(RequestBody):
    """What a caller says about a request. None of it makes two requests differ."""

    name: Name | None = None
    tags: Annotated[list[Name], Field(max_length=100)] | dict[Name, Name] = []
    provenance: dict[str, Any] = Field(default={}, description="Free-form: git commit, run URL")


class Reasoned(RequestBody):
    model_config = examples({"reason": "Uploaded with the wrong role"})

    reason: Reason


class Recorded(Response):
    id: str
    project: str
    name: str | None
    tags: list[str] | dict[str, str]
    actor: str
    created_at: datetime
    seq: int = Field(description="The ledger entry that first recorded it")


class Statement(Response):
    reason: str


class Finding(Response):
    code: str
    message: str


class Unreadable(Response):
    id: str = Field(description="A record's id; a number for a version or a ledger entry")
    message: str


LeftOut = Annotated[
    list[Unreadable],
    Field(
        exclude_if=lambda records: not records,
        description="Damaged records that belong here. Absent where there is none",
    ),
]
Item = TypeVar("Item")


class Page(Response, Generic[Item]):
    items: list[Item]
    next_cursor: str | None
    unreadable: LeftOut = []


class Problem(Response):
    """RFC 9457. A refusal adds members that name what caused it."""

    model_config = ConfigDict(extra="allow")

    type: str
    title: str
    status: int
    code: str
    detail: str
