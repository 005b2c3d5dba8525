import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.history.builder import HistoryBuilder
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
        ({"TFTRIAGE_GIT_URL": "/nowhere"}, "its settings are not known yet, so nothing is written to it"),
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


@pytest.mark.parametrize(
    ("version", "is_fault"), [("2.30.2", True), ("2.39.5 (Apple Git-154)", False), ("3.0.0", False)]
)
def test_git_must_be_new_enough(tmp_path, version, is_fault):
    (tmp_path / "git").write_text(f"#!/bin/sh\necho 'git version {version}'\n")
    (tmp_path / "git").chmod(0o755)
    output = CliRunner().invoke(main, ["doctor"], env={"PATH": str(tmp_path)}).output
    assert ("Install git 2.32 or later" in output) is is_fault


def test_an_old_enterprise_server_is_named(world):
    world.github.missing_fields = {"duplicateOf"}
    result = doctor(world)
    assert (result.exit_code, "needs GitHub Enterprise Server 3.18" in result.output) == (1, True)


def test_a_broken_settings_file_is_named_and_inspect_is_pointed_to(world):
    world.provider.commit("Configure the bot", {".github/tftriage.yml": "behaviors:\n  comment: false\n"})
    result = doctor(world)
    assert (result.exit_code, "Mend .github/tftriage.yml" in result.output) == (1, True)
    assert f"tftriage inspect --repo {world.repository.name}" in result.output


@pytest.mark.parametrize(("repos", "status"), [("example/website", 1), ("example", 0)])
def test_a_repository_that_is_no_provider_is_a_fault_only_where_it_was_named(world, repos, status):
    HistoryBuilder(world.git_root / "example/website").commit("Start", {"index.html": "Hello"})
    world.github.add_repository("example/website")
    result = doctor(world, TFTRIAGE_REPOS=repos)
    assert (result.exit_code, "not a Terraform provider" in result.output) == (status, True), result.output
