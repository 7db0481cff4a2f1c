"""Bearer tokens. A secret is 256 random bits, so a plain SHA-256 is enough to store it safely."""

import secrets
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from stackledger.domain.access.caller import Caller
from stackledger.domain.ledger.chain import read_head
from stackledger.errors import UnauthenticatedError
from stackledger.schemas.access import IssuedToken, Token, TokenRequest
from stackledger.schemas.common import Page
from stackledger.schemas.queries import ProjectQuery
from stackledger.storage import Store
from stackledger.storage.encoding import new_id, now, sha256, to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import tokens

_MICROSECONDS_A_DAY = 86_400_000_000
_BY_SECRET = select(
    tokens.c.name, tokens.c.role, tokens.c.project, tokens.c.expires_at, tokens.c.revoked_at
).where(tokens.c.secret_hash == bindparam("secret_hash"))
_ANY = select(tokens.c.id).limit(1)


def issue_token(store: Store, caller: Caller, request: TokenRequest) -> IssuedToken:
    project = caller.scope(request.project)
    secret = f"slt_{secrets.token_urlsafe(32)}"
    days = request.expires_in_days
    row = {
        "id": new_id("tok"),
        "secret_hash": sha256(secret.encode()),
        "name": request.name,
        "role": request.role,
        "project": project,
        "actor": caller.name,
        "created_at": now(),
        "expires_at": None if days is None else now() + round(days * _MICROSECONDS_A_DAY),
        "revoked_at": None,
    }
    with store.database.write() as connection:
        if project is not None:
            read_head(connection, project)
        connection.execute(insert(tokens), row)
    return IssuedToken(**dict(_token(row)), token=secret)


def authenticate(store: Store, secret: str | None) -> Caller | None:
    """The token's caller, or None while the service has never had a token.

    The database is asked each time, so a revocation holds at once on every replica.
    """
    with store.database.read() as connection:
        row = None
        if secret:
            row = connection.execute(_BY_SECRET, {"secret_hash": sha256(secret.encode())}).first()
        if row is None and connection.scalar(_ANY) is None:
            return None
    if not secret:
        raise UnauthenticatedError("Send a token in the header `Authorization: Bearer <token>`.")
    if row is None:
        raise UnauthenticatedError("This token is not known to the service.")
    if row.revoked_at is not None:
        raise UnauthenticatedError("This token was revoked. Ask an admin for a new one.")
    if row.expires_at is not None and row.expires_at <= now():
        raise UnauthenticatedError("This token has expired. Ask an admin for a new one.")
    return Caller(row.name, row.role, row.project)


def list_tokens(store: Store, caller: Caller, query: ProjectQuery) -> Page[Token]:
    statement = select(tokens)
    if (project := caller.scope(query.project)) is not None:
        statement = statement.where(tokens.c.project == project)
    with store.database.read() as connection:
        rows, cursor = fetch_page(connection, statement, [tokens.c.created_at, tokens.c.id], query)
    return Page[Token](items=[_token(row._asdict()) for row in rows], next_cursor=cursor)


def revoke_token(store: Store, caller: Caller, token_id: str) -> Token:
    """The row stays, so that revoking the last token does not open the service again."""
    with store.database.write() as connection:
        row = caller.find(connection, tokens, "token", token_id)._asdict()
        row["revoked_at"] = row["revoked_at"] or now()
        connection.execute(
            update(tokens).where(tokens.c.id == token_id).values(revoked_at=row["revoked_at"])
        )
    return _token(row)


def _token(row: dict[str, Any]) -> Token:
    times = {
        field: row[field] and to_datetime(row[field])
        for field in ("created_at", "expires_at", "revoked_at")
    }
    return Token.model_validate(row | times)
