"""One small function a file, a release for each revision of it, and messages that give nothing away."""

import pytest

from tests.support.crashes import (
    EMPTY,
    FILE,
    NIL,
    NIL_MAP,
    NIL_STRING,
    SHARED_MAP,
    crash_of,
    evidence_for,
    frame_at,
    go,
)


def plain(body, name="measure"):
    """A `|` is a line break."""
    rows = "".join(f"    {row}\n" for row in body.split(" | "))
    return f"func {name}(shed *Shed, xs []int, m map[string]any) {{\n{rows}}}"


@pytest.fixture
def judged(builder, open_history):
    """The crash is at each needle's line of revision `on`, which is version 1.`on`.0 and pull request `on`."""

    def run(panic, revisions, *needles, on=0):
        sources = [each if each.startswith("package") else go(plain(each)) for each in revisions]
        for number, source in enumerate(sources):
            builder.commit(f"Tidy up (#{number})", {FILE: source}, f"v1.{number}.0")
        crash = crash_of(panic, *(frame_at(sources[on], needle) for needle in needles or ["use("]))
        found = evidence_for(crash, open_history(), f"1.{on}.0")[0]
        return found.verdict, found.pr

    return run


SIZE = "use(*shed.Size)"
GUARDED = f"if shed.Size != nil {{ | {SIZE} | }}"
SHED = "type Shed struct {\n    Tags map[string]int\n}"
UNKNOWN_KIND = ("other", "unknown kind")


@pytest.mark.parametrize(
    ("panic", "before", "after"),
    [
        (EMPTY, "use(xs[i])", "if i > len(xs)-1 { | return | } | use(xs[i])"),
        (EMPTY, "use(xs[0])", "n := len(xs) | if n < 1 { | return | } | use(xs[0])"),
        (EMPTY, "use(xs[0])", "switch len(xs) { | case 0: | return | } | use(xs[0])"),
        (EMPTY, "use(xs[i-1])", "if len(xs) > i { | use(xs[i-1]) | }"),
        (
            EMPTY,
            "for i := range ys { | use(xs[i]) | }",
            "if len(ys) != len(xs) { | return | } | for i := range ys { | use(xs[i]) | }",
        ),
        (EMPTY, "x := xs[i] | use(x)", "x, ok := xs[i] | use(x)"),
        (SHARED_MAP, "cache[use()] = 1", "cache.Store(use(), 1)"),
        (NIL, f"if big {{ | {SIZE} | }} | keep(*shed.Size)", f"if big {{ | {GUARDED} | }} | keep(*shed.Size)"),
    ],
)
def test_fixes(judged, panic, before, after):
    assert judged(panic, [before, after], "xs[" if panic == EMPTY else "use(") == ("fixed", 1)


@pytest.mark.parametrize(
    ("panic", "before", "after", "verdict"),
    [
        (EMPTY, "use(xs[i])", "if i > len(xs) { | return | } | use(xs[i])", "unknown"),
        (EMPTY, "use(xs[0])", "n := len(xs) | n += 1 | if n < 1 { | return | } | use(xs[0])", "unknown"),
        (
            EMPTY,
            "for i := range ys { | use(xs[i]) | }",
            "if len(xs) > len(ys) { | return | } | for i := range ys { | use(xs[i]) | }",
            "unknown",
        ),
        (NIL, "use(shed.Roof.A) | keep(shed.Roof.B)", "keep(shed.Roof.B)", "present"),
        (NIL, SIZE, f"show(*shed.Size) | {GUARDED}", "present"),
        (NIL, SIZE, f'if shed.Size == nil {{ | panic("no size") | }} | {SIZE}', "unknown"),
        (UNKNOWN_KIND, "if odd { | panic(use()) | }", "if odd { | log.Panic(use()) | }", "unknown"),
        (NIL_STRING, 'use(m["owner"].(string))', "for _, k := range keys { | use(m[k].(string)) | }", "present"),
        (SHARED_MAP, "cache[use()] = 1", "var mu sync.Mutex | mu.Lock() | cache[use()] = 1", "present"),
    ],
)
def test_changes_that_prove_nothing(judged, panic, before, after, verdict):
    assert judged(panic, [before, after]) == (verdict, None)


@pytest.mark.parametrize("indent", ["", "  "])
def test_a_guard_that_gofmt_has_not_seen(judged, indent):
    after = go(plain(f"if shed.Size == nil {{ | return | }} | {SIZE}")).replace("\t", indent)
    assert judged(NIL, [SIZE, after]) == ("fixed", 1)


def test_a_guard_that_moves_the_crash_to_the_next_line_is_not_the_fix(judged):
    first, second, check = "use(shed.Roof.A)", "keep(shed.Roof.B)", "if shed.Roof != nil {"
    revisions = [f"{first} | {second}", f"{check} | {first} | }} | {second}", f"{check} | {first} | {second} | }}"]
    assert judged(NIL, revisions) == ("fixed", 2)


@pytest.mark.parametrize("cure", [GUARDED, "use(pointer.From(shed.Size))"])
def test_a_released_guard_that_is_lost_again_is_a_regression(judged, cure):
    assert judged(NIL, [SIZE, cure, SIZE], on=2) == ("regression", 1)


def test_a_quiet_guard_lost_releases_ago_is_named_as_the_cause(judged, open_history):
    assert judged(NIL, [SIZE, GUARDED, SIZE, SIZE], on=3) == ("present", None)
    crash = crash_of(NIL, frame_at(go(plain(SIZE)), "use("))
    assert [each.pr for each in evidence_for(crash, open_history(), "1.3.0")[-1].suspects] == [2]


@pytest.mark.parametrize(
    "revisions",
    [
        [SIZE, "rest()", SIZE],  # a feature that comes back was never fixed
        ["rest()", GUARDED, SIZE],  # nor was code that began with its guard
        ["use(*shed.Size, *shed.Age)", "use(from(shed.Size), *shed.Age)", "use(*shed.Size, *shed.Age)"],
    ],
)
def test_no_regression_without_a_fix_of_this_very_crash(judged, revisions):
    assert judged(NIL, revisions, on=2) == ("present", None)


def test_a_package_map_that_is_now_made(judged):
    declared = ["var sheds map[string]int", "var sheds = map[string]int{}"]
    assert judged(NIL_MAP, [go(each, plain("sheds[use()] = 1")) for each in declared]) == ("fixed", 1)


def test_a_map_that_a_constructor_now_makes_is_a_hint(judged):
    made = [plain(f"keep(&Shed{{{each}}})", "build") for each in ("", "Tags: map[string]int{}")]
    assert judged(NIL_MAP, [go(SHED, each, plain("shed.Tags[use()] = 1")) for each in made]) == ("possibly_fixed", 1)


HELPER = "func flatten(size *int) int {\n    return use(*size)\n}"
CALL = "flatten(shed.Size)"


def test_a_caller_that_stops_calling_is_not_called_present(judged):
    revisions = [go(plain(body), HELPER) for body in (CALL, "pointer.From(shed.Size)")]
    assert judged(NIL, revisions, "use(", CALL) == ("unknown", None)


def test_one_frame_does_not_say_which_of_two_callers_crashed(judged):
    other = plain("flatten(shed.Age)", "date")
    revisions = [go(plain(body), other, HELPER) for body in (CALL, f"if shed.Size != nil {{ | {CALL} | }}")]
    assert judged(NIL, revisions) == ("unknown", None)


def test_a_backport_that_shares_only_its_code(builder, open_history):
    broken, mended = go(plain(SIZE)), go(plain(GUARDED))
    builder.commit("Start", {FILE: broken}, "v1.0.0")
    builder.commit("Drift (#2)", {FILE: broken + "\nvar more = 1\n"})
    builder.commit("Tidy up (#3)", {FILE: mended + "\nvar more = 1\n"}, "v1.1.0")
    builder.git("switch", "-qc", "patch", "v1.0.0")
    builder.commit("Document (#4)", {"README.md": "Sheds"}, "v1.0.1")
    builder.commit("Backport (#5)", {FILE: mended}, "v1.0.2")
    builder.git("switch", "-q", "main")
    found = evidence_for(crash_of(NIL, frame_at(broken, "use(")), open_history())[0]
    assert (found.verdict, found.release, found.pr, found.candidates[0].release) == ("fixed", "1.0.2", 3, "1.0.2")


def test_a_release_branch_that_backs_the_fix_out_is_passed_over(builder, open_history):
    broken = go(plain(SIZE))
    builder.commit("Start", {FILE: broken}, "v1.0.0")
    builder.commit("Tidy up (#2)", {FILE: go(plain(GUARDED))})
    builder.git("switch", "-qc", "release")
    builder.commit("Hold it back", {FILE: broken}, "v1.1.0")
    builder.git("switch", "-q", "main")
    builder.commit("Release", {}, "v1.2.0")
    assert evidence_for(crash_of(NIL, frame_at(broken, "use(")), open_history())[0].release == "1.2.0"


def test_a_function_renamed_into_a_new_file_during_a_sweep(builder, open_history):
    body = f'log.Print("measuring the shed") | log.Print("with a long tape") | {SIZE}'
    siblings = [FILE.replace("shed", f"shed{number}") for number in range(14)]
    builder.commit("Start", {FILE: go(plain(body))} | dict.fromkeys(siblings, go("var a = 1")), "v1.0.0")
    moved = {FILE: go("var a = 1"), "lib/meta.go": go(plain(body, "Survey"))}
    builder.commit("Sweep (#2)", moved | dict.fromkeys(siblings, go("var a = 2")), "v1.1.0")
    builder.commit("Tidy up (#3)", {"lib/meta.go": go(plain(body.replace(SIZE, GUARDED), "Survey"))}, "v1.2.0")
    found = evidence_for(crash_of(NIL, frame_at(go(plain(body)), "use(")), open_history())[0]
    assert (found.verdict, found.pr) == ("fixed", 3)
