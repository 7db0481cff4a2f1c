"""The steps that a round and a release of outcomes share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Generic, TypeVar

import numpy as np

from stackledger.domain.access import Caller
from stackledger.domain.guard.rechecking import require_rechecked
from stackledger.domain.guard.series_units import Scored, require_no_sealed_units
from stackledger.domain.ledger.chain import Action, LockedChain, lock_chain
from stackledger.domain.ledger.hashed_rows import write_hashed_row
from stackledger.domain.rounds.packing import Arrays, pack
from stackledger.domain.rounds.timeline import Timeline, find_timeline
from stackledger.domain.rounds.units import span_of
from stackledger.domain.series.reading import Sent, require_kind
from stackledger.errors import RefusedError
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.parallel import serial_blas
from stackledger.storage import Store

Plan = TypeVar("Plan")
View = TypeVar("View")


class Writing(ABC, Generic[Plan, View]):
    """The work is done ahead of the lock, and again under it only if the series has changed."""

    sent: Sent

    @serial_blas
    def run(self, store: Store, caller: Caller, project: str, name: str) -> tuple[View, bool]:
        """Returns the answer, and whether it is new."""
        require_rechecked(store, project)
        plans = {}
        with store.database.snapshot() as connection:
            timeline = find_timeline(store, connection, project, name)
            self.sent = self.read(timeline)
            with store.heavy_slot(self.sent.values.nbytes), suppress(RefusedError):
                require_kind(timeline, self.sent.time)
                plans[timeline.head()] = self.plan(timeline)
        with lock_chain(store, project, caller.name) as chain:
            timeline = Timeline(store, chain.connection, timeline.settings)
            try:
                if (plan := plans.get(timeline.head())) is None:
                    require_kind(timeline, self.sent.time)
                    plan = self.plan(timeline)
                require_no_sealed_units(timeline, self.newly_scored(timeline, plan))
            except RefusedError as refusal:
                series, facts = timeline.settings, {"time": self.sent.time, **refusal.facts}
                chain.refuse(Action.SERIES_REFUSED, series.id, refusal, name=series.name, **facts)
            return self.record(chain, timeline, plan)

    @abstractmethod
    def read(self, timeline: Timeline) -> Sent: ...

    @abstractmethod
    def plan(self, timeline: Timeline) -> Plan:
        """With its blobs durable."""

    @abstractmethod
    def newly_scored(self, timeline: Timeline, plan: Plan) -> Iterable[Scored]: ...

    @abstractmethod
    def record(self, chain: LockedChain, timeline: Timeline, plan: Plan) -> tuple[View, bool]: ...

    def write_row(
        self,
        chain: LockedChain,
        timeline: Timeline,
        action: Action,
        columns: dict[str, Any],
        **details: Any,
    ) -> None:
        series, (first, last) = timeline.settings, span_of(self.sent.units.times)
        columns = columns | {"series_id": series.id, "first_target": first, "last_target": last}
        n_rows = len(self.sent.order)
        write_hashed_row(
            chain, action, series.id, columns, name=series.name, n_rows=n_rows, **details
        )


def put_blobs(timeline: Timeline, **parts: Arrays) -> dict[str, str]:
    blobs = {name: pack(arrays) for name, arrays in parts.items()}
    for blob in blobs.values():
        timeline.store.blobs.put(timeline.settings.project, blob)
    return {name: blob.sha256 for name, blob in blobs.items()}


def are_alike(one: Floats, other: Floats) -> Mask:
    """But for arithmetic noise."""
    return np.isclose(one, other, rtol=1e-9, atol=0, equal_nan=True)
