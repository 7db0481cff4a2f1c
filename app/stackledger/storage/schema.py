"""The tables, as queries see them. Migrations build them, and a test holds the two together.

Times are microseconds since 1970 in UTC. A `document` is the JSON of a record as it was first
returned; the columns beside it repeat what queries and rules need.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

metadata = MetaData()


def _required(name: str, kind: Any = Text, *extras: Any) -> Column[Any]:
    return Column(name, kind, *extras, nullable=False)


def _key(name: str, kind: Any = Text, *extras: Any) -> Column[Any]:
    return Column(name, kind, *extras, primary_key=True, autoincrement=False)


def _record(name: str, *columns: Column[Any] | Index) -> Table:
    return Table(
        name,
        metadata,
        _key("id"),
        _required("project", Text, ForeignKey("projects.name")),
        _required("seq", BigInteger),
        _required("created_at", BigInteger),
        _required("actor"),
        Column("name", Text),
        _required("fingerprint"),
        *columns,
        _required("search_text"),
        _required("document"),
        Index(f"{name}_by_fingerprint", "project", "fingerprint"),
    )


projects = Table(
    "projects",
    metadata,
    _key("name"),
    Column("description", Text),
    _required("actor"),
    _required("created_at", BigInteger),
    _required("head_seq", BigInteger),
    _required("head_hash"),
    _required("head_at", BigInteger),
    # Its overlaps were found by an earlier release's rules.
    Column("needs_recheck", Boolean, nullable=False, server_default=false()),
)

tokens = Table(
    "tokens",
    metadata,
    _key("id"),
    _required("secret_hash"),
    _required("name"),
    _required("role"),
    Column("project", Text, ForeignKey("projects.name")),
    _required("actor"),
    _required("created_at", BigInteger),
    Column("expires_at", BigInteger),
    Column("revoked_at", BigInteger),
    Index("tokens_by_secret", "secret_hash", unique=True),
)

ledger = Table(
    "ledger",
    metadata,
    _key("project", Text, ForeignKey("projects.name")),
    _key("seq", BigInteger),
    _required("created_at", BigInteger),
    _required("actor"),
    _required("action"),
    _required("concerns"),
    _required("details"),
    _required("previous_hash"),
    _required("hash"),
    Index("ledger_by_action", "project", "action", "seq"),
    Index("ledger_by_concern", "project", "concerns", "seq"),
)

# The records that an entry's details name, beside the one that it concerns.
ledger_mentions = Table(
    "ledger_mentions",
    metadata,
    _key("project", Text, ForeignKey("projects.name")),
    _key("record_id"),
    _key("seq", BigInteger),
    sqlite_with_rowid=False,
)

matrices = _record(
    "matrices",
    _required("role"),
    _required("n_rows", BigInteger),
    _required("layout"),
    Column("cohort", Text),
    _required("withdrawn", Boolean),
    Column("trace_blob", Text),  # Set while the values are erased.
    Column("download_seq", BigInteger),
    Column("superseded_by", Text),
    Column("budget", Text),  # For challenges: JSON, with the entry that granted it.
    Column("amendments", Text),  # JSON: what is known of it beyond its declaration.
    Column("checksum", Double),  # Finds an upload that differs by arithmetic noise alone.
    Index("matrices_by_role", "project", "role", "seq"),
    Index("matrices_by_successor", "superseded_by"),
    Index("matrices_by_checksum", "project", "n_rows", "checksum"),
)

# Each overlap stands twice, once from the side of each matrix.
overlaps = Table(
    "matrix_overlaps",
    metadata,
    _key("matrix_id", Text, ForeignKey("matrices.id")),
    _key("other_id", Text, ForeignKey("matrices.id")),
    _key("found_by"),
    _required("n_units", BigInteger),
    _required("links", LargeBinary),
)

fits = _record(
    "fits",
    Column("matrix_id", Text, ForeignKey("matrices.id")),
    Index("fits_by_matrix", "matrix_id", "seq"),
)
# Last in the row, so that SQLite reads the columns before it without walking through it.
fits.append_column(Column("diagnostics", Text))


def _scored() -> list[Column[Any]]:
    return [
        _required("fit_id", Text, ForeignKey("fits.id")),
        _required("matrix_id", Text, ForeignKey("matrices.id")),
        Column("evaluated_rows", LargeBinary),  # A bit per row; null where all were evaluated.
    ]


evaluations = _record(
    "evaluations",
    *_scored(),
    Index("evaluations_by_fit", "fit_id", "seq"),
    Index("evaluations_by_matrix", "matrix_id", "seq"),
)

# What an evaluation scores beyond its first fit on its first test matrix.
further_looks = Table(
    "further_looks",
    metadata,
    _key("project", Text, ForeignKey("projects.name")),
    _key("seq", BigInteger),
    _required("created_at", BigInteger),
    _required("actor"),
    _required("evaluation_id", Text, ForeignKey("evaluations.id")),
    *_scored(),
    Index("further_looks_by_matrix", "matrix_id", "seq"),
)

challenges = _record(
    "challenges",
    *_scored(),
    _required("won", Boolean),
    Index("challenges_by_matrix", "matrix_id", "seq"),
)

search_terms = Table(
    "search_terms",
    metadata,
    _key("term", BigInteger),
    _key("created_at", BigInteger),
    _key("record_id"),
    Index("search_terms_by_record", "record_id"),
    sqlite_with_rowid=False,
)

registry_entries = Table(
    "registry_entries",
    metadata,
    _key("project", Text, ForeignKey("projects.name")),
    _key("name"),
    Column("description", Text),
    _required("archived", Boolean),
    _required("created_at", BigInteger),
    Index("registry_entries_by_time", "project", "created_at"),
)

registry_versions = Table(
    "registry_versions",
    metadata,
    _key("project", Text, ForeignKey("projects.name")),
    _key("name"),
    _key("version", Integer),
    _required("fit_id", Text, ForeignKey("fits.id")),
    Column("description", Text),
    _required("seq", BigInteger),
    _required("created_at", BigInteger),
    _required("actor"),
    Index("registry_versions_by_fit", "fit_id", "name", unique=True),
)

alias_moves = Table(
    "alias_moves",
    metadata,
    _key("project", Text, ForeignKey("projects.name")),
    _key("name"),
    _key("seq", BigInteger),
    _required("alias"),
    Column("version", Integer),
    Column("previous_version", Integer),
    Column("reason", Text),
    _required("created_at", BigInteger),
    _required("actor"),
    Index("alias_moves_by_alias", "project", "name", "alias", "seq"),
)


def _of_series(name: str, *columns: Column[Any] | Index) -> Table:
    """Origins, targets and `as_of` are integers that sort as the times in `document` do."""
    return Table(
        name,
        metadata,
        _key("project", Text, ForeignKey("projects.name")),
        _key("seq", BigInteger),
        _required("created_at", BigInteger),
        _required("actor"),
        _required("series_id"),
        *columns,
        _required("document"),
    )


series = _of_series(
    "series", _required("name"), Index("series_by_name", "project", "name", unique=True)
)

series_rounds = _of_series(
    "series_rounds",
    _required("fit_id", Text, ForeignKey("fits.id")),
    *(_required(name, BigInteger) for name in ("origin", "first_target", "last_target")),
    Index("series_rounds_by_origin", "series_id", "origin", "seq"),
    Index("series_rounds_by_target", "series_id", "last_target"),
    Index("series_rounds_by_seq", "series_id", "seq"),
)

series_releases = _of_series(
    "series_releases",
    *(_required(name, BigInteger) for name in ("as_of", "first_target", "last_target")),
    Index("series_releases_by_time", "series_id", "as_of"),
    Index("series_releases_by_target", "series_id", "last_target"),
    Index("series_releases_by_seq", "series_id", "seq"),
)

analyses = Table(
    "analyses",
    metadata,
    _key("id"),
    _required("project", Text, ForeignKey("projects.name")),
    _required("fit_id", Text, ForeignKey("fits.id")),
    _required("kind"),
    _required("options"),
    _required("status"),
    _required("progress", Double),
    _required("actor"),
    _required("created_at", BigInteger),
    Column("finished_at", BigInteger),
    Column("error", Text),
    Column("result", Text),
    Index("analyses_by_fit", "fit_id", "created_at"),
    Index("analyses_by_project", "project"),
    Index("analyses_by_status", "status", "created_at"),
)

workers = Table("workers", metadata, _key("id"), _required("beat_at", BigInteger))
