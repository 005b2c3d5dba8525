import html
import json
import re
import textwrap

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from rules.provider.provider import Provider
from tests.support.reports import FRAMES, MESSAGE, MODULE, PANIC, SITE, TRACE, read, site_of

LOG = "2024-05-04T09:12:33.{n:03}Z [DEBUG] provider.terraform-provider-acme_v3.20.0_x5: "
NOISE = [
    '2024-05-04T09:12:33.140Z [TRACE] dag/walk: vertex "root" is waiting for "output.id (expand)"',
    f"2024-05-04T09:12:33.141Z [DEBUG] provider: Called: @caller={MODULE}/internal/log/log.go:12 tf_rpc=Read",
    "User-Agent: Go/go1.20 Terraform Plugin SDK/2.10.1 terraform-provider-acmead/2.1.0",
    "acme_dns_zone.this: Still creating... [10s elapsed]",
    "2024-05-04T09:12:33.142Z [DEBUG] provider.terraform-provider-random_v3.5.1_x5: &config.Raw{(*a.B)(0xc0423d1a40)}",
]


def prefixed(text, prefix):
    return "\n".join(prefix.replace("{n:03}", f"{n:03}").replace("{n}", str(n)) + line for n, line in lines(text))


def lines(text):
    return enumerate(text.split("\n"), 1)


def wrapped(text, width, joint="\n"):
    rows = (joint.join(line[at : at + width] for at in range(0, len(line), width)) for _, line in lines(text))
    return "\n".join(rows)


def word_wrapped(text, width, **options):
    return "\n".join(textwrap.fill(line, width, **options) for _, line in lines(text))


def interleaved(text):
    return "\n".join(f"{line}\n{NOISE[n % len(NOISE)]}" for n, line in lines(text))


def json_lines(text):
    record = {"@module": "provider.terraform-provider-acme_v3.20.0_x5", "@timestamp": "2024-05-04T09:12:33.1Z"}
    return "\n".join(json.dumps({"@level": "debug", "@message": line, **record}) for _, line in lines(text))


WRAPPINGS = {
    "plain": TRACE,
    "old log": prefixed(PANIC, "2017/02/17 16:23:{n} [DEBUG] plugin: terraform-provider-acme_v3.20.0_x4.exe: "),
    "log": prefixed(PANIC, LOG),
    "log, interleaved": interleaved(prefixed(PANIC, LOG)),
    "interleaved without a prefix": interleaved(TRACE),
    "log, wrapped": wrapped(prefixed(PANIC, LOG), 120),
    "log, wrapped and quoted": prefixed(wrapped(prefixed(PANIC, LOG), 110), "> "),
    "log, interleaved and wrapped": wrapped(interleaved(prefixed(PANIC, LOG)), 132),
    "wrapped, then timestamped": prefixed(wrapped(TRACE, 80), "2024-06-18T07:41:05.1{n:03}417Z "),
    "word wrapped": word_wrapped(TRACE, 72),
    "word wrapped in a box": prefixed(word_wrapped(TRACE, 76), "│ "),
    "hanging indent": word_wrapped(TRACE, 90, subsequent_indent="    "),
    "JSON lines": json_lines(PANIC),
    "JSON string": json.dumps({"@level": "error", "diagnostic": {"detail": TRACE}}),
    "JSON string, wrapped": wrapped(json.dumps(TRACE), 90),
    "wrapped in a panel": "\n".join(f"│ {line:80} │" for _, line in lines(wrapped(TRACE.expandtabs(), 80))),
    "wrapped and double spaced": wrapped(TRACE, 100).replace("\n", "\n\n"),
    "JSON in JSON": json.dumps({"log": json.dumps({"message": TRACE})}),
    "JSON with escaped slashes": json.dumps(TRACE).replace("/", "\\/"),
    "JSON with colour": json.dumps("\n".join(f"\x1b[31m{line}\x1b[0m" for _, line in lines(TRACE))),
    "logfmt": "\n".join(f"time=10:0{n} level=error msg={json.dumps(line)} prefix=[app]" for n, line in lines(TRACE)),
    "Terragrunt": prefixed(TRACE, "14:03:22.{n:03} STDERR [live/prod/app] terraform: "),
    "Azure DevOps": prefixed(TRACE, "2024-06-18T07:41:05.1{n:03}417Z ##[error]"),
    "Jenkins": prefixed(TRACE, "[2024-06-18T07:41:05.{n:03}Z] "),
    "Compose": prefixed(TRACE, "runner_1  | "),
    "go test": prefixed(TRACE, "TestAccDisk 2024-06-18T07:41:05Z logger.go:66: "),
    "numbered": prefixed(TRACE, "{n}"),
    "numbers on their own lines": prefixed(TRACE, "{n}\n"),
    "commented": prefixed(TRACE, "# "),
    "diff": prefixed(TRACE, "-"),
    "table": "\n".join(f"| {line} |" for _, line in lines(TRACE)),
    "code spans": "\n".join(f"`{line}`" for _, line in lines(TRACE)),
    "HTML": "<p>" + html.escape(TRACE).replace("\n", "<br />").replace("\t", "&nbsp;&nbsp;") + "</p>",
    "HTML links": re.sub(r"github\.com/[\w/-]+", r'<a href="http://\g<0>">\g<0></a>', TRACE),
    "Markdown links": re.sub(r"github\.com/[\w/.-]+(?::\d+)?", r"[\g<0>](http://\g<0>)", TRACE),
    "HTML comment": f"<!--- paste it here\n{TRACE} --->",
    "escaped Markdown": re.sub(r"[_*\[\]]", r"\\\g<0>", TRACE),
    "colour without escapes": "\n".join(f"[31m{line}[0m[0m" for _, line in lines(TRACE)),
    "colour as arrows": "\n".join(f"←[1;31m{line}←[0m" for _, line in lines(TRACE)),
    "one line": TRACE.replace("\n", " "),
    "one line, wrapped": wrapped(TRACE.replace("\n", " "), 100),
    "no breaks at all": TRACE.replace("\n", ""),
    "double spaced": TRACE.replace("\n", "\n\n"),
    "no indentation": TRACE.replace("\t", ""),
    "no asterisks": TRACE.replace("*", ""),
    "no offsets": re.sub(r" \+0x\w+", "", TRACE),
    "padded": "\n".join(line.expandtabs().ljust(200) for _, line in lines(TRACE)),
    "CRLF": TRACE.replace("\n", "\r\n"),
    "mangled host": TRACE.replace("github.com", "mirror.example.org"),
    "owner masked as a secret": TRACE.replace("/example/", "/***/"),
    "another provider's file named below": f"{TRACE}Compare src/terraform-provider-aws/aws/a.go:12 with it.",
    "old owner": TRACE.replace("/example/", "/terraform-providers/"),
    "an owner named like the repository": TRACE.replace("/example/", "/terraform-provider-acme/"),
    "major version": TRACE.replace("acme/", "acme/v3/"),
    "module cache": TRACE.replace(f"src/{MODULE}/", f"pkg/mod/{MODULE}@v3.20.0/"),
    "address protection": TRACE.replace(f"src/{MODULE}/", "github.com/example/[email\xa0protected]/"),
    "Windows": TRACE.replace("/opt/agent/work/5d79/src", "C:/Users/A B/go/src"),
    "backslashes": re.sub(r"/opt\S+", lambda path: "C:" + path[0].replace("/", "\\"), TRACE),
    "checkout": TRACE.replace(f"/opt/agent/work/5d79/src/{MODULE}", "/home/runner/work/provider"),
    "old banner": f"{TRACE}\n!!!!!!!!!!!!!!!!!!!!!!!!!!! TERRAFORM CRASH !!!!!!!!!!!!!!!!!!!!!!!!!!!!\n",
}


@pytest.mark.parametrize("name", WRAPPINGS)
def test_wrapping_changes_nothing(name):
    report = read(WRAPPINGS[name])
    crash = report.crash
    assert site_of(crash) == SITE
    assert (crash.origin, crash.kind, crash.plugin_version) == ("provider", "nil_dereference", "3.20.0")
    assert crash.message == MESSAGE
    assert [(frame.function, frame.line, frame.owner) for frame in crash.frames[1:]] == [
        ("disk.(*DiskResource).Read.func1", 797, "provider"),
        ("schema.(*Resource).read", 828, "library"),
    ]
    assert report.other_crashes == ()


PREFIXES = st.text(st.characters(exclude_categories=("Cc", "Cs", "Zl", "Zp")), max_size=40) | st.sampled_from(
    [LOG, "> ", "│ ", "{n} ", "07:41:05.{n:03} ", "[0{n:03}]"]
)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(PREFIXES)
def test_any_prefix_keeps_the_site(prefix):
    assert site_of(read(prefixed(TRACE, prefix)).crash) == SITE


@pytest.mark.parametrize("text", [TRACE, TRACE.expandtabs(), prefixed(PANIC, LOG)], ids=["tabs", "spaces", "log"])
def test_any_width_keeps_the_site(text):
    assert [width for width in range(1, 260) if site_of(read(wrapped(text, width)).crash) != SITE] == []


def test_any_width_of_word_wrap_in_a_box_keeps_the_site():
    boxes = {width: prefixed(word_wrapped(TRACE, width), "│ ") for width in range(30, 200)}
    assert [width for width, text in boxes.items() if site_of(read(text).crash) != SITE] == []


@seed(2)
@settings(max_examples=200, deadline=None, database=None)
@given(PREFIXES, st.integers(20, 200))
def test_any_prefix_on_wrapped_lines_keeps_the_site(prefix, width):
    assert site_of(read(prefixed(wrapped(TRACE, width), prefix)).crash) == SITE


def frame(function, path):
    return f"{function}(0xc000a1)\n\t{path} +0x1d\n"


def panic(*frames, message="boom"):
    return f"panic: {message}\n\ngoroutine 7 [running]:\n" + "".join(frames)


CORE = frame("github.com/hashicorp/terraform/internal/addrs.Module.String", "/src/internal/addrs/module.go:37")
SDK = frame("github.com/hashicorp/terraform-plugin-sdk/helper/schema.Set", "sdk@v1.0.0/helper/schema/set.go:9")
OTHER = frame("github.com/hashicorp/terraform-provider-aws/aws.read", "/src/aws/resource.go:9")
RAISED = frame("panic", "/usr/local/go/src/runtime/panic.go:920")


@pytest.mark.parametrize(
    ("text", "origin", "plugin"),
    [
        (panic(CORE), "core", None),
        (panic(CORE.replace("hashicorp/terraform", "opentofu/opentofu")), "core", None),
        (f"{LOG}ready\n{panic(CORE)}", "core", None),
        (panic(OTHER), "other", "aws"),
        (panic(OTHER.replace("-aws", "-acmestack")), "other", "acmestack"),
        (panic(FRAMES.partition("created")[0], OTHER), "other", "aws"),
        (panic(SDK), None, None),
        ("!!! TERRAFORM CRASH !!!\n" + panic(frame("github.com/a/cty.Len", "cty@v1.0.0/a.go:1")), "core", None),
        (panic(SDK) + "!!! TERRAFORM CRASH !!!", None, None),
        (prefixed(panic(SDK), LOG), "provider", "acme"),
        (f"Stack trace from the terraform-provider-aws_v5.0.0_x5 plugin:\n\n{panic(SDK)}", "other", "aws"),
        (
            panic(frame(f"{MODULE}/vendor/github.com/hashicorp/terraform/config.Read", f"{MODULE}/vendor/a/b.go:1")),
            "provider",
            "acme",
        ),
    ],
)
def test_whose_crash_it_is_when_no_frame_is_ours(text, origin, plugin):
    crash = read(text).crash
    assert (crash.origin, crash.plugin, crash.site) == (origin, plugin, None)


def test_a_beta_edition_is_ours():
    google = Provider(
        repository="hashicorp/terraform-provider-google", name="google", prefix="google_", aliases=("google-beta",)
    )
    module = "github.com/hashicorp/terraform-provider-google-beta/google-beta/services/sql"
    crash = read(panic(frame(f"{module}.read", f"{module}/database.go:5")), provider=google).crash
    assert (crash.origin, site_of(crash)) == ("provider", ("sql.read", "google-beta/services/sql/database.go", 5))


@pytest.mark.parametrize(
    "top",
    [
        frame(
            f"{MODULE}/vendor/github.com/cloud/sdk/disk.Get", f"/src/{MODULE}/vendor/github.com/cloud/sdk/disk/a.go:1"
        ),
        frame("github.com/cloud/sdk/disk.Get", "/go/terraform-provider-acme/vendor/github.com/cloud/sdk/disk/a.go:1"),
        frame(f"{MODULE}/internal/services/disk.read.Map[...].func1", "github.com/cloud/sdk@v1.0.0/pointer/map.go:1"),
        frame("reflect.Value.IsNil", "/usr/local/go/src/reflect/value.go:1086"),
        frame("github.com/hashicorp/terraform/helper/schema.Get", "github.com/hashicorp/terraform@v0.12.0/a.go:1"),
    ],
)
def test_a_library_on_top_is_kept_as_printed_and_is_not_the_site(top):
    crash = read(panic(top, FRAMES)).crash
    assert site_of(crash) == SITE
    assert f"\t{crash.frames[0].file}:" in top


@pytest.mark.parametrize("path", ["../../etc/a.go", "--output/a.go"])
def test_a_site_is_inside_the_repository(path):
    assert read(panic(frame(f"{MODULE}/disk.read", f"{MODULE}/{path}"), FRAMES)).crash.site is None


def test_generics_and_inlined_closures():
    name = "disk.(*Pager[...]).Next.Wrap[...].func2.1"
    crash = read(panic(frame(f"{MODULE}/internal/disk.{name[5:]}", f"{MODULE}/internal/sdk/wrap.go:8"))).crash
    assert site_of(crash) == (name, "internal/sdk/wrap.go", 8)


def test_a_second_panic_is_traced_to_the_first():
    handler = frame(f"{MODULE}/internal/sdk.recoverAndLog", f"{MODULE}/internal/sdk/recover.go:20")
    crash = read(panic(handler, RAISED, FRAMES, message=f"{MESSAGE} [recovered]\n\tpanic: again")).crash
    assert (site_of(crash), crash.message) == (SITE, MESSAGE)


def test_stack_overflow():
    runtime = frame("runtime.throw", "runtime/panic.go:1") + frame("runtime.newstack", "runtime/stack.go:2")
    text = "runtime: goroutine stack exceeds 1000000000-byte limit\nfatal error: stack overflow\n\nruntime stack:\n"
    report = read(f"{text}{runtime}\ngoroutine 9 gp=0xc000 m=3 mp=0xc001 [running]:\n{FRAMES}")
    assert (site_of(report.crash), report.crash.kind, report.other_crashes) == (SITE, "stack_overflow", ())


def test_only_the_failing_goroutine_of_a_dump_counts():
    waiting = f"\ngoroutine 8 [select, 2 minutes]:\n{FRAMES.replace('1443', '7')}" * 400
    report = read(f"fatal error: concurrent map writes\n\ngoroutine 9 [running]:\n{FRAMES}{waiting}")
    assert (site_of(report.crash), report.crash.kind, report.other_crashes) == (SITE, "concurrent_map", ())


def test_this_providers_trace_is_preferred_among_several():
    other = prefixed(panic(OTHER), "plugin.terraform-provider-aws_v5.0.0_x5: ")
    report = read(f"{other}\n{wrapped(TRACE, 60)}\n{panic(CORE)}\n{TRACE}")
    assert (site_of(report.crash), report.crash.plugin_version) == (SITE, "3.20.0")
    assert [(crash.origin, crash.plugin_version) for crash in report.other_crashes] == [
        ("other", "5.0.0"),
        ("core", None),
    ]


@pytest.mark.parametrize("text", [f"goroutine 7 [running]:\n{FRAMES}", FRAMES])
def test_a_missing_panic_line(text):
    crash = read(text).crash
    assert (site_of(crash), crash.message, crash.kind) == (SITE, None, "unknown")


def test_a_trace_cut_anywhere_gives_its_site_or_none():
    assert {site_of(read(TRACE[:end]).crash) for end in range(len(TRACE))} == {None, SITE}


def test_a_space_anywhere_keeps_the_site():
    damaged = (TRACE[:at] + " " + TRACE[at:] for at in range(len(TRACE)))
    assert {site_of(read(text).crash) for text in damaged} == {SITE}


@pytest.mark.parametrize("joint", [" ", " \n", " " * 30, "\\\n"], ids=["space", "trailing", "padding", "backslash"])
def test_wrapped_lines_may_be_rejoined_with_anything(joint):
    texts = {width: wrapped(TRACE, width, joint) for width in range(30, 200)}
    assert [width for width, text in texts.items() if site_of(read(text).crash) != SITE] == []


@pytest.mark.parametrize("mark", ["", "...", "…"])
def test_lines_cut_at_the_terminals_edge_never_give_the_caller(mark):
    caller = frame(f"{MODULE}/sdk.f", f"{MODULE}/sdk/f.go:3")
    rows = panic(*FRAMES.replace("flattenDisk", "flattenDisk" * 5).splitlines(keepends=True)[:2], caller).expandtabs()
    cut = (
        "\n".join(row if len(row) <= width else row[:width] + mark for _, row in lines(rows))
        for width in range(50, 150)
    )
    crashes = [read(text).crash for text in cut]
    assert {crash.site and crash.site.line for crash in crashes} == {None, 1443}


@pytest.mark.parametrize(
    "message",
    [
        MESSAGE,
        "runtime error: index out of range [3] with length 0",
        "interface conversion: interface {} is nil, not []interface {}",
        "assignment to entry in nil map",
    ],
)
def test_a_message_that_is_wrapped_between_words(message):
    texts = (panic(FRAMES, message=textwrap.fill(message, width, break_long_words=False)) for width in range(8, 70))
    assert {read(prefixed(text, "│ ")).crash.message for text in texts} == {message}


def test_the_caller_does_not_pass_for_a_site_that_lost_a_line():
    for lost in FRAMES.split("\n")[:2]:
        crash = read(TRACE.replace(f"{lost}\n", "")).crash
        assert (crash.origin, crash.site) == ("provider", None)


@pytest.mark.parametrize(
    "text",
    [
        "No panic: it just hangs.",
        "Kernel panic - not syncing: VFS: Unable to mount root fs\n ? do_one_initcall+0x41/0x200",
        f"See {MODULE}/internal/services/disk/disk_resource.go:12, where flattenDisk(...) may panic.",
        "goroutine 7 [running]:\n" + frame("runtime/debug.Stack", "runtime/debug/stack.go:24") + FRAMES,
        f"SIGQUIT: quit\n\ngoroutine 1 [chan receive]:\n{FRAMES}",
        "\n".join(NOISE),
    ],
)
def test_what_is_no_crash(text):
    assert read(text).crash is None


@pytest.mark.parametrize("said", [f"See https://{MODULE}/issues", f"It is in {MODULE}/internal, I think."])
def test_the_providers_name_above_a_trace_is_no_frame(said):
    assert site_of(read(f"{said}\n{FRAMES}").crash) == SITE


def test_a_wrapper_that_the_compiler_wrote_is_passed_over():
    wrapper = frame(f"{MODULE}/internal/services/disk.(*Id).String", "<autogenerated>:1")
    assert site_of(read(panic(wrapper, FRAMES)).crash) == SITE


def test_a_provider_that_was_built_into_terraform_is_not_core():
    package = "github.com/hashicorp/terraform/builtin/providers/acme"
    crash = read(panic(frame(f"{package}.read", f"/src/{package}/resource_disk.go:5"), CORE)).crash
    assert (crash.origin, site_of(crash)) == ("provider", ("acme.read", "acme/resource_disk.go", 5))


def test_an_external_test_is_in_its_packages_directory():
    crash = read(panic(frame(f"{MODULE}/internal/disk_test.TestRead", "/code/internal/disk/disk_test.go:5"))).crash
    assert crash.site.file == "internal/disk/disk_test.go"
