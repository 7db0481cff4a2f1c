"""Superseded test sets, challenges, further looks, near repeats, series, and verification."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Comparing matrices needs their blobs, so the service does that when it has opened the data.
    op.add_column(
        "projects",
        sa.Column("needs_recheck", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.execute("UPDATE projects SET needs_recheck = name IN (SELECT project FROM matrices)")

    op.add_column("matrices", sa.Column("superseded_by", sa.Text(), nullable=True))
    op.add_column("matrices", sa.Column("budget", sa.Text(), nullable=True))
    op.add_column("matrices", sa.Column("amendments", sa.Text(), nullable=True))
    op.add_column("matrices", sa.Column("checksum", sa.Double(), nullable=True))
    op.create_index("matrices_by_successor", "matrices", ["superseded_by"])
    op.create_index("matrices_by_checksum", "matrices", ["project", "n_rows", "checksum"])

    op.drop_column("evaluations", "looks_since")
    op.create_table(
        "further_looks",
        sa.Column("project", sa.Text(), sa.ForeignKey("projects.name"), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("evaluation_id", sa.Text(), sa.ForeignKey("evaluations.id"), nullable=False),
        *scored_columns(),
        sa.PrimaryKeyConstraint("project", "seq"),
    )
    op.create_index("further_looks_by_matrix", "further_looks", ["matrix_id", "seq"])

    op.create_table(
        "challenges",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("project", sa.Text(), sa.ForeignKey("projects.name"), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        *scored_columns(),
        sa.Column("won", sa.Boolean(), nullable=False),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
    )
    op.create_index("challenges_by_fingerprint", "challenges", ["project", "fingerprint"])
    op.create_index("challenges_by_matrix", "challenges", ["matrix_id", "seq"])

    op.drop_column("registry_entries", "latest_version")
    op.create_index("search_terms_by_record", "search_terms", ["record_id"])
    op.create_index("analyses_by_project", "analyses", ["project"])
    op.create_table(
        "ledger_mentions",
        sa.Column("project", sa.Text(), sa.ForeignKey("projects.name"), nullable=False),
        sa.Column("record_id", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("project", "record_id", "seq"),
        sqlite_with_rowid=False,
    )
    create_series_tables()


def create_series_tables() -> None:
    def create(table: str, *columns: sa.Column) -> None:
        op.create_table(
            table,
            sa.Column("project", sa.Text(), sa.ForeignKey("projects.name"), nullable=False),
            sa.Column("seq", sa.BigInteger(), nullable=False, autoincrement=False),
            sa.Column("created_at", sa.BigInteger(), nullable=False),
            sa.Column("actor", sa.Text(), nullable=False),
            sa.Column("series_id", sa.Text(), nullable=False),
            *columns,
            sa.Column("document", sa.Text(), nullable=False),
            sa.PrimaryKeyConstraint("project", "seq"),
        )

    def times(own: str) -> list[sa.Column]:
        names = (own, "first_target", "last_target")
        return [sa.Column(name, sa.BigInteger(), nullable=False) for name in names]

    create("series", sa.Column("name", sa.Text(), nullable=False))
    op.create_index("series_by_name", "series", ["project", "name"], unique=True)
    fit_id = sa.Column("fit_id", sa.Text(), sa.ForeignKey("fits.id"), nullable=False)
    create("series_rounds", fit_id, *times("origin"))
    op.create_index("series_rounds_by_origin", "series_rounds", ["series_id", "origin", "seq"])
    create("series_releases", *times("as_of"))
    op.create_index("series_releases_by_time", "series_releases", ["series_id", "as_of"])
    for table in ("series_rounds", "series_releases"):
        op.create_index(f"{table}_by_target", table, ["series_id", "last_target"])
        op.create_index(f"{table}_by_seq", table, ["series_id", "seq"])


def scored_columns() -> list[sa.Column]:
    return [
        sa.Column("fit_id", sa.Text(), sa.ForeignKey("fits.id"), nullable=False),
        sa.Column("matrix_id", sa.Text(), sa.ForeignKey("matrices.id"), nullable=False),
        sa.Column("evaluated_rows", sa.LargeBinary(), nullable=True),
    ]
