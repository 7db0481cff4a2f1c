"""Resolving a reference to a version: the read that pipelines make most."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from stackledger.domain.guard.history import Histories
from stackledger.domain.ledger.chain import read_head
from stackledger.domain.registry.aliases import END_OF_TIME, version_of_alias
from stackledger.domain.registry.entries import find_entry
from stackledger.domain.registry.versions import no_such_version, read_version
from stackledger.errors import NotFoundError
from stackledger.schemas.registry import Version
from stackledger.storage import Store
from stackledger.storage.encoding import sha256, to_microseconds
from stackledger.storage.schema import registry_versions


class Rendered(NamedTuple):
    body: bytes
    etag: str


def look_up(store: Store, project: str, name: str, ref: str, as_of: datetime | None) -> Rendered:
    def render() -> Rendered:
        version = resolve(Histories(store, connection), project, name, ref, as_of)
        body = version.model_dump_json().encode()
        return Rendered(body, f'"{sha256(body)[:32]}"')

    with store.database.read() as connection:
        # Whatever can change an answer appends to the ledger, so an answer keyed by the chain's
        # head is right on every replica.
        return store.answers.get((read_head(connection, project).hash, name, ref, as_of), render)


def resolve(
    histories: Histories, project: str, name: str, ref: str, as_of: datetime | None = None
) -> Version:
    """`as_of` picks the version. Its aliases, evaluations and standing are always today's."""
    connection = histories.connection
    entry = find_entry(connection, project, name)
    name, is_latest = entry.name, ref.lower() == "latest"
    moment = END_OF_TIME if as_of is None else to_microseconds(as_of)
    if ref.isdigit() and int(ref) not in range(1, entry.latest_version + 1):
        raise no_such_version(entry)
    if ref.isdigit() or is_latest:
        versions = registry_versions.c
        existing = select(versions.version).where(
            versions.project == project, versions.name == name, versions.created_at <= moment
        )
        if not is_latest:
            existing = existing.where(versions.version == int(ref))
        number = connection.scalar(existing.order_by(versions.version.desc()).limit(1))
    else:
        number = version_of_alias(connection, project, name, ref, moment)
    if number is None:
        when = "" if as_of is None else f" as of {as_of.isoformat()}"
        raise NotFoundError(f"{name!r} has no version or alias {ref!r}{when}.")
    return read_version(histories, project, name, number)
