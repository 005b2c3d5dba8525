from bot.web.evidence import MAX_HUNK_LINES, MAX_SHOWN, ReportMarks, fix_in_code
from rules.fixes.verdict import Evidence, Fix, Link
from rules.reading.report import Fact, Report
from rules.triage import Triage

QUOTA = "Error: creating acme_disk: quota exceeded"
UNEXPECTED = 'Error: Unsupported argument\n\nAn argument named "zone_url" is not expected here.'


def fixed(why, commit=None, links=()):
    evidence = Evidence(kind="shipped", verdict="fixed", why=why, commit=commit, links=links)
    return Fix(verdict="fixed", commit=commit, evidence=(evidence,))


def marks(fix=None, **read):
    return ReportMarks(Triage(report=Report(**read), fix=fix or Fix()))


def marked(found, text):
    return [piece for piece in found.pieces(text) if piece[1]]


def test_only_what_was_read_is_marked():
    found = marks(provider_version=Fact("4.1.0", ""), resources=(Fact("acme_disk", ""),))
    assert marked(found, "acme_disk_set, acme_disk.a on 4.1, not 14.1.0, 4.1.2 or 4.10: provider_v4.1.0_x5") == [
        ("acme_disk", "an affected resource"),
        ("4.1", "the provider's version"),
        ("v4.1.0", "the provider's version"),
    ]
    assert marks().pieces("<b>(a|b)") == [("<b>(a|b)", None)]


def test_the_error_that_names_what_the_evidence_does_is_the_matched_one():
    read = {"errors": (QUOTA, UNEXPECTED), "resources": (Fact("acme_disk", ""),)}
    found = marks(fixed("`backup.zone_url` is available on `acme_disk`."), **read)
    assert found.errors() == ([UNEXPECTED], True)
    assert ("zone_url", "named by the evidence") in marked(found, UNEXPECTED)
    assert marks(fixed("`size` is available."), **read).errors() == ([QUOTA, UNEXPECTED], False)
    assert marks(Fix(evidence=(Evidence(kind="error_site", why="", error=0),)), **read).errors() == ([QUOTA], True)


def test_a_long_log_is_folded_around_what_was_read_and_loses_nothing():
    found, text = marks(resources=(Fact("acme_disk", ""),)), "noise\n" * 100 + "acme_disk\n" + "noise\n" * 20 + "end"
    passages = found.passages(text)
    assert [each.folded_lines for each in passages] == [0, 87, 0, 0]
    assert "".join(piece for each in passages for piece, _ in each.pieces) == text
    assert found.passages("x" * (MAX_SHOWN + 5))[-1].pieces == [("\n… and 5 more characters", None)]


def test_the_lines_of_a_boxed_error_are_marked():
    [passage] = marks(errors=(QUOTA,)).passages("It fails:\n│ Error: creating acme_disk: quota\n│ exceeded")
    assert [text for text, meaning in passage.pieces if meaning] == ["│ Error: creating acme_disk: quota\n"]


def code_of(history, fix, place=None, resource="acme_disk"):
    return fix_in_code(history, Triage(report=Report(resources=(Fact(resource, ""),)), fix=fix), place)


def go_file(name, changed=None):
    rows = ("\t" + (changed or {}).get(row, f"step{row}()") for row in range(2, 200))
    return "\n".join((f"func {name}() {{", *rows, "}\n"))


def test_of_a_large_change_only_the_hunks_that_bear_on_the_report_are_shown(builder, open_history):
    builder.commit("Start", {"disk.go": go_file("read"), "net.go": go_file("dial")}, "v1.0.0")
    edits = {20: "unrelated()", 100: "if props != nil { step100() }"}
    rewritten = {row: f"other{row}()" for row in range(2, 200)} | {150: "set(zone_url)"}
    builder.commit("Release 1.1 (#9)", {"disk.go": go_file("read", edits), "net.go": go_file("dial", rewritten)})
    history = open_history()

    crash = code_of(history, fixed("It is guarded.", history.head), Link("", "v1.0.0", "disk.go", 100))
    assert [(line.number, line.text) for line in crash.reported.lines if line.kind == "named"] == [(100, "step100()")]
    hunk = crash.hunks[0]
    assert "unrelated()" not in [line.text for each in crash.hunks for line in each.lines]
    changed = [(line.kind, line.number, line.text) for line in hunk.lines if line.kind != "same"]
    assert changed == [("removed", 100, "step100()"), ("added", 100, edits[100])]
    assert (crash.title, hunk.context) == ("Release 1.1 (#9)", "func read() {")

    page = Link("its page", "v1.1.0", "docs/resources/net.md")
    [hunk] = code_of(history, fixed("`zone_url` is available.", history.head, (page,)), None).hunks
    assert (hunk.link.path, len(hunk.lines)) == ("net.go", MAX_HUNK_LINES)
    assert "set(zone_url)" in [line.text for line in hunk.lines]

    linked = Link("the fix", history.head, "disk.go", 20)
    [hunk] = code_of(history, fixed("It is cured.", history.head, (linked,)), None).hunks
    assert "unrelated()" in [line.text for line in hunk.lines]

    for resource in ("disk", "net"):
        hunks = code_of(history, fixed("It fixes this resource.", history.head), resource=f"acme_{resource}").hunks
        assert hunks[0].link.path == f"{resource}.go"


def test_the_fix_for_an_attribute_is_looked_for_in_its_package(builder, open_history):
    paths = ("disk/schema.go", "disk/model.go", "disk/model_test.go", "net/model.go")
    builder.commit("Start", dict.fromkeys(paths, go_file("read")), "v1.0.0")
    builder.commit("Keep empty lists", dict.fromkeys(paths[1:], go_file("read", {50: "keep(zones)"})))
    history = open_history()
    code = code_of(history, fixed("It edits `zones`.", history.head), Link("", "v1.0.0", paths[0], 9))
    assert (code.reported.link.path, [hunk.link.path for hunk in code.hunks]) == (paths[0], ["disk/model.go"])
