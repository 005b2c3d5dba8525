import pytest
from sqlalchemy.exc import SQLAlchemyError

from bot.common.logs import describe
from bot.github.errors import Refused
from bot.store.inbox import inbox


def test_our_own_errors_keep_their_message_without_credentials():
    error = Refused(401, "ghs_42_eyJhbGci.payload.c2ln was refused at https://me:hunter2@github.example/x")
    assert describe(error) == "Refused: [hidden] was refused at https://[hidden]@github.example/x"


def test_an_error_that_could_quote_an_issue_gives_only_its_place():
    with pytest.raises(ValueError) as raised:
        int("an issue's text")
    assert describe(raised.value).startswith("ValueError at common/test_logs.py:")
    assert "text" not in describe(raised.value)


def test_a_database_error_shows_no_row(database):
    with pytest.raises(SQLAlchemyError) as raised, database.writing() as connection:
        connection.execute(inbox.insert().values(guid="private text"))
    assert "private text" not in describe(raised.value)
