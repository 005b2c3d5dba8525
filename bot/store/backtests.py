"""Each repository's last backtest. It is saved in parts, so that one that was stopped can go on."""

from collections.abc import Sequence
from datetime import date, datetime

from msgspec import Struct, field, json
from sqlalchemy import Column, Connection, Integer, LargeBinary, Table, delete, select

from bot.store.database import upsert
from bot.store.metadata import metadata, repository_column
from rules.backtest import Judgement, Moment

backtests = Table("backtests", metadata, repository_column(), Column("run", LargeBinary, nullable=False))
backtest_parts = Table(
    "backtest_parts",
    metadata,
    repository_column(),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("judgements", LargeBinary, nullable=False),
)


class Backtest(Struct, frozen=True, kw_only=True):
    started_at: datetime
    since: date | None = None
    clone: str | None = None
    finished: bool = False
    issues: int = 0  # those replayed so far
    without_outcome: int = 0  # those of them that judge nothing
    unread: int = 0  # verdicts for which history could not be read, or not in time
    reached: dict[Moment, int] = field(default_factory=dict)  # the last issue that is saved
    parts: int = 0


def begin_backtest(connection: Connection, repository_id: int, run: Backtest) -> None:
    """Replaces the last one."""
    connection.execute(delete(backtest_parts).where(backtest_parts.c.repository_id == repository_id))
    save_backtest(connection, repository_id, run)


def save_backtest(
    connection: Connection, repository_id: int, run: Backtest, judgements: Sequence[Judgement] = ()
) -> None:
    """The judgements are those of the run's latest part."""
    values = {"run": json.encode(run)}
    insert = upsert(connection, backtests).values(repository_id=repository_id, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["repository_id"], set_=values))
    if judgements:
        values = {"judgements": json.encode(judgements)}
        insert = upsert(connection, backtest_parts).values(repository_id=repository_id, part=run.parts, **values)
        connection.execute(insert.on_conflict_do_update(index_elements=["repository_id", "part"], set_=values))


def load_backtest(connection: Connection, repository_id: int) -> Backtest | None:
    stored = connection.scalar(select(backtests.c.run).where(backtests.c.repository_id == repository_id))
    return json.decode(stored, type=Backtest) if stored else None


def load_judgements(connection: Connection, repository_id: int) -> list[Judgement]:
    """Those of the moment `opened` first, each moment's by number."""
    wanted = select(backtest_parts.c.judgements).where(backtest_parts.c.repository_id == repository_id)
    parts = connection.scalars(wanted.order_by(backtest_parts.c.part))
    return [each for part in parts for each in json.decode(part, type=list[Judgement])]
