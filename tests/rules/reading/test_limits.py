"""Each bound on what is read: what real reports need is within it, and far more is not read."""

import pytest

from rules.issue import Issue, LinkedLog
from rules.reading.arguments import configured_arguments
from rules.reading.attributes import read_api_members, read_planned_changes
from rules.reading.diagnostics import read_diagnostics
from rules.reading.framework_errors import read_framework_errors
from rules.reading.links import log_ends, log_excerpt
from rules.reading.panics import crashed_plugins, read_panic
from rules.reading.text import as_thread
from rules.reading.traces import read_crashes, trace_windows
from rules.reading.unwrapping import unwrap
from rules.reading.version_mentions import read_mentions
from tests.support.reports import ACME, FRAMES, PANIC, SITE, TRACE, form, read, site_of

LIMITS = []
PLUGIN = "terraform-provider-acme_v3.20.0_x5"


def limit(within, beyond):
    """The function says whether something was read, in an input of a given size."""

    def register(is_read):
        LIMITS.append(pytest.param(is_read, within, beyond, id=is_read.__name__))
        return is_read

    return register


def filler(characters):
    return "zzz zzzz.\n" * (characters // 10)


def repeated(template, count):
    return "".join(template.replace("N", str(each)) for each in range(count))


def names(report):
    return [fact.value for fact in report.resources]


def is_heard(text):
    return bool(read(form(provider="3.19.0"), comments=[("reporter", text)]).follow_ups)


def framework_errors(text):
    return read_framework_errors([text], ACME, None)


def changed(path):
    return f"When applying changes to acme_disk.a, it produced an unexpected new value: .{path}: was null, but now 1.\n"


@limit(500, 2_000)
def characters_of_a_title(size):
    return "acme_disk" in names(read("", f"{'z ' * (size // 2)}acme_disk"))


@limit(262_144, 1_100_000)
def characters_of_a_post(size):
    return not read("z" * size).notes


@limit(25_000_000, 40_000_000)
def characters_of_a_log(size):
    return not read("", logs=[LinkedLog(url="log", text=" " * size)]).notes


@limit(150, 600)
def characters_of_a_logs_prefix(size):
    lines = ["goroutine 1 [running]:", "main.read", "Disk(0x1)", "\tmain.go:1 +0x1"]
    prefix = "=" * size
    return "readDisk" in unwrap("\n".join(prefix + line for line in lines))


@limit(8, 20)
def depth_of_a_configuration(size):
    report = read(form(configuration='resource "acme_disk" "a" {\n' + "block {\n" * size))
    return len(configured_arguments(report)) == size


@limit(8, 20)
def depth_of_a_plan(size):
    blocks = "".join(f"{' ' * depth}~ block {{\n" for depth in range(size))
    return len(read_planned_changes([f"{blocks}{' ' * size}~ size = 1 -> 2"])[0].path) == size + 1


@limit(2_000, 10_000)
def lines_of_a_plan(size):
    return bool(read_planned_changes(["id = 1\n" * size + "~ size = 1 -> 2"]))


@limit(8, 20)
def members_in_errors(size):
    return len(read_api_members([repeated("fastPathN is wrong. ", size)])) == size


@limit(20, 100)
def errors(size):
    return len(read(form(output=repeated("Error: disk N is full\n", size))).errors) == size


@limit(3_000, 10_000)
def characters_of_an_error(size):
    return next(read_diagnostics(f"Error: {'z' * size} end", is_output=True)).text.endswith("end")


@limit(100, 400)
def characters_of_the_sentence_that_quotes_an_error(size):
    [quoted] = read_diagnostics(f"It says {'=' * size} Error: full", is_output=False)
    return quoted.start == quoted.end


@limit(5, 20)
def different_framework_errors(size):
    return len(framework_errors(repeated(changed("sizeN"), size))) == size


@limit(100, 400)
def repeats_of_a_framework_error(size):
    return len(framework_errors(changed("size") * size + changed("zone"))) == 2


@limit(150, 600)
def characters_of_a_framework_errors_path(size):
    return bool(framework_errors(changed("z" * size)))


@limit(3_000, 10_000)
def characters_of_a_sets_element(size):
    return framework_errors(changed(f'rules["{"z" * size}"].zone'))[0].place == "rules.zone"


@limit(10_000, 40_000)
def characters_pasted_before_an_answer(size):
    return is_heard(f"```\n{filler(size)}```\nStill fails on 3.21.0")


@limit(1_500, 6_000)
def characters_written_before_an_answer(size):
    return is_heard(f"{filler(size)}Still fails on 3.21.0")


@limit(10, 40)
def words_beside_a_bare_answer(size):
    return is_heard(f"{'Hm. ' * size}It still fails.")


@limit(30, 120)
def words_beside_an_answer_after_an_upgrade(size):
    return is_heard(f"{'Hm. ' * size}I upgraded, and it still fails.")


@limit(1_500, 6_000)
def characters_before_a_wish(size):
    kind = read(f"{filler(size)}It would be great to have snapshots.", "Snapshots").kind
    return bool(kind and kind.value == "feature")


@limit(50_000, 200_000)
def characters_from_a_logs_start(size):
    return "mark" in log_ends(f"{'z' * size}mark{'z' * 1_000_000}")


@limit(50, 200)
def version_lines_in_an_excerpt(size):
    others = repeated("+ provider pN v1.0.0\n", size)
    return "acme v3.20.0" in log_excerpt(f"{others}+ provider acme v3.20.0\n{filler(4_000)}{PANIC}")


@limit(2, 12)
def long_traces_in_an_excerpt(size):
    log = repeated(f"goroutine N [running]:\n{'main.callN()' * 10}{FRAMES * 50}end of N\n{filler(4_000)}", size)
    return f"end of {size - 1}" in log_excerpt(log)


@limit(250, 1_000)
def characters_of_a_panics_message(size):
    return read_panic(f"panic: {'z' * size} end").message.endswith("end")


@limit(10, 40)
def crashed_plugins_in_a_text(size):
    return len(crashed_plugins(f"The {PLUGIN} plugin crashed!\n" * size)) == size


@limit(150, 600)
def characters_from_a_plugins_name_to_its_goroutine(size):
    [crash] = read_crashes(f"{PLUGIN}: {'z' * size} goroutine 1 [running]:\n{FRAMES}", ACME, "")
    return crash.plugin_version == "3.20.0"


@limit(250, 1_000)
def characters_of_a_functions_name(size):
    [crash] = read_crashes(PANIC.replace("flattenDisk", "z" * size), ACME, "")
    return site_of(crash) == (f"disk.{'z' * size}", *SITE[1:])


@limit(10, 40)
def traces_in_a_text(size):
    return len(read_crashes(f"{TRACE}{filler(4_000)}" * size, ACME, "")) == size


@limit(1_500, 6_000)
def characters_from_a_panic_to_its_frames(size):
    return "panic:" in next(trace_windows(PANIC.replace("goroutine 726", f"{filler(size)}goroutine 726")))


@limit(3_000, 12_000)
def characters_between_frames(size):
    return "main.last" in next(trace_windows(f"{PANIC}{filler(size)}main.last()\n\tmain.go:1 +0x1\n"))


@limit(300, 1_200)
def characters_after_the_last_frame(size):
    return "crashed" in next(trace_windows(f"{PANIC}{filler(size)}crashed"))


@limit(20_000, 80_000)
def characters_of_a_trace(size):
    return "main.last" in next(trace_windows(f"{PANIC}{FRAMES * (size // len(FRAMES))}main.last()\n\tmain.go:1 +0x1"))


@limit(400, 1_600)
def characters_of_page_above_a_copied_thread(size):
    body = f"{filler(size)}ann commented on Jan 2\nIt fails."
    return as_thread(Issue(title="Copied"), body).author == "ann"


@limit(5_000, 20_000)
def characters_of_the_resources_field(size):
    found = read(form(resources=f"{'z' * size}\nacme_disk")).resources
    return any(fact.where == "the affected resources field" for fact in found)


@limit(100, 400)
def names_in_a_description(size):
    return "acme_dns_zone" in names(read(f"{'acme_xxx ' * size}acme_dns_zone"))


@limit(10, 40)
def unknown_names_before_a_mistyped_one(size):
    return "acme_key_vault" in names(read(f"{repeated('acme_qN ', size)}acme_keyvault"))


@limit(50, 200)
def characters_of_a_heading(size):
    return "zzz" not in read(f"### {'z' * size}\n\nIt fails.").prose


@limit(120, 500)
def characters_of_a_field_on_one_line(size):
    version = read(f"- Provider version: 3.20.0 ({'z' * size})").provider_version
    return version is not None and version.where == "the provider version field"


@limit(2_500, 10_000)
def characters_of_the_version_field(size):
    version = read(form(provider=f"{filler(size)}3.20.0")).provider_version
    return version is not None and version.where == "the provider version field"


@limit(100, 400)
def versions_in_a_text(size):
    return len(list(read_mentions("1.2.3\n" * size, "acme"))) == size


@limit(60, 240)
def characters_from_a_name_to_its_version(size):
    return next(read_mentions(f"provider{' ' * size}3.20.0", "acme")).subject == "provider"


@limit(100, 400)
def other_plugins_named_before_ours(size):
    others = "terraform-provider-other_v1.0.0_x5: up\n" * size
    return read(form(output=f"{others}{PLUGIN}: up")).certain_version == "3.20.0"


@limit(10, 60)
def characters_beside_a_version_in_a_reply(size):
    return read("It fails.", comments=[("reporter", f"3.20.0\n{filler(size)}")]).certain_version == "3.20.0"


@pytest.mark.parametrize(("is_read", "within", "beyond"), LIMITS)
def test_a_limit(is_read, within, beyond):
    assert (is_read(within), is_read(beyond)) == (True, False)
