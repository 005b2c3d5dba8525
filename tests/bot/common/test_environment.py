import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.common.environment import read_environment


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com/", "https://github.com"),
        ("https://api.example.ghe.com", "https://example.ghe.com"),
        ("https://api.example.test/api/v3", "https://api.example.test"),
    ],
)
def test_pages_and_clones_follow_the_api_address(monkeypatch, api, web):
    monkeypatch.setenv("TFTRIAGE_GITHUB_API_URL", api)
    environment = read_environment()
    assert (environment.web_url, environment.git_url) == (web, web)


def test_it_serves_named_repositories_and_owners_only(monkeypatch):
    monkeypatch.setenv("TFTRIAGE_REPOS", "One/Repo, two")
    served = [read_environment().serves(name) for name in ("one/repo", "Two/any", "one/other", "twos/any")]
    assert served == [True, True, False, False]


@pytest.mark.parametrize(("value", "dry"), [("", False), ("0", False), ("False", False), ("1", True), ("ture", True)])
def test_only_a_clear_no_ends_a_dry_run(monkeypatch, value, dry):
    monkeypatch.setenv("TFTRIAGE_DRY_RUN", value)
    assert read_environment().dry_run is dry


def readable_by_others(path):
    if not path.stat().st_mode & 0o077:
        return []
    return [found for each in path.iterdir() for found in readable_by_others(each)] if path.is_dir() else [path]


@pytest.mark.parametrize("mode", [None, 0o755, 0o1777], ids=["new", "existing", "shared"])
def test_only_its_owner_can_read_what_the_home_holds(home, tmp_path, mode):
    if mode:
        (home / "cache").mkdir(parents=True)
        for name in ("cache/answers", "tftriage.sqlite"):
            (home / name).touch(0o644)
        home.chmod(mode)
    (file := tmp_path / "issues.json").write_text('{"number": 1, "title": "Private"}')
    for command in (["check", str(file)], ["sync", "--from", str(file)]):
        assert CliRunner().invoke(main, [*command, "--no-source"]).exit_code == 0
        assert home.stat().st_mode & 0o7777 == (0o1777 if mode == 0o1777 else 0o700)
    assert (home / "tftriage.sqlite").stat().st_mode & 0o777 == 0o600
    assert [path for path in readable_by_others(home) if path.stat().st_size] == []


def test_a_database_outside_the_home_is_private_too(tmp_path):
    CliRunner().invoke(main, ["status"], env={"DATABASE_URL": f"sqlite:///{tmp_path}/elsewhere.sqlite"})
    assert (tmp_path / "elsewhere.sqlite").stat().st_mode & 0o777 == 0o600
