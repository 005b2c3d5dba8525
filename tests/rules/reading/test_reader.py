import re
import time
import timeit

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from rules.issue import LinkedLog
from rules.reading.reader import MAX_POST
from tests.support.reports import PANIC, SITE, SOURCELESS, TRACE, form, read, site_of

CONFIGURATION = 'resource "acme_disk" "a" {\n  # Description\n  size = 4\n}'
BOXED = "╷\n│ Error: resizing the disk:\n│ too small\n│\n│   with acme_disk.a,\n│   on main.tf line 1:\n╵"
ERROR = "Error: resizing the disk: too small with acme_disk.a, on main.tf line 1:"
BODY = form("1.5.7", "3.19.0", "acme_disk", CONFIGURATION, BOXED, "The disk cannot grow.")


def test_a_form_is_sorted_into_its_parts():
    report = read(f"Thank you for taking the time to report a bug.\n<!-- acme_dns_zone 3.21.0 -->\n{BODY}")
    assert (report.prose, report.configuration, report.errors) == ("The disk cannot grow.", CONFIGURATION, (ERROR,))


@pytest.mark.parametrize("provider", [{}, {"provider": SOURCELESS}], ids=["template", "no template"])
@pytest.mark.parametrize(
    "body",
    [
        "\ufeff" + BODY,
        BODY.replace("\n", "\r\n"),
        BODY + "\n\n\n",
        re.sub("### .*", lambda heading: heading[0].upper(), BODY),
        re.sub("### (.*)", lambda heading: heading[1].lower(), BODY),
        re.sub("### (.*)", r"**\1:**", BODY),
        re.sub("### (.*)", r"# \1", BODY),
        re.sub("### (.*)", r"<h3>\1</h3>", BODY),
        re.sub("### (.*)", r"\1\n---", BODY),
        re.sub("### (.*)\n\n(?!`)", r"- **\1**: ", BODY),
        re.sub("```.*\n", "", BODY),
        BODY.replace("\n```\n", "\n"),
    ],
)
def test_the_same_report_in_another_dress(body, provider):
    assert read(body, **provider) == read(BODY, **provider)


@pytest.mark.parametrize(
    ("output", "errors"),
    [
        (re.sub("[╷╵│] ?", "", BOXED) + "\n\nWarning: old", (ERROR,)),
        (re.sub("(?m)^", "2024-06-18T07:41:05Z ", BOXED), (ERROR,)),
        (BOXED.replace("│", "|"), (ERROR,)),
        (f"{BOXED}\n{BOXED}\n{BOXED.replace('resizing the disk:', 'Plugin did not respond')}", (ERROR,)),
        ("1 error(s) occurred:\n\n* acme_disk.a: Error making it: 400", ("acme_disk.a: Error making it: 400",)),
        ("[ERROR] Failed to execute goal\n[INFO] done", ("Failed to execute goal",)),
    ],
)
def test_errors(output, errors):
    assert read(form(output=output)).errors == errors


def test_a_trace_is_not_prose():
    assert read(f"It crashed on me.\n\n{TRACE}\nAny idea?").prose == "It crashed on me.\nAny idea?"


def test_the_reporters_later_trace_is_the_crash():
    report = read(BODY, comments=[("reporter", TRACE)])
    assert (site_of(report.crash), report.provider_version.value) == (SITE, "3.20.0")


def test_other_peoples_traces_and_versions_stay_theirs():
    quoted = re.sub("(?m)^", "> ", TRACE) + "\nMine is different."
    comments = [("other", TRACE), ("reporter", quoted), ("triage[bot]", TRACE.replace("1443", "7"))]
    log = LinkedLog(url="", by_reporter=False, text=TRACE.replace("1443", "8"))
    report = read(BODY, comments=comments, logs=[log])
    assert (report.crash, report.provider_version.value) == (None, "3.19.0")
    assert sorted(crash.site.line for crash in report.other_crashes) == [8, 1443]


def test_logs_give_crashes_and_their_problems_give_notes():
    report = read(BODY, logs=[LinkedLog(url="a", problem="It is too large."), LinkedLog(url="b", text=TRACE)])
    assert (site_of(report.crash), report.notes) == (SITE, ("It is too large.",))


@pytest.mark.parametrize("byline", ["[{}]", "{} commented 2 years ago"])
def test_a_thread_copied_from_a_page(byline):
    page = f"\n{byline.format('ann')}\n\n{BODY}\n{byline.format('bob')}\n\nSame here:\n{TRACE}"
    report = read(page, number=None, comments=())
    assert (report.crash, report.provider_version.value, report.prose) == (None, "3.19.0", "The disk cannot grow.")
    assert [site_of(crash) for crash in report.other_crashes] == [SITE]


def test_past_the_limits_there_is_a_note_and_the_rest_is_read():
    report = read(BODY + "-" * MAX_POST + "\n" + PANIC * 30)
    assert (site_of(report.crash), report.terraform_version.value, len(report.notes)) == (SITE, "1.5.7", 2)


PIECES = st.sampled_from(re.findall(r"\w+|\W", TRACE + BODY) + TRACE.split("\n") + BODY.split("\n"))


@seed(3)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(PIECES | st.text(max_size=4), max_size=80).map("".join))
def test_no_text_makes_the_reader_raise(text):
    report = read(text, text, comments=[("reporter", text)], logs=[LinkedLog(url="", text=text)])
    assert all(frame.line > 0 for frame in (report.crash.frames if report.crash else ()))


REPEATED = [
    *("a", " ", "\n", "1.", "1.1 ", "(", "\\", "<a ", "<!--", "{code:", "* a.", "acme_", "a_", "#", "### a\n", "```\n"),
    *("Error: ", "Error: a\n", "AError\n", "a.go:1 +0x1", "a.b(0x", "/", "panic: ", "panic: [recovered]", "+0x\n"),
    *("goroutine 1 [running]:\n", "terraform-provider-", 'acme = {"', "[a](", "\\n\\t", "with module.a."),
]


@pytest.mark.parametrize("piece", REPEATED)
def test_time_is_linear_on_text_made_to_backtrack(piece):
    def seconds(size):
        text = piece * (size // len(piece))
        body = f"{text}\n{PANIC}" + form(text, text, text, text, f"Error: {text}", text)
        said = [("reporter", text), ("other", f"still {text}")]
        # timeit holds off the garbage collector, whose pauses grow with the whole test run's heap.
        return min(timeit.repeat(lambda: read(body, text, comments=said), timer=time.process_time, number=1, repeat=2))

    assert seconds(32_000) < 16 * seconds(4_000) + 0.05  # eight times the text; quadratic would take 64 times as long


def test_a_framework_error_pasted_as_a_sentence_makes_a_bug_on_its_resource():
    report = read(
        "When applying changes to acme_disk.a, it produced an unexpected new value: .size: was null, but now "
        'cty.StringVal("").'
    )
    assert [each.fingerprint for each in report.framework_errors] == ["acme_disk.size: null to empty"]
    assert (report.kind.value, report.kind.certain, report.resources[0].value) == ("bug", True, "acme_disk")


def test_someone_elses_trace_comes_with_the_release_that_they_name():
    [crash] = read(BODY, comments=[("other", f"Same here on 3.21.0, Terraform 1.3.0\n{PANIC}")]).other_crashes
    assert (crash.commenter_version, crash.plugin_version) == ("3.21.0", None)
