"""Typed options. The API's fields, the command line's flags and the forms are made from them."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Self,
    TypeVar,
    get_args,
    get_origin,
)

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationError, create_model

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import INFINITIES, RequestBody
from stackledger.wording import listing

Choice = TypeVar("Choice")


class Option(NamedTuple):
    """One field of an `OptionSet`, as an interface needs it."""

    type: Any
    """float, int, bool, list[float], dict[str, float], a Literal, or str for an attribute."""
    description: str

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()


class OptionSet(BaseModel):
    """Something that a caller chooses by `name`, with the options that it takes as its fields."""

    model_config = ConfigDict(frozen=True, strict=True, defer_build=True, protected_namespaces=())

    name: ClassVar[str]

    @classmethod
    def of(cls, stated: Mapping[str, Any]) -> Self:
        """From those of the stated options that are its own."""
        own = {name: stated[name] for name in cls.model_fields if name in stated}
        try:
            return cls(
                **{
                    name: _plain(value, cls.model_fields[name].annotation)
                    for name, value in own.items()
                }
            )
        except ValidationError as error:
            fault = error.errors()[0]
            name, *place = map(str, fault["loc"])
            cause = "must be given" if fault["type"] == "missing" else f"is wrong. {fault['msg']}"
            raise InvalidInputError(
                f"`{name}`{''.join(f' of {part!r}' for part in place)} {cause}. "
                f"{cls.model_fields[name].description or ''}".rstrip()
            ) from None


def choose(option: str, stated: Any, choices: Mapping[str, Choice], where: str) -> Choice:
    """The first of `choices` is the default."""
    name = next(iter(choices)) if stated is None else stated
    if not isinstance(name, str) or name not in choices:
        raise InvalidInputError(
            f"{option}={name!r} is not available {where}. Choose from: {', '.join(choices)}."
        )
    return choices[name]


def refuse_ignored(stated: Iterable[str], applicable: Collection[str], where: str) -> None:
    if ignored := [name for name in stated if name not in applicable]:
        raise InvalidInputError(
            f"{listing(ignored)} would be ignored {where}; leave it out. "
            f"The options that apply are: {', '.join(applicable)}."
        )


def options_in(sets: Iterable[type[OptionSet]]) -> dict[str, Option]:
    options = {}
    for name, field in (item for each in sets for item in each.model_fields.items()):
        kind = _bare(field.annotation)
        is_shown = not field.is_required() and field.default and get_origin(kind) is not list
        default = f" Default: {field.default}." if is_shown else ""
        options[name] = Option(kind, f"{field.description}{default}")
    return options


def request_model(name: str, options: Mapping[str, Option]) -> type[RequestBody]:
    """All the options side by side, as a request states them. Which apply, and so what is valid,
    depends on the matrix: the chosen `OptionSet` checks them."""
    fields: dict[str, Any] = {
        field: (
            Annotated[option.type | None, None if option.choices else SkipValidation],
            Field(default=None, description=option.description),
        )
        for field, option in options.items()
    }
    return create_model(name, __base__=RequestBody, **fields)


def stated_in(request: BaseModel, options: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in request if name in options and value is not None}


def _bare(kind: Any) -> Any:
    """Without None and without bounds."""
    origin, members = get_origin(kind), get_args(kind)
    if origin is Annotated or type(None) in members:
        return _bare(members[0])
    return origin[tuple(map(_bare, members))] if origin in (list, dict) else kind


def _plain(value: Any, kind: Any = None) -> Any:
    """NumPy's numbers and JSON's infinities as Python's, so that equal requests are equal."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str) and kind not in (str, str | None):
        return INFINITIES.get(value, value)
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    if isinstance(value, Integral):
        return int(value)
    return "NaN" if math.isnan(value) else float(value) + 0.0
