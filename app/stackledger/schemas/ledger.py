"""Ledger entries and their verification."""

from datetime import datetime
from typing import Any

from pydantic import Field

from stackledger.schemas.common import Response


class Head(Response):
    seq: int
    hash: str


class Entry(Response):
    project: str
    seq: int
    created_at: datetime
    actor: str
    action: str
    concerns: str = Field(description="The id or name that the entry is about")
    details: dict[str, Any]
    previous_hash: str
    hash: str


class Fault(Response):
    seq: int | None
    concerns: str | None
    message: str


class Verification(Response):
    project: str
    valid: bool
    n_entries: int
    head: Head
    faults: list[Fault] = Field(description="The first 100")
