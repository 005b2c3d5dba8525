import pytest

from bot.environment import read_environment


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
