"""A crash followed over several changes and releases."""

import pytest
from msgspec.structs import replace

from rules.fixes.verdict import Link
from rules.history import HistoryError
from tests.support.crashes import FILE, NIL, NIL_STRING, crash_of, evidence_for, frame_at, function, go, library_frame

GET = "shed, err := client.Get(id)\nif err != nil {\n    return err\n}\n"
SIZE = 'd.Set("size", *shed.Size)'
BROKEN = go(function(GET + SIZE))
MENDED = go(function(f"{GET}if shed.Size != nil {{\n    {SIZE}\n}}"))
WITHOUT = go(function(GET))
CRASH = crash_of(NIL, frame_at(BROKEN, "*shed"))
MOVED = "internal/services/yard/resource_outbuilding.go"


def summary(history, version="1.0.0", crash=CRASH):
    found = evidence_for(crash, history, version)[0]
    return found.verdict, found.release, found.pr


@pytest.fixture
def started(builder):
    builder.commit("Start", {FILE: BROKEN}, "v1.0.0")
    return builder


def test_follows_a_move_and_a_rename_to_the_fix(started, open_history):
    started.commit("Move (#2)", {FILE: None, MOVED: BROKEN}, "v1.1.0")
    started.commit("Rename (#3)", {MOVED: BROKEN.replace("shedRead", "readOutbuilding")}, "v1.2.0")
    fix = started.commit("Sweep (#4)", {MOVED: MENDED.replace("shedRead", "readOutbuilding")}, "v1.3.0")
    found = evidence_for(CRASH, open_history())[0]
    assert (found.verdict, found.release, found.pr, found.commit) == ("fixed", "1.3.0", 4, fix)
    assert found.links[0] == Link("after the change", fix, MOVED, frame_at(MENDED, "*shed").line)


def test_present_links_the_line_at_the_head(started, open_history):
    split = go(function(GET), function(GET + SIZE, "shedRefresh"))
    started.commit("Split (#2)", {FILE: split})
    head = started.commit("Drift (#3)", {FILE: split.replace("garden\n", "garden\n\n\n")})
    found = evidence_for(CRASH, open_history())[0]
    assert found.verdict == "present"
    assert found.links[0] == Link("the line today", head, FILE, frame_at(split, "*shed").line + 2)


def test_a_fix_that_is_not_tagged_yet(started, open_history):
    started.commit("Mend (#2)", {FILE: MENDED})
    assert summary(open_history()) == ("fixed_unreleased", None, 2)


def test_the_change_that_works_is_credited_and_not_the_one_that_claims_to(started, open_history):
    sibling = "internal/services/garden/barn_resource.go"
    attempt = BROKEN.replace("\td.Set", "\tif shed.Roof == nil {\n\t\treturn nil\n\t}\n\td.Set")
    files = {FILE: attempt, sibling: MENDED.replace("shedRead", "barnRead"), "CHANGELOG.md": "* shed: fix a crash (#2)"}
    started.commit("Fix the crash in the shed, fixes #1 (#2)", files, "v1.1.0")
    started.commit("Tidy (#3)", {FILE: MENDED}, "v1.2.0")
    assert summary(open_history()) == ("fixed", "1.2.0", 3)


@pytest.mark.parametrize("cure", [MENDED, WITHOUT])
def test_a_fix_that_the_default_branch_has_lost_is_none(started, open_history, cure):
    started.commit("Fix a crash (#2)", {FILE: cure}, "v1.1.0")
    started.commit("Undo (#3)", {FILE: BROKEN})
    assert summary(open_history())[0] == "present"


def test_a_fix_reverted_before_its_release_counts_from_its_return(started, open_history):
    started.commit("Mend (#2)", {FILE: MENDED})
    started.commit("Undo (#3)", {FILE: BROKEN}, "v1.1.0")
    started.commit("Mend again (#4)", {FILE: MENDED}, "v1.2.0")
    assert summary(open_history()) == ("fixed", "1.2.0", 4)


@pytest.mark.parametrize(("subject", "pr"), [("Merge pull request #9 from a/topic", 2), ("Merge branch 'topic'", 2)])
def test_a_fix_inside_a_merge_that_a_patch_release_picked(started, open_history, subject, pr):
    started.git("switch", "-qc", "topic")
    fix = started.commit("Mend (#2)", {FILE: MENDED})
    started.commit("Document", {"README.md": "Sheds"})
    started.git("switch", "-qc", "patch", "v1.0.0")
    started.commit("Prepare", {"VERSION": "1.0.1"})
    started.git("cherry-pick", fix)
    started.git("tag", "v1.0.1")
    started.git("switch", "-q", "main")
    started.git("merge", "-q", "--no-ff", "topic", "-m", subject)
    started.git("tag", "v1.1.0")
    assert summary(open_history()) == ("fixed", "1.0.1", pr)


def test_an_old_majors_late_release_lacks_the_fix(started, open_history):
    started.commit("Break things", {"README.md": "2"}, "v2.0.0")
    started.commit("Mend (#2)", {FILE: MENDED}, "v2.1.0")
    started.git("switch", "-qc", "old", "v1.0.0")
    started.commit("Late", {"README.md": "1"}, "v1.1.0")
    started.git("switch", "-q", "main")
    assert summary(open_history()) == summary(open_history(), "1.1.0") == ("fixed", "2.1.0", 2)


@pytest.mark.parametrize("cure", [MENDED, WITHOUT])
def test_a_regression_names_the_fix_and_what_undid_it(started, open_history, cure):
    started.commit("Fix a crash (#2)", {FILE: cure}, "v1.1.0")
    started.commit("Migrate (#3)", {FILE: BROKEN}, "v1.2.0")
    found = evidence_for(CRASH, open_history(), "1.2.0")[0]
    assert (found.verdict, found.release, found.pr, found.suspects[0].pr) == ("regression", "1.1.0", 2, 3)
    started.commit("Mend (#4)", {FILE: MENDED}, "v1.3.0")
    assert summary(open_history(), "1.2.0") == ("fixed", "1.3.0", 4)


def test_a_guard_that_never_shipped_makes_no_regression(started, open_history):
    started.commit("Fix a crash (#2)", {FILE: MENDED})
    started.commit("Undo (#3)", {FILE: BROKEN}, "v1.1.0")
    assert summary(open_history(), "1.1.0")[0] == "present"


def test_a_statement_new_in_the_reporters_release_has_suspects(builder, open_history):
    builder.commit("Start", {FILE: WITHOUT}, "v1.0.0")
    builder.commit("Add the size (#2)", {FILE: BROKEN})
    edited = BROKEN.replace('"done with the shed"', '"left %s", id')
    builder.commit("Log the ID (#3)", {FILE: edited})
    builder.commit("Rename (#4)", {FILE: edited.replace("client", "sheds")}, "v1.1.0")
    builder.commit("Release", {}, "v1.2.0")
    assert [each.pr for each in evidence_for(CRASH, open_history(), "1.1.0")[-1].suspects] == [2, 3]
    assert not any(each.suspects for each in evidence_for(CRASH, open_history(), "1.2.0"))


def test_a_late_sweep_is_only_a_hint_after_a_stricter_importer(builder, open_history):
    importer = "\nvar importer = schema.ImportStatePassthrough\n"
    builder.commit("Start", {FILE: BROKEN + importer}, "v1.0.0")
    builder.commit("Check the ID (#2)", {FILE: BROKEN}, "v1.1.0")
    builder.commit("Sweep (#3)", {FILE: MENDED}, "v1.2.0")
    found = evidence_for(CRASH, open_history())[0]
    assert (found.verdict, [each.pr for each in found.candidates]) == ("possibly_fixed", [3, 2])


def test_a_deleted_resource_is_not_called_fixed(started, open_history):
    started.commit("Retire (#2)", {FILE: None}, "v2.0.0")
    assert summary(open_history())[0] == "unknown"


@pytest.mark.parametrize("version", [None, "0.9.0", "7.0.0"])
def test_nothing_is_stated_on_a_guessed_version(builder, open_history, version):
    builder.commit("Start", {FILE: "package garden\n"}, "v0.9.0")
    builder.commit("Add", {FILE: BROKEN}, "v1.0.0")
    assert summary(open_history(), version)[0] == "unknown"
    builder.commit("Mend (#2)", {FILE: MENDED}, "v1.1.0")
    assert summary(open_history(), version)[0] == ("unknown" if version == "7.0.0" else "possibly_fixed")


def test_nothing_is_stated_without_the_panics_message(started, open_history):
    started.commit("Mend (#2)", {FILE: MENDED}, "v1.1.0")
    assert summary(open_history(), crash=replace(CRASH, kind="unknown", message=None))[0] == "possibly_fixed"


def test_a_shallow_clone_gives_no_verdict(started, open_history, tmp_path):
    started.git("clone", "-q", "--bare", "--depth=1", started.directory.as_uri(), str(tmp_path / "clone"))
    with pytest.raises(HistoryError):
        summary(open_history(tmp_path / "clone"))


LIBRARY = "example.invalid/sheds"
LIBRARY_FILE = f"vendor/{LIBRARY}/client.go"
UNCHECKED = go(function('use(raw["name"].(string))', "Decode", "raw map[string]any"))
CHECKED = go(function('name, _ := raw["name"].(string)', "Decode", "raw map[string]any"))
CALLER = go(function("sheds.Decode(raw)"))
LIBRARY_CRASH = crash_of(
    NIL_STRING, library_frame(LIBRARY, "Decode", line=frame_at(UNCHECKED, "use(").line), frame_at(CALLER, "Decode")
)


def pinned(version, other="1.0.0"):
    return {"go.mod": f"require (\n\t{LIBRARY} v{version}\n\texample.invalid/other v{other}\n)\n"}


def test_a_vendored_library_is_read_for_the_update_that_fixed_it(builder, open_history):
    builder.commit("Start", {FILE: CALLER, LIBRARY_FILE: UNCHECKED} | pinned("1.0.0"), "v1.0.0")
    builder.commit("Update (#2)", pinned("1.1.0"), "v1.1.0")
    assert summary(open_history(), crash=LIBRARY_CRASH)[0] == "unknown"
    builder.commit("Update (#3)", {LIBRARY_FILE: CHECKED} | pinned("1.2.0"), "v1.2.0")
    assert summary(open_history(), crash=LIBRARY_CRASH) == ("fixed", "1.2.0", 3)


def test_an_update_of_a_library_that_cannot_be_read_is_a_candidate(builder, open_history):
    builder.commit("Start", {FILE: CALLER} | pinned("1.0.0"), "v1.0.0")
    builder.commit("Update another (#2)", pinned("1.0.0", "2.0.0"), "v1.1.0")
    assert summary(open_history(), crash=LIBRARY_CRASH)[0] == "present"
    builder.commit("Update (#3)", pinned("1.1.0", "2.0.0"), "v1.2.0")
    builder.commit("Call it by its new name (#4)", {FILE: CALLER.replace("Decode", "Parse")}, "v1.3.0")
    found = evidence_for(LIBRARY_CRASH, open_history())[0]
    assert (found.verdict, found.candidates[0].pr) == ("unknown", 3)
    builder.commit("Update it to fix a panic (#5)", pinned("1.2.0", "2.0.0"), "v1.4.0")
    assert summary(open_history(), crash=LIBRARY_CRASH) == ("possibly_fixed", "1.4.0", 5)
