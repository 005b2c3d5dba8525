"""What following an issue to its release needs, and each repository's status."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("issues", sa.Column("is_stale", sa.Boolean(), nullable=False, server_default=sa.false()))
    # What is stored was read by older rules, so the next sync reads it again.
    op.execute("UPDATE issues SET is_stale = true WHERE snapshot IS NOT NULL")
    op.add_column("tended", sa.Column("newest_release", sa.Text(), nullable=True))
    op.create_table(
        "statuses",
        sa.Column("repository_id", sa.Integer(), nullable=False),
        sa.Column("is_provider", sa.Boolean(), nullable=False),
        sa.Column("settings_problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["repository_id"], ["repositories.id"], name=op.f("fk_statuses_repository_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("repository_id", name=op.f("pk_statuses")),
    )
    op.create_table(
        "issue_types",
        sa.Column("repository_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository_id"], ["repositories.id"], name=op.f("fk_issue_types_repository_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("repository_id", "kind", name=op.f("pk_issue_types")),
    )
