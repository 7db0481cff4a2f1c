"""Projects and tokens."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from stackledger.schemas.common import Name, RequestBody, Response, Slug, examples

AccessRole = Literal["reader", "modeller", "admin"]


class ProjectRequest(RequestBody):
    model_config = examples({"name": "remifentanil", "description": "Infusion PK models"})

    name: Slug
    description: str | None = None


class Project(Response):
    name: str
    description: str | None
    actor: str
    created_at: datetime


class TokenRequest(RequestBody):
    model_config = examples({"name": "nightly-pipeline", "role": "admin", "expires_in_days": 90})

    name: Name = Field(description="The actor in the ledger")
    role: AccessRole
    project: str | None = Field(default=None, description="Null for the whole service")
    expires_in_days: float | None = Field(default=None, gt=0, le=36500)


class Token(Response):
    id: str
    name: str
    role: AccessRole
    project: str | None
    actor: str
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class IssuedToken(Token):
    token: str = Field(description="Shown once; only its hash is stored")


class Identity(Response):
    name: str
    role: AccessRole
    project: str | None
