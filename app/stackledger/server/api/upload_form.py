"""The multipart form of a file upload: the declaration, the files, and how to read them."""

from contextlib import suppress
from dataclasses import fields
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from fastapi import Request, UploadFile
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    Json,
    TypeAdapter,
    WithJsonSchema,
    create_model,
)

from stackledger.domain.matrices.declaration import Declaration
from stackledger.errors import InvalidInputError
from stackledger.readers import ReadOptions, Source, read_id_list
from stackledger.schemas.common import Name
from stackledger.schemas.matrices import Budget, ModelInfo, Supersedes

_AS_JSON = WithJsonSchema({"type": "string", "description": "A JSON object"})
_HINTS = get_type_hints(ReadOptions)
_READ_FIELDS: dict[str, Any] = {
    field.name: (_HINTS[field.name], field.default)
    for field in fields(ReadOptions)
    if field.name not in Declaration.model_fields
}
_JSON_TAGS: TypeAdapter[Any] = TypeAdapter(list[str] | dict[str, Any])


def _tags_of(texts: list[str]) -> Any:
    with suppress(ValueError):
        (only,) = texts
        return _JSON_TAGS.validate_json(only)
    return texts


async def refuse_repeated_fields(request: Request) -> None:
    """A form would keep only the last value of a field that takes one."""
    form = await request.form()
    for name in form.keys() & _SINGLE_FIELDS:
        if len(set(form.getlist(name))) > 1:
            raise InvalidInputError(f"`{name}` takes one value, and has several.", option=name)


class FileDeclaration(Declaration):
    model_config = ConfigDict(
        strict=False,  # Every form field is text.
        json_schema_extra={
            "examples": [
                {
                    "file": ["subject,A,B\ns1,-0.21,-1.63\ns2,-1.57,-0.24\n"],
                    "role": "stacking",
                    "unit": "subject",
                    "scale": "log_density",
                }
            ]
        },
    )

    file: list[UploadFile] = Field(min_length=1)
    classes: list[str] = Field(default=[], description="With scale=probabilities; repeatable")
    tags: Annotated[
        Annotated[list[Name], Field(max_length=100)] | dict[Name, Name],
        BeforeValidator(_tags_of, json_schema_input_type=list[Name]),
    ] = Field(default=[], description="A tag; repeatable. Or all tags as one JSON object or array")
    provenance: Annotated[Json[dict[str, Any]], _AS_JSON] = Field("{}", validate_default=True)
    model_info: Annotated[Json[dict[Name, ModelInfo]], _AS_JSON] = Field(
        "{}", validate_default=True
    )
    supersedes: Annotated[Json[Supersedes] | None, _AS_JSON] = None
    challenges: Annotated[Json[Budget] | None, _AS_JSON] = None
    trained_on: list[str] = Field(default=[], description="An id; repeatable")
    trained_on_file: UploadFile | None = Field(default=None, description="One column of ids")

    def training_ids(self) -> list[str] | None:
        if (part := self.trained_on_file) is None:
            return self.trained_on or None
        return [*self.trained_on, *read_id_list(Source(part.filename or "file", part.file))]

    def sources(self) -> list[Source]:
        return [Source(part.filename or "file", part.file) for part in self.file]

    def read_options(self) -> ReadOptions:
        stated = {field.name: getattr(self, field.name) for field in fields(ReadOptions)}
        options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in stated.items()
        }
        options["scale"] = self.sent_scale
        return ReadOptions(**options)


# Built from the reader's own options, so that the two cannot drift apart.
FileUpload: Any = create_model("FileUpload", __base__=FileDeclaration, **_READ_FIELDS)
_SINGLE_FIELDS = {
    name
    for name, field in FileUpload.model_fields.items()
    if not {list, tuple} & {*map(get_origin, (field.annotation, *get_args(field.annotation)))}
} - {"tags"}
