"""Each repository's last backtest, for going on after a stop and for the dashboard."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table, keys, value in (("backtests", [], "run"), ("backtest_parts", ["part"], "judgements")):
        op.create_table(
            table,
            sa.Column("repository_id", sa.Integer(), nullable=False),
            *(sa.Column(key, sa.Integer(), nullable=False) for key in keys),
            sa.Column(value, sa.LargeBinary(), nullable=False),
            sa.ForeignKeyConstraint(
                ["repository_id"], ["repositories.id"], name=op.f(f"fk_{table}_repository_id"), ondelete="CASCADE"
            ),
            sa.PrimaryKeyConstraint("repository_id", *keys, name=op.f(f"pk_{table}")),
        )
