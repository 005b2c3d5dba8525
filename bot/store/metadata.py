"""What all tables share. Each table is defined beside its queries; every change to one needs a migration."""

from sqlalchemy import Column, ForeignKey, Integer, MetaData

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def repository_column(primary_key: bool = True) -> Column[int]:
    """Deleting a repository deletes all that is kept about it."""
    owner = ForeignKey("repositories.id", ondelete="CASCADE")
    return Column("repository_id", Integer, owner, primary_key=primary_key, nullable=False)
