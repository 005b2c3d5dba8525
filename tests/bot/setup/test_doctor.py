import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.store.database import Database
from bot.store.repositories import all_repositories


def doctor(world, app=True, **variables):
    return CliRunner().invoke(main, ["doctor"], env=world.variables(app) | variables, catch_exceptions=False)


@pytest.mark.parametrize(("app", "url"), [(True, "postgresql"), (False, "sqlite")])
def test_a_sound_installation_passes_and_nothing_is_written(world, postgres, tmp_path, app, url):
    url = postgres.new_database() if url == "postgresql" else f"sqlite:///{tmp_path}/doctor.sqlite"
    result = doctor(world, app, DATABASE_URL=url)
    assert (result.exit_code, "3 resources, 3 releases" in result.output) == (0, True), result.output
    assert world.github.writes == []
    with Database(url).reading() as connection:
        assert [each.name for each in all_repositories(connection)] == [world.repository.name]


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"TFTRIAGE_WEBHOOK_SECRET": "", "TFTRIAGE_REPOS": ""}, "TFTRIAGE_WEBHOOK_SECRET is not set"),
        ({"TFTRIAGE_APP_ID": "1"}, "Check TFTRIAGE_APP_ID"),
        ({"TFTRIAGE_PRIVATE_KEY": "app.pem"}, "not its path"),
        ({"DATABASE_URL": "mysql:///triage"}, "Check DATABASE_URL"),
        ({"TFTRIAGE_GIT_URL": "/nowhere"}, "Check TFTRIAGE_GIT_URL"),
        ({"TFTRIAGE_REPOS": "example/misspelt"}, "/installations/new"),
        ({"TFTRIAGE_REPOS": "nobody"}, "on none of its repositories"),
    ],
)
def test_a_fault_in_the_settings_comes_with_its_remedy(world, variables, advice):
    result = doctor(world, **variables)
    assert (result.exit_code, advice in result.output) == (1, True), result.output


def test_missing_permissions_and_a_wrong_webhook_are_named(world):
    world.github.permissions["issues"] = "read"
    world.github.events.remove("push")
    world.github.hooks.url = "https://triage.example/"
    output = doctor(world).output
    assert "lacks issues: write, the push event" in output
    assert "does not end in /webhook" in output
