"""One inverted index for every filter on matrices, fits and evaluations.

A term is the hash of a (table, field, value). Each term's records are kept in time order, so a
page is a short walk along the rarest term of the query, however many records there are.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, exists, select

from stackledger.schemas.queries import RecordQuery
from stackledger.storage.database import insert_missing
from stackledger.storage.encoding import to_microseconds
from stackledger.storage.paging import after_cursor, fetch_page
from stackledger.storage.schema import search_terms

Facet = tuple[str, str | None]

_EVERY_RECORD: Facet = ("all", "")
_PREFIX_LENGTHS = (1, 2, 4, 6, 10)
_MAX_SEARCH_WORDS = 10
_RARITY_DEPTH = 100


def words_of(*texts: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", " ".join(texts)).casefold()
    return list(dict.fromkeys(re.findall(r"[^\W_]+", folded)))


def terms_of(table: Table, search_text: str, facets: Iterable[Facet]) -> list[int]:
    """All by which a record is found."""
    prefixes = {
        word[:length]
        for word in search_text.split()
        for length in _PREFIX_LENGTHS
        if length <= len(word)
    }
    return _terms(table, [_EVERY_RECORD, *facets, *(("word", prefix) for prefix in prefixes)])


def index_record(
    connection: Connection, table: Table, row: Mapping[Any, Any], facets: Iterable[Facet]
) -> None:
    """Terms that the record has already are left as they are."""
    terms = terms_of(table, row["search_text"], facets)
    record = {"created_at": row["created_at"], "record_id": row["id"]}
    insert_missing(connection, search_terms, [record | {"term": term} for term in terms])


def indexed_under(table: Table, facet: Facet) -> Select[Any]:
    return select(search_terms.c.record_id).where(search_terms.c.term.in_(_terms(table, [facet])))


def search_page(
    connection: Connection,
    table: Table,
    columns: Sequence[ColumnElement[Any]],
    query: RecordQuery,
    facets: Iterable[Facet],
) -> tuple[Sequence[Row[Any]], str | None]:
    words = words_of(query.text or "")
    wanted = [
        *facets,
        ("unit", query.unit),
        ("actor", query.actor),
        *(("model", model) for model in query.model),
        *(("tag", tag) for tag in query.tag),
        *(("word", _indexed_prefix(word)) for word in words[:_MAX_SEARCH_WORDS]),
    ]
    keys = (search_terms.c.created_at, search_terms.c.record_id)
    window = []
    if query.since:
        window.append(search_terms.c.created_at >= to_microseconds(query.since))
    if query.until:
        # SQLite seeks to one upper bound only. `+ 0` leaves that to the cursor, which is tighter.
        created_at = search_terms.c.created_at + 0 if query.cursor else search_terms.c.created_at
        window.append(created_at < to_microseconds(query.until))
    terms = _terms(table, wanted) or _terms(table, [_EVERY_RECORD])
    rarest, *others = _by_rarity(connection, terms, [*window, *after_cursor(keys, query.cursor)])
    statement = (
        select(*columns)
        .join_from(search_terms, table, table.c.id == search_terms.c.record_id)
        .where(search_terms.c.term == rarest, *window)
        .where(*map(_also_has, others))
        .where(*(table.c.search_text.contains(f" {word}") for word in words))
    )
    return fetch_page(connection, statement, keys, query)


def _indexed_prefix(word: str) -> str:
    return word[: max(length for length in _PREFIX_LENGTHS if length <= len(word))]


def _terms(table: Table, facets: Iterable[Facet]) -> list[int]:
    texts = {f"{table.name}\n{field}\n{value}" for field, value in facets if value is not None}
    return sorted(
        int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
        for text in texts
    )


def _by_rarity(
    connection: Connection, terms: list[int], window: list[ColumnElement[bool]]
) -> list[int]:
    """The rarer a term, the further back its hundredth record lies, if it has that many."""
    if len(terms) == 1:
        return terms
    depths = connection.execute(
        select(
            *(
                select(search_terms.c.created_at)
                .where(search_terms.c.term == term, *window)
                .order_by(search_terms.c.created_at.desc())
                .offset(_RARITY_DEPTH)
                .limit(1)
                .scalar_subquery()
                for term in terms
            )
        )
    ).one()
    return [term for _, term in sorted(zip((depth or 0 for depth in depths), terms, strict=True))]


_OTHER = search_terms.alias("other")


def _also_has(term: int) -> ColumnElement[bool]:
    return exists().where(
        _OTHER.c.term == term,
        _OTHER.c.created_at == search_terms.c.created_at,
        _OTHER.c.record_id == search_terms.c.record_id,
    )
