"""How ids, times and digests are written."""

import hashlib
import secrets
import time
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson
from pydantic_core import to_json

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def now() -> int:
    return time.time_ns() // 1000


def to_datetime(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def to_microseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def json_text(value: Any) -> str:
    return to_json(value, inf_nan_mode="strings").decode()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    """Of compact JSON with sorted keys. Bytes stand in as their own SHA-256.

    Callers pass no floats, whose spelling differs between JSON writers.
    """
    return sha256(orjson.dumps(value, default=sha256, option=orjson.OPT_SORT_KEYS))
