"""Request bodies, parsed here so that a limit or a full disk is reported as what it is."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Request
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from stackledger.errors import InvalidInputError, LimitExceededError, StorageFullError
from stackledger.schemas.columns import ID_COLUMNS
from stackledger.server.http.context import store_of
from stackledger.settings import Settings
from stackledger.storage.blobs import is_disk_full
from stackledger.storage.encoding import json_text

# Checked as arrays later; a walk through them here would cost more than the parsing did.
_BULK = {"values", "y", "row_weights", "offsets", *ID_COLUMNS, "attributes", "trained_on"}
_BULK |= {"means", "variances", "draws", "groups"}


class ParsedRequest(Request):
    _parsed: Any = None

    async def json(self) -> Any:
        return self._parsed

    @asynccontextmanager
    async def parsed(self, is_form: bool) -> AsyncIterator["ParsedRequest"]:
        settings = store_of(self).settings
        try:
            await (self._parse_form(settings) if is_form else self._parse_json(settings))
            yield self
        finally:
            await self.close()

    async def _parse_json(self, settings: Settings) -> None:
        if not (body := await self.body()):
            return
        if "json" not in self.headers.get("content-type", ""):
            raise InvalidInputError(
                "Send the body as JSON, with the header `Content-Type: application/json`. "
                "Files go to /v1/matrices/files."
            )
        self._parsed = parse_json("The body", body)
        if isinstance(self._parsed, dict):
            for field, value in self._parsed.items():
                if field not in _BULK:
                    check_field(field, value, settings)
                elif isinstance(value, dict):
                    check_field(field, list(value), settings)

    async def _parse_form(self, settings: Settings) -> None:
        try:
            # Each model may come as its own file, and be named in several fields.
            most = 4 * settings.max_models
            form = await self.form(max_files=most, max_fields=most + 1000)
        except HTTPException as error:
            raise InvalidInputError(f"The form cannot be read: {error.detail}") from None
        except OSError as error:
            if not is_disk_full(error):
                raise
            raise StorageFullError(
                "The server's temporary folder is full, so nothing was stored."
            ) from error
        for field, value in form.multi_items():
            if not isinstance(value, str):
                check_field("file name", value.filename, settings)
            elif field == "provenance" and value:
                check_field(field, parse_json(field, value), settings)
            else:
                check_field(field, value, settings)


def parse_json(what: str, text: bytes | str) -> Any:
    """NaN is let through, so that the error can name its row and column."""
    if isinstance(text, bytes):
        text = text.removeprefix(b"\xef\xbb\xbf")
    try:
        return from_json(text, cache_strings="keys")
    except ValueError as error:
        raise InvalidInputError(f"{what} is not valid JSON: {error}.") from None


def check_field(field: str, value: Any, settings: Settings) -> None:
    field = field[:80]
    level, depth = [value], 1
    while level:
        if depth > settings.max_json_depth:
            raise InvalidInputError(
                f"{field} is nested more than {settings.max_json_depth} deep "
                "(STACKLEDGER_MAX_JSON_DEPTH)."
            )
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                _check_text(field, item, settings.max_text_length)
            elif isinstance(item, dict):
                below += [*item, *item.values()]
            elif isinstance(item, list):
                below += item
        level, depth = below, depth + 1
    if field == "provenance" and len(json_text(value).encode()) > settings.max_provenance_bytes:
        raise LimitExceededError(
            f"provenance is past the limit of {settings.max_provenance_bytes:,} bytes "
            "(STACKLEDGER_MAX_PROVENANCE_BYTES). Link to large things."
        )


def _check_text(field: str, text: str, max_length: int) -> None:
    if len(text) > max_length:
        raise InvalidInputError(
            f"{field} holds text longer than {max_length:,} characters "
            "(STACKLEDGER_MAX_TEXT_LENGTH)."
        )
    if "\0" in text:
        raise InvalidInputError(f"{field} holds a NUL character.")
