"""What the files in tests/verdicts cannot hold: links, guessed versions, damaged clones and libraries' frames."""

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
    assert found.links == (
        Link("after the change", fix, MOVED, frame_at(MENDED, "*shed").line),
        Link("the line that crashed", open_history().releases.find("1.0.0").commit, FILE, CRASH.site.line),
    )


def test_present_links_the_line_at_the_head(started, open_history):
    split = go(function(GET), function(GET + SIZE, "shedRefresh"))
    started.commit("Split (#2)", {FILE: split})
    head = started.commit("Drift (#3)", {FILE: split.replace("garden\n", "garden\n\n\n")})
    found = evidence_for(CRASH, open_history())[0]
    assert found.verdict == "present"
    assert found.links[0] == Link("the line today", head, FILE, frame_at(split, "*shed").line + 2)


def test_a_statement_new_in_the_reporters_release_has_suspects(builder, open_history):
    builder.commit("Start", {FILE: WITHOUT}, "v1.0.0")
    builder.commit("Add the size (#2)", {FILE: BROKEN})
    edited = BROKEN.replace('"done with the shed"', '"left %s", id')
    builder.commit("Log the ID (#3)", {FILE: edited})
    builder.commit("Rename (#4)", {FILE: edited.replace("client", "sheds")}, "v1.1.0")
    builder.commit("Release", {}, "v1.2.0")
    assert [each.pr for each in evidence_for(CRASH, open_history(), "1.1.0")[-1].suspects] == [2, 3]
    assert not any(each.suspects for each in evidence_for(CRASH, open_history(), "1.2.0"))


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


def test_an_update_that_speaks_of_a_crash_rules_out_present(builder, open_history):
    builder.commit("Start", {FILE: BROKEN} | pinned("1.0.0"), "v1.0.0")
    builder.commit("Update (#2)", pinned("1.1.0"), "v1.1.0")
    assert summary(open_history())[0] == "present"
    builder.commit("Update the client to fix a panic (#3)", pinned("1.2.0"), "v1.2.0")
    assert summary(open_history())[0] == "unknown"


def test_a_nil_pointer_at_a_librarys_entrance_is_the_providers_to_guard(builder, open_history):
    before, after = (go(function(each)) for each in ("shed.Paint()", "if shed != nil {\n    shed.Paint()\n}"))
    builder.commit("Start", {FILE: before} | pinned("1.0.0"), "v1.0.0")
    builder.commit("Update (#2)", pinned("1.1.0"), "v1.1.0")
    builder.commit("Tidy (#3)", {FILE: after}, "v1.2.0")
    entrance, site = library_frame(LIBRARY, "(*Shed).Paint"), frame_at(before, "Paint")
    inner = [library_frame(LIBRARY, name) for name in ("stir", "mix", "dip")]
    assert summary(open_history(), crash=crash_of(NIL, entrance, site)) == ("fixed", "1.2.0", 3)
    assert summary(open_history(), crash=crash_of(NIL, *inner, entrance, site))[0] == "unknown"
