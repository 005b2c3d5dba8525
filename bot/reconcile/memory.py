"""Forgetting an issue that is gone."""

import time

from sqlalchemy import Connection

from bot.store.actions import drop_actions_of
from bot.store.commands import drop_commands_of
from bot.store.issues import delete_issue, load_cases
from bot.store.tended import stop_tending


def forget_issue(connection: Connection, repository_id: int, number: int) -> None:
    """It was deleted or transferred. One that was never stored is left alone, as it may only be too new to read."""
    if not load_cases(connection, repository_id, [number]):
        return
    delete_issue(connection, repository_id, number, time.time())
    drop_actions_of(connection, repository_id, number)
    drop_commands_of(connection, repository_id, number)
    stop_tending(connection, repository_id, number)
