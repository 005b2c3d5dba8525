import time

import pytest

from bot.history.clones import Clone, is_current
from rules.history import HistoryError


def test_a_clone_follows_commits_tags_and_the_default_branch(builder, open_history, home):
    builder.commit("First", {"a": "1"}, tag="v1.0.0")
    clone = Clone(builder.directory.as_uri(), home)
    assert clone.if_present is None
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
    assert clone.if_present is None


@pytest.fixture
def clone(builder, home):
    builder.commit("First", {"a": "1"}, tag="v1.0.0")
    clone = Clone(builder.directory.as_uri(), home)
    clone.update()
    return clone


@pytest.mark.parametrize("lock", ["refs/heads/main.lock", "packed-refs.lock", "HEAD.lock"])
def test_a_lock_left_by_a_killed_git_costs_one_line(clone, builder, open_history, caplog, lock):
    (clone.path / lock).touch()
    head = builder.commit("Second", {"a": "2"})
    clone.update()
    clone.update()
    assert open_history(clone.path).head == head
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("damaged", ["objects/pack/*.pack", "HEAD", "packed-refs", "config"])
def test_a_damaged_clone_is_made_again_once_it_has_failed_a_reader(clone, builder, open_history, caplog, damaged):
    for file in clone.path.glob(damaged):
        file.chmod(0o600)
        file.write_bytes(b"\xff" * 100)
    with pytest.raises(HistoryError):
        open_history(clone.path).changes(["a"])
    assert not clone.is_current()
    clone.update()
    history = open_history(clone.path)
    assert history.read(history.head, "a") == b"1"
    assert len(caplog.messages) == 1


def test_a_sound_clone_outlives_a_question_about_an_object_that_never_was(clone, open_history, caplog):
    with pytest.raises(HistoryError):
        open_history(clone.path).blob("1" * 40)
    assert not clone.is_current()
    clone.update()
    assert clone.is_current()
    assert not caplog.messages


@pytest.mark.parametrize(
    ("fetched", "pushed", "expected"),
    [(-10, -20, True), (-10, -5, False), (-10, 5, False), (-4000, None, False), (9000, None, False), (-10, 9000, True)],
)
def test_what_is_current(fetched, pushed, expected):
    assert is_current(time.time() + fetched, pushed and time.time() + pushed) is expected
