"""Superseded test sets, challenges, further looks, near repeats, and what verification walks."""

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


def scored_columns() -> list[sa.Column]:
    return [
        sa.Column("fit_id", sa.Text(), sa.ForeignKey("fits.id"), nullable=False),
        sa.Column("matrix_id", sa.Text(), sa.ForeignKey("matrices.id"), nullable=False),
        sa.Column("evaluated_rows", sa.LargeBinary(), nullable=True),
    ]
