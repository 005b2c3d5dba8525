import pytest
from msgspec.structs import replace

from rules.fixes.crashes.locate import locate
from rules.source.source import Source
from tests.support.crashes import EMPTY, FILE, NIL, NIL_STRING, crash_of, frame_at, function, go, library_frame

TWO = go(function('d.Set("width", *shed.Width)\nd.Set("depth", *shed.Depth)'))
WIDTH = frame_at(TWO, "Width")


def keys(history, version, panic, *frames):
    return set(locate(crash_of(panic, *frames), version, Source(history)).keys)


@pytest.mark.parametrize(
    "damage",
    [
        {"file": f"build/agent/{FILE}"},
        {"file": FILE.replace("shed_resource", "ource")},
        {"function": "edRead"},
        {"function": "garden.shed_Read"},
        {"function": ""},
    ],
)
def test_corrects_a_damaged_frame(builder, open_history, damage):
    builder.commit("Start", {FILE: TWO}, "v1.0.0")
    located = locate(crash_of(NIL, replace(WIDTH, **damage)), "1.0.0", Source(open_history()))
    assert (located.in_source, located.site) == (True, WIDTH)


@pytest.mark.parametrize(
    "invention",
    [
        {"file": "internal/none.go"},
        {"file": "../--output=x.go"},
        {"file": ":(x)/a.go"},
        {"function": "garden.other"},
        {"line": 900},
    ],
)
def test_a_made_up_trace_is_not_in_the_source(builder, open_history, invention):
    builder.commit("Start", {FILE: TWO}, "v1.0.0")
    located = locate(crash_of(NIL, replace(WIDTH, **invention)), "1.0.0", Source(open_history()))
    assert (located.in_source, located.keys) == (False, ())


def test_one_statement_is_one_crash_across_moves_renames_and_edits(builder, open_history):
    builder.commit("Start", {FILE: TWO}, "v1.0.0")
    first = keys(open_history(), "1.0.0", NIL, WIDTH)
    moved = "internal/services/yard/shed.go"
    builder.commit("Move", {FILE: None, moved: TWO.replace("shedRead", "readShed")})
    builder.commit("Edit", {moved: TWO.replace("shedRead", "readShed").replace("*shed.", "*model.")})
    extracted = go(function("flatten(d)", "readShed"), 'func flatten(d *Data) {\n    d.Set("width", *model.Width)\n}')
    builder.commit("Extract", {moved: extracted}, "v2.0.0")
    history = open_history()
    later = keys(history, "2.0.0", NIL, frame_at(extracted, "Width", moved))
    assert first & later
    assert not later & keys(history, "1.0.0", NIL, frame_at(TWO, "Depth"))
    assert not later & keys(history, "1.0.0", EMPTY, WIDTH)


def test_lines_that_read_alike_are_different_crashes(builder, open_history):
    twice = go(function("use(*shed.Size) // first\nshed = next()\nuse(*shed.Size) // first"))
    builder.commit("Start", {FILE: twice}, "v1.0.0")
    history, first = open_history(), frame_at(twice, "use(")
    assert keys(history, "1.0.0", NIL, first).isdisjoint(
        keys(history, "1.0.0", NIL, replace(first, line=first.line + 2))
    )


def test_a_new_sibling_line_is_another_crash(builder, open_history):
    one = go(function('d.Set("width", *shed.Width)'))
    builder.commit("Start", {FILE: one}, "v1.0.0")
    edited = TWO.replace("*shed.", "*model.")
    builder.commit("Edit and add", {FILE: edited}, "v1.1.0")
    history = open_history()
    assert keys(history, "1.0.0", NIL, WIDTH) & keys(history, "1.1.0", NIL, WIDTH)
    assert not keys(history, "1.0.0", NIL, WIDTH) & keys(history, "1.1.0", NIL, frame_at(edited, "Depth"))


def test_without_a_version_keys_come_only_from_an_unambiguous_fit(builder, open_history):
    builder.commit("Start", {FILE: TWO}, "v1.0.0")
    assert keys(open_history(), None, NIL, WIDTH) == keys(open_history(), "1.0.0", NIL, WIDTH)
    builder.commit("Shift", {FILE: TWO.replace("garden\n\n", "garden\n")}, "v1.1.0")
    located = locate(crash_of(NIL, WIDTH), None, Source(open_history()))
    assert (located.in_source, located.keys) == (True, ())
    commented = replace(crash_of(NIL, WIDTH), commenter_version="1.0.0")
    assert set(locate(commented, None, Source(open_history())).keys) == keys(open_history(), "1.0.0", NIL, WIDTH)


def test_a_statement_that_a_crash_fix_rewrote_is_another_crash(builder, open_history):
    first = go(function('use(m["name"].(string))'))
    second = go(function('if name, ok := m["name"]; ok {\n    use(name.(string))\n}'))
    builder.commit("Start", {FILE: first}, "v1.0.0")
    builder.commit("Fix a panic without a name", {FILE: second}, "v1.1.0")
    history = open_history()
    assert keys(history, "1.0.0", NIL_STRING, frame_at(first, "use(")).isdisjoint(
        keys(history, "1.1.0", NIL_STRING, frame_at(second, "use("))
    )


@pytest.mark.parametrize(("printed", "found"), [("garden.shedRaed", True), ("garden.barnCreate", False)])
def test_a_misspelt_name_is_accepted_where_the_binary_proves_the_version(builder, open_history, printed, found):
    builder.commit("Start", {FILE: TWO}, "v1.0.0")
    crash = replace(crash_of(NIL, replace(WIDTH, function=printed)), plugin_version="1.0.0")
    assert locate(crash, "1.0.0", Source(open_history())).in_source is found


CALLS = go(function('call(d.Get("a"))\ncall(d.Get("b"))'))
CALLERS = [frame_at(CALLS, f'"{each}"') for each in "ab"]


@pytest.mark.parametrize(("statement", "same"), [("use(input[0].(string))", False), ('use(input["a"].(string))', True)])
def test_a_shared_helper_is_told_apart_by_its_caller_unless_it_names_the_attribute(
    builder, open_history, statement, same
):
    helper = go(function(statement, "call", "input any"))
    builder.commit("Start", {FILE: CALLS, "utils/lists.go": helper}, "v1.0.0")
    history, site = open_history(), frame_at(helper, "use(", "utils/lists.go")
    first, second = (keys(history, "1.0.0", NIL_STRING, site, caller) for caller in CALLERS)
    assert first
    assert bool(first & second) == same


@pytest.mark.parametrize(
    ("package", "panic", "same"),
    [
        ("example.invalid/sheds", NIL_STRING, True),
        ("example.invalid/sheds", NIL, False),
        ("github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema", NIL_STRING, False),
    ],
)
def test_only_a_librarys_own_bug_is_one_crash_from_every_call(builder, open_history, package, panic, same):
    builder.commit("Start", {FILE: CALLS}, "v1.0.0")
    history = open_history()
    first, second = (keys(history, "1.0.0", panic, library_frame(package, "call"), caller) for caller in CALLERS)
    assert bool(first & second) == same
