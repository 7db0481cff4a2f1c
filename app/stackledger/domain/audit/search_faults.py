"""Holding the search index against the records and entries that it was made from."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from sqlalchemy import Connection, RowMapping, Table, select

from stackledger.domain.audit.replay import Replay
from stackledger.domain.audit.row_faults import fault
from stackledger.domain.ledger.searchable import Searchable
from stackledger.schemas.ledger import Fault
from stackledger.storage.database import stream
from stackledger.storage.schema import (
    challenges,
    evaluations,
    fits,
    further_looks,
    matrices,
    search_terms,
)
from stackledger.storage.search import Facet, terms_of

_BATCH = 200
_COLUMNS = ("id", "seq", "created_at", "search_text", "document")


class _Derivation:
    """Fits must come before what scores them, which is found by its fit's models and method."""

    def __init__(self, connection: Connection, project: str, replay: Replay) -> None:
        self._repeats = replay.repeats
        self._fits: dict[str, tuple[list[str], list[Facet]]] = {}
        self._looks: defaultdict[str, list[Facet]] = defaultdict(list)
        looks = select(*further_looks.c["evaluation_id", "fit_id", "matrix_id"])
        for row in stream(connection, looks.where(further_looks.c.project == project)):
            self._looks[row.evaluation_id] += [("fit", row.fit_id), ("matrix", row.matrix_id)]

    def of(self, table: Table, record: dict[str, Any]) -> tuple[str, list[int]]:
        """The record's search text and terms."""
        provenance = record["provenance"]
        if table is matrices:
            models, facets = record["models"], _facets(record, "role", "unit")
        elif table is fits:
            models, facets = record["models"], _facets(record, "method", "unit")
            self._fits[record["id"]] = models, facets
            provenance = provenance["caller"]
        else:
            models, facets = self._fits[record["fit_id"]]
            scored = [("fit", record.get(field)) for field in ("fit_id", "against_fit_id")]
            facets = [*facets, *scored, *self._looks.get(record["id"], ())]
        found = Searchable.of_record(record, models, provenance)
        found = found.with_repeats(self._repeats.get(record["id"], ()))
        facets = [*facets, ("matrix", record.get("matrix_id")), *found.facets]
        return found.text, terms_of(table, found.text, facets)


def search_faults(
    connection: Connection, project: str, replay: Replay, damaged: set[str | None]
) -> Iterator[Fault]:
    """`damaged` records have been named, and tell nothing of what their terms should be."""
    derivation = _Derivation(connection, project, replay)
    for table in (matrices, fits, evaluations, challenges):
        rows = stream(connection, select(*table.c[_COLUMNS]).where(table.c.project == project))
        while batch := list(islice(rows, _BATCH)):
            stored = _stored_terms(connection, batch)
            for row in batch:
                try:
                    text, terms = derivation.of(table, json.loads(row.document))
                except (LookupError, TypeError, ValueError, AttributeError):
                    if damaged:
                        continue
                    raise
                expected = {(term, row.created_at) for term in terms}
                if row.id not in damaged and (row.search_text, stored[row.id]) != (text, expected):
                    yield fault(row.seq, row.id, f"The search index of {row.id} was changed.")


def _facets(record: dict[str, Any], *fields: str) -> list[Facet]:
    return [(field, record[field]) for field in fields]


def _stored_terms(
    connection: Connection, batch: list[RowMapping]
) -> defaultdict[str, set[tuple[int, int]]]:
    statement = select(search_terms).where(search_terms.c.record_id.in_(row.id for row in batch))
    stored = defaultdict(set)
    for term, created_at, record_id in connection.execute(statement).all():
        stored[record_id].add((term, created_at))
    return stored
