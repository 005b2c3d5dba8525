from rules.history import Change
from rules.source.changes import changes_to, commit_within, file_history, line_for, path_at
from rules.source.source import Source


def shed(width):
    return "".join(f"line {number} of the shed\n" for number in range(20)) + f"width {width}\n"


def test_a_file_is_followed_through_renames_both_ways(builder, open_history):
    builder.commit("Start", {"a/shed.go": shed(1)}, "v1.0.0")
    builder.commit("Move", {"a/shed.go": None, "b/hut.go": shed(2)}, "v1.1.0")
    builder.commit("Widen", {"b/hut.go": shed(3)})
    builder.commit("Move again", {"b/hut.go": None, "c/hut.go": shed(3)}, "v1.2.0")
    source = Source(open_history())
    first, middle, _ = source.history.releases
    revisions = file_history(source, "b/hut.go", middle)
    assert [file.path for _, file in revisions] == ["a/shed.go", "b/hut.go", "b/hut.go", "c/hut.go"]
    assert revisions == file_history(source, "a/shed.go", first) == file_history(source, "c/hut.go")
    assert path_at(source, "c/hut.go", None, first) == "a/shed.go"
    assert [change.subject for change in changes_to(source, ["c/hut.go"])] == ["Start", "Move", "Widen", "Move again"]


def test_an_unlike_file_is_no_rename(builder, open_history):
    builder.commit("Start", {"a/shed.go": shed(1)}, "v1.0.0")
    builder.commit("Replace", {"a/shed.go": None, "a/pond.go": shed(1)[:90] + "water\n" * 60}, "v1.1.0")
    source = Source(open_history())
    assert path_at(source, "a/shed.go", source.history.releases.find("1.0.0"), None) is None


def test_the_commit_inside_a_merge_is_the_one_whose_edit_stayed(builder, open_history):
    builder.commit("Start", {"a/shed.go": shed(1)})
    builder.git("switch", "-qc", "topic")
    for subject, width in (("Try", 2), ("Undo", 1), ("Mend", 2), ("Tidy", "2 // metres")):
        builder.commit(subject, {"a/shed.go": shed(width)})
    builder.git("switch", "-q", "main")
    builder.git("merge", "-q", "--no-ff", "topic", "-m", "Merge pull request #7 from a/topic")
    source = Source(open_history())
    found = commit_within(source, source.history.change_of_pr(7), "a/shed.go", lambda text: b"width 2" in text)
    assert (found.subject, found.pr) == ("Mend", 7)


def test_a_squashed_release_names_the_pull_request_of_the_matching_line():
    body = "* fix(shed): keep door_width (#4)\n\n* fix(shed): drift (#5)\n\nIn detail.\n\n* chore: pond"
    release = Change(0, "abc", "release: 1.2.0 (#9)", body, 9, is_release=True)
    assert line_for(release, ["shed", "door_width"]).pr == 4
    assert line_for(release, ["pond"]).pr == 9
    assert line_for(release, ["shed"]) is None
    assert line_for(release, ["door_widths"]) is None
