"""Each test holds a weight or limit of the ranking on both sides, or fails when it is taken away."""

from msgspec.structs import replace

from rules.fixes.ranking.evidence import ranked_fix_evidence as ranked
from rules.reading.attributes import PlannedChange
from rules.reading.framework_errors import FrameworkError
from rules.reading.report import Fact

TITLE = "The backup window is lost"
ERROR = FrameworkError(
    kind="inconsistent result", resource="acme_disk", path=("backup_window",), change="null to empty"
)
WINDOW = '"backup_window": {\n'


def prs(evidence):
    return [candidate.pr for candidate in evidence.candidates]


def edit_window(shop, message, setting, tag=None, **more):
    shop.edit(message, WINDOW, f"{WINDOW}\t\t\t\t{setting}: true,\n", tag, **more)


def release(shop, *minors):
    for minor in minors:
        shop.builder.git("commit", "--allow-empty", "-m", "Nothing")
        shop.builder.git("tag", f"v1.{minor}.0")


def test_the_first_fix_to_an_attribute_beats_a_later_one_that_repeats_the_reports_words(shop):
    release(shop, 1, 2, 3, 4)
    edit_window(shop, "Fix an inconsistent window (#5)", "Computed", "v1.5.0")
    edit_window(shop, "Fix inconsistent result for backup_window (#6)", "Sensitive", "v1.6.0")
    found = shop.ask(ranked, "Inconsistent result", framework_errors=(ERROR,))
    assert prs(found) == [5, 6]


def test_editing_the_culprit_outweighs_being_the_next_fix(shop):
    shop.touch("Fix the size (#5)", "v1.1.0")
    release(shop, *range(2, 30))
    edit_window(shop, "Fix it (#6)", "Computed", "v1.30.0")
    assert shop.ask(ranked, "Apply fails", framework_errors=(ERROR,)).pr == 6


def test_a_feature_that_edits_the_culprit_is_no_hint(shop):
    edit_window(shop, "Add support for a weekly backup_window (#5)", "Sensitive", "v1.1.0")
    found = shop.ask(ranked, "Apply fails", framework_errors=(ERROR,))
    assert (found.verdict, prs(found)) == ("unknown", [5])


def test_a_plan_that_changes_many_attributes_blames_none(shop):
    edit_window(shop, "Fix it (#5)", "Sensitive", "v1.1.0")
    plan = [PlannedChange(path=(name,)) for name in ("backup_window", "a_a", "b_b", "c_c", "d_d", "e_e", "f_f")]
    assert shop.ask(ranked, "Broken", planned_changes=tuple(plan[:3])).verdict == "possibly_fixed"
    assert shop.ask(ranked, "Broken", planned_changes=tuple(plan)).verdict == "unknown"


def test_a_distant_fix_takes_a_closer_match(shop):
    release(shop, *range(1, 12))
    shop.touch("Fix the quota (#5)", "v1.12.0")
    assert shop.ask(ranked, "Broken", "1.11.0", prose="The quota is wrong.").verdict == "possibly_fixed"
    assert shop.ask(ranked, "Broken", "1.0.0", prose="The quota is wrong.").verdict == "unknown"


def test_a_distant_chore_with_nothing_in_common_is_no_candidate(shop):
    release(shop, 1, 2, 3, 4, 5)
    shop.touch("chore: tidy (#5)", "v1.6.0")
    assert prs(shop.ask(ranked, TITLE, "1.5.0")) == [5]
    assert shop.ask(ranked, TITLE, "1.0.0") is None


def test_a_word_that_many_changes_use_counts_for_less(shop):
    for number in (1, 2, 3, 4):
        shop.touch(f"Rework the backup, part {number} (#{number})", "v1.1.0" if number == 4 else None)
    shop.touch("Fix the backup (#5)")
    shop.touch("Fix the window (#6)", "v1.2.0")
    assert prs(shop.ask(ranked, TITLE, "1.1.0")) == [6, 5]


def test_a_whole_name_counts_for_more_than_two_words(shop):
    shop.touch("Rework quota, limit and the rest (#5)")
    shop.touch("Rework isOn (#6)", "v1.1.0")
    assert prs(shop.ask(ranked, "The quota limit and isOn")) == [6, 5]


def test_the_words_of_a_rewrite_tell_nothing(shop):
    def rewrite(number, lines, call, tag):
        steps = "".join(f"\tstep{number}x{index}()\n" for index in range(lines))
        shop.edit(f"Rework (#{number})", "\tsize :=", f"\t{call}\n{steps}\tsize :=", tag)

    rewrite(5, 400, "backup(window)", None)
    rewrite(6, 200, "open(window)", "v1.1.0")
    assert prs(shop.ask(ranked, TITLE)) == [6, 5]


def test_a_sweep_is_no_hint_but_a_fix_to_a_family_of_resources_is(shop):
    def others(count):
        return {f"other/{count}/{index}.go": "package other\n" for index in range(count)}

    shop.touch("Fix backup_window (#5)", "v1.1.0", also=others(15))
    shop.touch("Fix encryption_key (#6)", "v1.2.0", also=others(40))
    assert shop.ask(ranked, "backup_window is lost").verdict == "possibly_fixed"
    assert shop.ask(ranked, "encryption_key is lost", "1.1.0").verdict == "unknown"


def test_a_terse_fix_behind_several_others_is_still_read(shop):
    for number in range(1, 9):
        shop.touch(f"Fix the size, part {number} (#{number})")
    edit_window(shop, "Fix it (#9)", "Computed", "v1.1.0")
    assert prs(shop.ask(ranked, "Apply fails", framework_errors=(ERROR,)))[0] == 9


def test_only_the_start_of_a_long_report_or_message_counts(shop):
    filler = "and so on " * 100
    shop.touch(f"Fix it (#5)\n\n{filler[:200]} quota {filler} retention", "v1.1.0")
    assert shop.ask(ranked, "Broken", prose=f"{filler * 2} quota").verdict == "possibly_fixed"
    assert shop.ask(ranked, "Broken", prose=f"{filler * 4} quota").verdict == "unknown"
    assert shop.ask(ranked, "Broken", prose="retention").verdict == "unknown"


def test_the_first_few_resources_of_a_report_count(shop):
    shop.touch("Fix the backup window (#5)", "v1.1.0")
    shop.data_sources = {f"acme_{name}": replace(shop.resource, name=f"acme_{name}", file=None) for name in "abcd"}
    named = [Fact(name, "the form") for name in (*shop.data_sources, "acme_disk")]
    assert shop.ask(ranked, TITLE, resources=tuple(named[2:])).pr == 5
    assert shop.ask(ranked, TITLE, resources=tuple(named)) is None


def test_a_function_that_a_fix_adds_and_a_later_change_drops_counts_in_the_resources_own_file(shop):
    rules = "internal/disk/rules.go"
    shop.edit(
        "Use rules (#5)",
        "\tsize :=",
        "\tcheck()\n\tsize :=",
        "v1.1.0",
        also={rules: "package disk\n\nfunc check() {\n}\n"},
    )
    shop.edit("Fix it (#6)", "func check", "func keep() {\n\tbackupWindow()\n}\n\nfunc check", "v1.2.0", path=rules)
    shop.builder.commit("Drop it (#7)", {rules: "package disk\n\nfunc check() {\n}\n"})
    assert prs(shop.ask(ranked, TITLE, "1.1.0"))[0] == 6


def test_a_few_words_of_prose_in_the_edited_lines_of_the_next_fix_are_not_enough(shop):
    shop.edit("Fix it (#5)", "\tsize :=", "\tcheck(quota, limit, usage)\n\tsize :=")
    shop.edit("Fix it again (#6)", "\tsize :=", "\tcount(zone, region, area)\n\tsize :=", "v1.1.0")
    assert shop.ask(ranked, "The quota limit is wrong").verdict == "possibly_fixed"
    assert shop.ask(ranked, "Broken", prose="The zone, region and area are wrong.").verdict == "unknown"


def test_a_culprit_whose_name_is_an_everyday_word_is_still_followed(shop):
    shop.edit("Fix it (#5)", "\tsize :=", "\tstate.Version = latest\n\tsize :=", "v1.1.0")
    found = shop.ask(ranked, "Apply fails", framework_errors=(replace(ERROR, path=("version",)),))
    assert found.why.endswith("edits the code for `Version`.")
