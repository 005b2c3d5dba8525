import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import bot.store
from bot.store.database import Database, UnusableDatabase
from bot.store.metadata import metadata
from bot.store.repositories import all_repositories, ensure_repository

OPEN = "import sys; from bot.store.database import Database; "


def test_the_migrations_build_the_tables_that_the_code_declares(database):
    for module in pkgutil.iter_modules(bot.store.__path__):
        import_module(f"bot.store.{module.name}")
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_that_start_together_all_get_a_migrated_database(database_url):
    script = OPEN + "import alembic.command; print(flush=True); input(); Database(sys.argv[1])"
    command = [sys.executable, "-c", script, database_url]
    replicas = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        replica.stdin.write(b"\n")
        replica.stdin.close()
    assert [replica.wait() for replica in replicas] == [0, 0, 0]


def test_an_up_to_date_database_opens_without_alembic(database, database_url):
    script = OPEN + "Database(sys.argv[1]); print('alembic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, database_url], text=True) == "False\n"


def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(KeyError), database.writing() as connection:
        ensure_repository(connection, "acme/terraform-provider-cloud")
        raise KeyError
    with database.reading() as connection:
        assert all_repositories(connection) == []


def test_a_schema_from_a_newer_version_is_refused(database, database_url):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnusableDatabase, match="newer tftriage"):
        Database(database_url)


def test_sqlite_is_refused_on_app_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("GAE_INSTANCE", "aef-default-1")
    with pytest.raises(UnusableDatabase, match="App Engine"):
        Database(f"sqlite:///{tmp_path}/tftriage.sqlite")
    assert not (tmp_path / "tftriage.sqlite").exists()


def test_the_short_spelling_of_postgresql_works_on_app_engine(monkeypatch, postgres):
    monkeypatch.setenv("GAE_INSTANCE", "aef-default-1")
    database = Database(postgres.new_database().replace("postgresql://", "postgres://"))
    assert not database.is_sqlite
    database.close()


@pytest.mark.parametrize("url", ["hunter2", "mysql://me:hunter2@/db", "sqlite://", "postgresql://me:hunter2@h:x/db"])
def test_a_bad_url_is_explained_and_not_echoed(url):
    with pytest.raises(UnusableDatabase, match="DATABASE_URL must look like") as refusal:
        Database(url)
    assert "hunter2" not in str(refusal.value)


def test_a_database_that_is_down_is_named_without_its_password(tmp_path):
    with pytest.raises(UnusableDatabase, match="cannot be opened") as refusal:
        Database(f"postgresql://me:hunter2@/db?host={tmp_path}")
    assert "hunter2" not in str(refusal.value)
