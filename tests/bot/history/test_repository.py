import subprocess
import sys
from itertools import pairwise

import pytest

from rules.history import HistoryError, first_release
from rules.source.resources import go_paths
from rules.source.source import Source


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


def test_a_file_is_told_from_those_whose_names_end_alike(builder, open_history):
    files = {
        "p/a a.go": "spaced",
        "p/aa.go": "longer",
        "p/a.go": "plain",
        "p/run.go": "executable",
        "p/q/a.go": "below",
    }
    builder.commit("Start", files)
    (builder.directory / "p/run.go").chmod(0o755)
    (builder.directory / "p/link.go").symlink_to("a.go")
    head = builder.commit("Make it run", {})
    history = open_history()
    assert {path: history.read(head, path).decode() for path in files} == files
    assert history.files_in(head, "p").keys() == files.keys() - {"p/q/a.go"}
    assert history.tree_id(head, "p/a.go") is None


def test_objects_are_still_found_after_git_has_packed_them_anew(builder, open_history):
    first = builder.commit("Start", {"a.go": "1", "b.go": "2"})
    builder.git("gc", "--quiet")
    history = open_history()
    assert history.read(first, "a.go") == b"1"
    second = builder.commit("More", {"c.go": "3"})
    builder.git("gc", "--quiet", "--prune=now")
    assert (history.read(first, "b.go"), history.read(second, "c.go")) == (b"2", b"3")


@pytest.mark.parametrize("making", [("worktree", "add", "--quiet"), ("clone", "--quiet", "--shared", ".")])
def test_a_checkout_may_keep_its_objects_in_another(builder, open_history, tmp_path, making):
    head = builder.commit("Start", {"a.go": "1"})
    builder.git(*making, str(tmp_path / "another"))
    assert open_history(tmp_path / "another").read(head, "a.go") == b"1"


def test_a_repository_with_sha256_ids_is_refused_by_name(builder, open_history, tmp_path):
    builder.git("init", "--quiet", "--object-format=sha256", str(tmp_path / "long"))
    builder.git("-C", str(tmp_path / "long"), "commit", "--quiet", "--allow-empty", "--message", "Start")
    history = open_history(tmp_path / "long")
    with pytest.raises(HistoryError, match="no SHA-1 id"):
        history.read(history.head, "a.go")


@pytest.mark.parametrize("certificates", ["absent.pem", "junk.pem"])
def test_objects_are_read_without_the_systems_certificates(builder, tmp_path, monkeypatch, certificates):
    head = builder.commit("Start", {"a.go": "one"})
    (tmp_path / "junk.pem").write_text("junk")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / certificates))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "absent"))
    script = (
        "import sys, pathlib; from bot.history.repository import GitHistory; clone = pathlib.Path(sys.argv[1]); "
        "print(GitHistory(clone, clone).read(sys.argv[2], 'a.go'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, builder.directory, head], text=True) == "b'one'\n"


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
    for path, commit in zip(("p/a.go", "p/b.go"), steps, strict=True):
        assert [(step.commit, step.pr, file.path) for step, file in history.merged(merge, path)] == [(commit, 7, path)]
    assert history.merged(history.revisions("p/a.go")[0][0], "p/a.go") == []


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
    monkeypatch.setattr("bot.history.commits._MERGED_BY_GITHUB", "tftriage@example.invalid")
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


def test_two_stray_tags_in_a_row(builder, open_history):
    for minor in range(1, 5):
        builder.commit("Next", {"p/a.go": str(minor)}, f"v0.{minor}.0")
    builder.commit("Next", {"p/a.go": "5"}, "v0.0.1")
    builder.commit("Next", {"p/a.go": "6"}, "v0.0.2")
    history = open_history()
    assert [release.version for release in history.releases if history.is_stray(release)] == ["0.0.1", "0.0.2"]


def test_a_long_history_is_indexed_in_batches(builder, open_history, monkeypatch):
    monkeypatch.setattr("bot.history.index._BATCH", 2)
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


def test_lists_the_go_that_could_be_compiled_into_the_provider(builder, open_history):
    own = ["main.go", "p.go", "p/a.go", "p/q/b.go", "p/z.go"]
    others = ["go.mod", "p/a_test.go", "p/sweep.go", "p/testdata/c.go", "scripts/d.go", "vendor/x/e.go"]
    first = builder.commit("Start", dict.fromkeys(own + others, "1"))
    second = builder.commit("Copy a package", {"r/q/b.go": "1"})
    source = Source(open_history())
    assert (go_paths(source, first), go_paths(source, second)) == (own, [*own, "r/q/b.go"])


def release_branch(builder, subject="Merge pull request #9 from a/release-please--next", on_main=None):
    builder.commit("Start", {"p/a.go": "1\n\n\n\n\n\n\nend\n"}, "v1.0.0")
    builder.git("switch", "-qc", "next")
    builder.commit("Mend (#5)", {"p/a.go": "2\n\n\n\n\n\n\nend\n", "p/try.go": "1"})
    builder.commit("Generate", {"p/a.go": "3\n\n\n\n\n\n\nend\n", "p/try.go": None})
    builder.git("switch", "-q", "main")
    if on_main:
        builder.commit("Hotfix", on_main)
    builder.git("merge", "-q", "--no-ff", "next", "-m", subject)
    builder.git("tag", "v1.1.0")


@pytest.mark.parametrize(
    ("subject", "inherited"),
    [("Merge pull request #9 from a/release-please--next", None), ("Merge pull request #9 from a/big-feature", 9)],
)
def test_a_merge_of_pull_requests_gives_way_to_them(builder, open_history, subject, inherited):
    release_branch(builder, subject)
    history = open_history()
    changes = history.changes(["p/"], after=history.releases.find("1.0.0"))
    assert [(change.subject, change.pr) for change in changes] == [("Mend (#5)", 5), ("Generate", inherited)]
    assert [change for change, _ in history.revisions("p/a.go")[1:]] == changes
    assert history.changes(["p/try.go"]) == []
    assert first_release(history, history.change_of_pr(5)).version == "1.1.0"


def test_revisions_stay_unbroken_where_both_sides_edited_a_file(builder, open_history):
    release_branch(builder, on_main={"p/a.go": "1\n\n\n\n\n\n\nlast\n"})
    revisions = open_history().revisions("p/a.go")
    assert [change.is_release for change, _ in revisions] == [False, False, True]
    assert all(earlier.new_blob == later.old_blob for (_, earlier), (_, later) in pairwise(revisions))


def test_tags_that_share_no_ancestor_with_the_default_branch(builder, open_history):
    builder.commit("Anew", {"p/a.go": "new"}, "v2.0.0")
    builder.git("switch", "-q", "--orphan", "v1")
    builder.commit("Start", {"p/a.go": "1"}, "v1.0.0")
    builder.commit("Mend (#3)", {"p/a.go": "2"}, "v1.1.0")
    builder.git("switch", "-q", "main")
    history = open_history()
    old, new = history.releases.find("1.0.0"), history.releases.find("2.0.0")
    assert [change.subject for change, _ in history.revisions("p/a.go", old)] == ["Start", "Mend (#3)"]
    assert [change.subject for change in history.changes(["p/"], after=old)] == ["Mend (#3)", "Anew"]
    assert history.changes(["p/"], after=new) == []
    assert first_release(history, history.change_of_pr(3)).version == "1.1.0"


def test_a_fix_made_only_on_a_patch_branch_is_a_change_and_a_pick_counts_once(builder, open_history):
    builder.commit("Start", {"p/a.go": "1\n\n\n\n\n\n\nend\n"}, "v1.0.0")
    builder.commit("Feature", {"p/a.go": "1\n\n\n\n\n\n\nmore\n"})
    builder.commit("Mend (#4)", {"p/a.go": "2\n\n\n\n\n\n\nmore\n"}, "v1.1.0")
    builder.git("switch", "-qc", "patch", "v1.0.0")
    builder.commit("Backport (#6)", {"p/a.go": "2\n\n\n\n\n\n\nend\n"})
    builder.commit("Only here (#7)", {"p/b.go": "1"}, "v1.0.1")
    builder.git("switch", "-q", "main")
    history = open_history()
    changes = history.changes(["p/"], after=history.releases.find("1.0.0"))
    shipped = {change.pr: first_release(history, change).version for change in changes}
    assert shipped == {None: "1.1.0", 4: "1.0.1", 7: "1.0.1"}
    assert history.changes(["p/"], after=history.releases.find("1.1.0")) == []


def test_history_as_it_stood(builder, open_history):
    builder.commit("Start", {"p/a.go": "1"}, "v1.0.0")
    unreleased = builder.commit("Mend (#2)", {"p/a.go": "2"})
    moment = builder.now
    builder.commit("Later (#3)", {"p/a.go": "3"}, "v1.1.0")
    today = open_history()
    then = today.until(moment)
    assert (then.head, [release.version for release in then.releases]) == (unreleased, ["1.0.0"])
    assert [change.pr for change in then.changes(["p/"], after=then.releases.newest)] == [2]
    assert len(then.revisions("p/a.go")) == len(then.edits(["p/"])) == 2
    assert then.change_of_pr(3) is None
    assert first_release(then, then.change_of_pr(2)) is None
    assert today.change_of_pr(3)


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_damaged_index_is_rebuilt(builder, open_history, tmp_path, caplog, kept):
    builder.commit("Start", {"p/a.go": "1"})
    first = open_history()
    expected = first.changes(["p/"])
    first.close()
    [index] = (tmp_path / "cache").glob("*.sqlite")
    content = index.read_bytes()
    index.write_bytes(content[:kept] + b"\xff" * (len(content) - kept))
    assert open_history().changes(["p/"]) == open_history().changes(["p/"]) == expected
    assert ["is damaged" in message for message in caplog.messages] == [True]


def test_a_merges_title_and_patch(builder, open_history):
    release_branch(builder, "Merge pull request #9 from a/topic\n\nMend the shed")
    history = open_history()
    assert history.title(history.head) == "Mend the shed"
    assert "-1\n+3\n" in history.patch(history.head, ["p/a.go"])
    with pytest.raises(HistoryError):
        history.patch("--output=x", [])
