import pytest

from bot.history.clones import Clone
from rules.history import HistoryError


def test_a_clone_follows_commits_tags_and_the_default_branch(builder, open_history, home):
    builder.commit("First", {"a": "1"}, tag="v1.0.0")
    clone = Clone(builder.directory.as_uri(), home)
    assert clone.fetched_at == 0
    stages = []
    clone.update(on_progress=lambda stage, percent: stages.append((stage, percent)))
    assert ("Receiving objects", 100) in stages

    builder.git("branch", "--move", "trunk")
    builder.git("tag", "--delete", "v1.0.0")
    head = builder.commit("Second", {"a": "2"}, tag="v1.1.0")
    clone.update()

    history = open_history(clone.path)
    assert history.head == head
    assert [release.version for release in history.releases] == ["1.1.0"]


def test_neither_token_nor_address_is_kept_in_the_clone(builder, home):
    builder.commit("First", {"a": "1"})
    clone = Clone(builder.directory.as_uri(), home)
    clone.update(token="ghs_secret")
    config = (clone.path / "config").read_text()
    assert "extraHeader" not in config
    assert str(builder.directory) not in config


def test_an_interrupted_clone_is_started_again(builder, open_history, home):
    head = builder.commit("First", {"a": "1"})
    clone = Clone(builder.directory.as_uri(), home)
    (clone.path / "objects").mkdir(parents=True)
    clone.update()
    assert open_history(clone.path).head == head


def test_an_unreachable_source_gives_the_reason(tmp_path, home):
    clone = Clone(str(tmp_path / "absent"), home)
    with pytest.raises(HistoryError, match="does not exist"):
        clone.update()
    assert clone.fetched_at == 0
