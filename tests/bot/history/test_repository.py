import pytest

from rules.history import HistoryError, first_release


def change_of(history, commit):
    return next(change for change in history.changes(["p/"]) if change.commit == commit)


def test_reads_files_and_tells_absent_ones(builder, open_history):
    head = builder.commit("Start", {"p/a.go": "one\n", "vendor/x/b.go": "two\n"})
    history = open_history()
    assert history.read(head, "p/a.go") == b"one\n"
    assert history.blob(history.files(head, "p/")["p/a.go"]) == b"one\n"
    assert [(line.path, line.number) for line in history.grep(head, "one|two", ["**/*.go"])] == [("p/a.go", 1)]
    for path in ("p", "p/b.go", "q/r/a.go", "p/a.go/x", "../a.go", "./p/a.go", "/p/a.go", "p//a.go", "a\nb", "a b.go"):
        assert history.read(head, path) is None
    assert history.read(head, "x/" * 5000 + "a.go") is None


def test_a_merge_is_one_change_whose_steps_can_be_listed(builder, open_history):
    builder.commit("Start", {"p/a.go": "1"}, "v1.0.0")
    builder.git("switch", "-qc", "topic")
    steps = [builder.commit("First", {"p/a.go": "2"}), builder.commit("Second", {"p/b.go": "3"})]
    builder.git("switch", "-q", "main")
    builder.git("merge", "-q", "--no-ff", "topic", "-m", "Merge pull request #7 from a/topic")
    history = open_history()
    (merge,) = history.changes(["p/"], after=history.releases.find("1.0.0"))
    assert history.change_of_pr(7) == merge
    assert [file.path for file in history.touched(merge)] == ["p/a.go", "p/b.go"]
    assert [(step.commit, step.position) for step, _ in history.merged(merge)] == [(each, 1) for each in steps]
    assert history.merged(history.revisions("p/a.go")[0][0]) == []


@pytest.mark.parametrize(
    ("subject", "path", "number"),
    [
        ("Mend it (#12)", "p/a.go", 12),
        ("Mend #3 (#11) (#12).", "p/a.go", 12),
        ("Mend a crash #12", "p/a.go", 12),
        ("including #12 fixes #3", "p/a.go", 12),
        ("including #12", "p/CHANGELOG.md", None),
        ("Mend a crash, fixes #3", "p/a.go", None),
        ("fixes #3 #4", "p/a.go", None),
        ('Revert "Mend it (#12)"', "p/a.go", None),
    ],
)
def test_pull_request_of_a_squash(builder, open_history, monkeypatch, subject, path, number):
    monkeypatch.setattr("bot.history.log._MERGED_BY_GITHUB", "tftriage@example.invalid")
    builder.commit(subject, {path: "1"})
    assert open_history().changes(["p/"])[0].pr == number


def test_a_number_in_a_pushed_commit_is_no_pull_request(builder, open_history):
    builder.commit("fix: regression #12", {"p/a.go": "1"})
    assert open_history().changes(["p/"])[0].pr is None


@pytest.mark.parametrize("how", ["trailer", "plain", "number", "retyped", "reverted", "unrelated"])
def test_a_patch_release_holds_what_was_picked(builder, open_history, how):
    builder.commit("Start", {"p/a.go": "1\n\n\n\n\n\n\nend\n"}, "v1.0.0")
    if how != "retyped":
        builder.commit("Feature", {"p/a.go": "1\n\n\n\n\n\n\nmore\n"})
    mended = (builder.directory / "p/a.go").read_text().replace("1", "2")
    fix = builder.commit("Mend it (#5)" if how == "number" else "Mend it", {"p/a.go": mended}, "v1.1.0")
    builder.git("switch", "-qc", "patch", "v1.0.0")
    if how in ("trailer", "plain", "reverted"):
        builder.git("cherry-pick", *(["-x"] if how == "trailer" else []), fix)
    if how == "reverted":
        builder.git("revert", "--no-edit", "HEAD")
    own = {"number": ("Backport (#5)", "3"), "retyped": ("Backport", mended), "unrelated": ("Mend it", "4")}
    if how in own:
        builder.commit(own[how][0], {"p/a.go": own[how][1]})
    builder.git("tag", "v1.0.1")
    builder.git("switch", "-q", "main")
    history = open_history()
    expected = "1.1.0" if how in ("reverted", "unrelated") else "1.0.1"
    assert first_release(history, change_of(history, fix), "1.0.0").version == expected


def test_a_release_from_a_branch_that_was_merged_later(builder, open_history):
    builder.commit("Start", {"p/a.go": "1"}, "v1.0.0")
    builder.git("switch", "-qc", "patch")
    builder.commit("Hotfix", {"p/a.go": "2"}, "v1.0.1")
    builder.git("switch", "-q", "main")
    feature = builder.commit("Feature", {"p/b.go": "1"})
    builder.git("merge", "-q", "patch", "-m", "Merge branch 'patch'")
    builder.git("tag", "v1.1.0")
    history = open_history()
    assert first_release(history, change_of(history, feature)).version == "1.1.0"
    assert first_release(history, history.changes(["p/a.go"])[-1]).version == "1.0.1"


def test_tags_that_are_no_answer(builder, open_history):
    builder.commit("Start", {"p/a.go": "1"}, "v1.0.0")
    builder.git("tag", "v9.0.0")
    builder.git("tag", "v0.1.0", "-m", "a tree", "HEAD^{tree}")
    builder.commit("Next", {"p/a.go": "2"}, "v1.1.0")
    builder.commit("Next", {"p/a.go": "3"}, "v1.2.0")
    fix = builder.commit("Mend", {"p/a.go": "4"}, "v1.0.5")
    builder.git("tag", "nightly")
    builder.git("tag", "v2.0.0-rc1")
    builder.commit("Release", {}, "v2.0.0")
    later = builder.commit("Mend more", {"p/a.go": "5"}, "v2.1.0-rc1")
    history = open_history()
    assert history.releases.find("0.1.0") is None
    assert first_release(history, change_of(history, fix), "1.0.0").version == "2.0.0"
    assert first_release(history, change_of(history, later), "1.0.0").version == "2.1.0-rc1"


def test_a_long_history_is_indexed_in_batches(builder, open_history, monkeypatch):
    monkeypatch.setattr("bot.history.mainline._BATCH", 2)
    commits = [builder.commit("Next", {"p/a.go": str(each)}) for each in range(5)]
    assert [(change.position, change.commit) for change in open_history().changes(["p/"])] == list(enumerate(commits))


def test_the_index_follows_new_commits_and_a_rewritten_branch(builder, open_history):
    start = builder.commit("Start", {"p/a.go": "1"})
    early = open_history()
    assert len(early.changes(["p/a.go"])) == 1
    builder.commit("Dropped", {"p/a.go": "2"})
    assert len(open_history().changes(["p/a.go"])) == 2
    builder.git("reset", "-q", "--hard", start)
    builder.commit("Kept", {"p/a.go": "3"})
    assert [change.subject for change in open_history().changes(["p/a.go"])] == ["Start", "Kept"]
    assert len(early.changes(["p/a.go"])) == 1


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_an_incomplete_clone_refuses_and_fetches_nothing(builder, open_history, tmp_path, option):
    builder.commit("Start", {"p/a.go": "1"})
    builder.commit("Next", {"p/a.go": "2"})
    builder.git("config", "uploadpack.allowFilter", "true")
    builder.git("clone", "-q", "--bare", option, builder.directory.as_uri(), str(tmp_path / "clone"))
    history = open_history(tmp_path / "clone")
    for _ in range(2):
        with pytest.raises(HistoryError):
            history.blob(history.revisions("p/a.go")[0][1].new_blob)


@pytest.mark.parametrize("lost", ["HEAD:p/a.go", "HEAD:p", "HEAD^{tree}"])
def test_a_lost_object_is_not_a_deleted_file(builder, open_history, lost):
    head = builder.commit("Start", {"p/a.go": "1"})
    name = builder.git("rev-parse", lost)
    (builder.directory / ".git/objects" / name[:2] / name[2:]).unlink()
    with pytest.raises(HistoryError):
        open_history().read(head, "p/a.go")
