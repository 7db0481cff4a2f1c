"""Bringing into the chain what the first release kept outside it, as it stands at the upgrade."""

from contextlib import suppress

import orjson
from sqlalchemy import exists, select
from sqlalchemy.exc import NoResultFound

from stackledger.domain.ledger.chain import (
    SERVICE_ACTOR,
    Action,
    LockedChain,
    entry_hash,
    lock_chain,
    project_digest,
)
from stackledger.domain.ledger.hashed_rows import (
    REPEATED,
    index_repeat,
    outcome_digest,
    request_digest,
)
from stackledger.domain.ledger.mentions import index_mentions
from stackledger.storage import Store
from stackledger.storage.database import stream
from stackledger.storage.schema import analyses, ledger, projects

_OWN = ledger.c.project == projects.c.name
# The chain itself says whether this is due. A flag could be set again, to get an edit vouched for.
_WAITING = select(projects.c.name, projects.c.needs_recheck).where(
    exists().where(_OWN, ledger.c.seq == 1, ~ledger.c.details.contains('"project_sha256":')),
    ~exists().where(_OWN, ledger.c.action == Action.PROJECT_UPGRADED.value),
)


def upgrade_chains(store: Store) -> None:
    with store.database.read() as connection:
        waiting = connection.scalars(_WAITING).all()
    for project in waiting:
        with lock_chain(store, project, SERVICE_ACTOR) as chain:
            if row := chain.connection.execute(_WAITING.where(projects.c.name == project)).first():
                _index_entries(chain)
                _vouch(chain, row.needs_recheck)


def _index_entries(chain: LockedChain) -> None:
    connection = chain.connection
    entries = select(ledger).where(ledger.c.project == chain.project).order_by(ledger.c.seq)
    for entry in stream(connection, entries):
        # Damage must not stop the service from starting. Verification names it.
        if entry_hash(entry) == entry.hash:
            details = orjson.loads(entry.details)
            index_mentions(connection, entry, details)
            if entry.action in REPEATED:
                with suppress(NoResultFound):
                    index_repeat(connection, REPEATED[entry.action], entry.concerns, details)


def _vouch(chain: LockedChain, needs_recheck: bool) -> None:
    rows = stream(chain.connection, select(analyses).where(analyses.c.project == chain.project))
    chain.append(
        Action.PROJECT_UPGRADED,
        chain.project,
        project_sha256=project_digest(chain.connection, chain.project),
        needs_recheck=needs_recheck,
        analyses={
            row.id: {"request_sha256": request_digest(row), "outcome_sha256": outcome_digest(row)}
            for row in rows
        },
    )
