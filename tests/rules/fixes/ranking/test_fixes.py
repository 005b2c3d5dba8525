from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from rules.fixes.ranking.evidence import ranked_fix_evidence as ranked
from rules.history import HistoryError
from rules.reading.report import Crash, Fact

TITLE = "backup_window is lost"
FIX = "Fix reading backup_window (#7)"


def prs(evidence):
    return [candidate.pr for candidate in evidence.candidates]


def test_a_matching_fix_is_hinted_with_its_release(shop):
    shop.touch("Fix the size (#5)", "v1.1.0")
    commit = shop.touch(FIX, "v1.2.0")
    found = shop.ask(ranked, TITLE)
    assert (found.verdict, found.release, found.pr, found.commit) == ("possibly_fixed", "1.2.0", 7, commit)
    assert prs(found) == [7, 5]
    assert found.why == "A later bug fix to `acme_disk` is described in the same terms as this report."


def test_an_unreleased_fix_is_hinted_without_a_release(shop):
    shop.touch(FIX)
    found = shop.ask(ranked, TITLE)
    assert (found.verdict, found.release, found.pr) == ("possibly_fixed", None, 7)


def test_the_next_fix_to_the_resource_is_no_hint_by_itself(shop):
    shop.touch("acme_disk: fix the size of a disk (#5)", "v1.1.0")
    found = shop.ask(ranked, "acme_disk: the disk is never attached")
    assert (found.verdict, found.pr, prs(found)) == ("unknown", None, [5])


def test_what_the_reporter_already_has_is_no_candidate(shop):
    shop.touch(FIX, "v1.1.0")
    assert shop.ask(ranked, TITLE, "1.1.0") is None


def test_the_nearer_of_equal_changes_comes_first_and_three_are_kept(shop):
    for minor in range(1, 6):
        shop.touch(f"Fix the size (#{minor})", f"v1.{minor}.0")
    assert prs(shop.ask(ranked, TITLE, "1.1.0")) == [2, 3, 4]


def test_repeated_attempts_in_different_releases_give_no_hint(shop):
    shop.touch(FIX, "v1.1.0")
    shop.touch("Fix reading backup_window (#9)", "v1.2.0")
    found = shop.ask(ranked, TITLE)
    assert (found.verdict, prs(found)) == ("unknown", [7, 9])


def test_repeated_attempts_in_one_release_agree_on_it(shop):
    shop.touch(FIX)
    shop.touch("Fix reading backup_window (#9)", "v1.1.0")
    assert shop.ask(ranked, TITLE).release == "1.1.0"


def test_a_reverted_fix_is_no_hint(shop):
    shop.touch(FIX)
    shop.touch("Revert #7 (#8)", "v1.1.0")
    found = shop.ask(ranked, TITLE)
    assert (found.verdict, prs(found)[0]) == ("unknown", 7)


def test_a_fix_for_code_newer_than_the_reporters_is_no_hint(shop):
    shop.edit("Tidy (#5)", "\tsize :=", "\twrong(d)\n\tsize :=", "v1.1.0")
    shop.edit(FIX, "wrong(d)", "right(d)", "v1.2.0")
    assert shop.ask(ranked, TITLE, "1.0.0").verdict == "unknown"
    assert shop.ask(ranked, TITLE, "1.1.0").verdict == "possibly_fixed"


def test_an_edit_inside_an_attributes_schema_is_about_that_attribute(shop):
    shop.edit("Fix it (#5)", '"encryption_key": {\n', '"encryption_key": {\n\t\t\t\tComputed: true,\n')
    shop.edit("Fix it (#6)", '"backup_window": {\n', '"backup_window": {\n\t\t\t\tComputed: true,\n', "v1.1.0")
    found = shop.ask(ranked, TITLE)
    assert (found.pr, found.why) == (6, "A later bug fix to `acme_disk` edits the code for `backup_window`.")


def test_a_cure_for_the_symptom_ranks_first_but_is_no_hint_without_a_shared_word(shop):
    shop.touch("Fix the size (#5)")
    shop.touch("Fix by polling (#6)", "v1.1.0")
    found = shop.ask(ranked, "It hangs")
    assert (found.verdict, prs(found)) == ("unknown", [6, 5])


def test_a_fix_to_another_attribute_with_like_words_is_no_hint(shop):
    shop.touch("Fix reading weekly_backup_retention_window (#7)", "v1.1.0")
    assert shop.ask(ranked, "The daily backup retention window is lost").verdict == "possibly_fixed"
    assert shop.ask(ranked, "daily_backup_retention_window is lost").verdict == "unknown"


def test_a_crash_fix_ranks_lower_for_a_report_without_one(shop):
    shop.touch("Fix a crash in backup_window (#5)")
    shop.touch(FIX, "v1.1.0")
    assert prs(shop.ask(ranked, TITLE)) == [7, 5]
    assert prs(shop.ask(ranked, "backup_window panics")) == [5, 7]


def test_sweeps_and_chores_rank_below_a_small_change(shop):
    shop.touch("Rework backup_window (#4)", also={f"other/{n}.go": "package other\n" for n in range(40)})
    shop.touch("Lint backup_window (#5)")
    shop.touch("Rework backup_window (#6)", "v1.1.0")
    assert prs(shop.ask(ranked, TITLE)) == [6, 5, 4]


@pytest.mark.parametrize(
    "entry",
    ["* `acme_disk` - keep `backup_window` ([#6](https://example.com/6))", "- `r/disk`: keep backup_window (#6)"],
)
def test_the_changelog_speaks_for_a_terse_change_outside_the_package(shop, entry):
    shop.touch("Fix the size (#5)")
    shop.builder.commit("Bump (#6)", {"go.mod": "module acme\n"})
    shop.builder.commit("Notes", {"CHANGELOG.md": f"## 1.1.0\n\nBUG FIXES:\n\n{entry}\n"}, "v1.1.0")
    assert shop.ask(ranked, TITLE).pr == 6


def test_a_report_without_a_resource_gets_the_providers_own_fixes_and_no_hint(shop):
    shop.builder.commit("Auth (#6)", {"auth.go": "package acme\n\nfunc renew() {\n\tagain()\n}\n"})
    shop.builder.commit("Notes", {"CHANGELOG.md": "BUG FIXES:\n* provider: renew the token (#6)\n"}, "v1.1.0")
    found = shop.ask(ranked, "The token is not renewed", resources=())
    assert (found.verdict, prs(found)) == ("unknown", [6])


def test_a_merge_is_described_by_its_pull_requests_title(shop):
    shop.touch("Merge pull request #7 from someone/branch\n\nFix reading backup_window", "v1.1.0")
    found = shop.ask(ranked, TITLE)
    assert (found.pr, found.candidates[0].subject) == (7, "Fix reading backup_window")


def test_a_helper_counts_only_where_the_resource_uses_it(shop):
    shop.edit("Fix backup_window (#5)", "d, 2", "d, 20", path=shop.helpers)
    shop.edit("Fix backup_window (#6)", "d, 1)", "d, 10)", path=shop.helpers)
    shop.builder.commit("Fix backup_window (#8)", {"internal/disk/unused.go": "package disk\n"}, "v1.1.0")
    assert prs(shop.ask(ranked, TITLE)) == [6]


def test_a_siblings_fix_ranks_below_the_resources_own(shop):
    shop.touch("acme_tape: fix backup_window (#5)")
    shop.touch("acme_disk: fix backup_window (#6)", "v1.1.0")
    assert prs(shop.ask(ranked, TITLE)) == [6, 5]


def test_a_fix_is_found_under_the_files_former_paths(shop):
    shop.touch(FIX, "v1.1.0")
    source = shop.read(shop.file)
    shop.builder.commit("Rename", {shop.file: None, "internal/disk/volume.go": source + "// renamed\n"})
    shop.builder.commit("Move", {"internal/disk/volume.go": None, "services/volume.go": source}, "v1.2.0")
    shop.resource = replace(shop.resource, package="services", file="services/volume.go")
    assert shop.ask(ranked, TITLE).release == "1.1.0"


def test_a_removed_resources_helpers_are_read_at_its_last_release(shop):
    shop.edit(FIX, "d, 1)", "d, 10)", "v1.1.0", path=shop.helpers)
    shop.builder.commit("Drop it", {shop.file: None, shop.helpers: None}, "v2.0.0")
    shop.resource = replace(shop.resource, last_release="1.1.0", removed_in="2.0.0")
    assert shop.ask(ranked, TITLE).release == "1.1.0"


def test_the_data_source_counts_when_the_report_speaks_of_it(shop):
    path = "internal/disk/disk_data_source.go"
    shop.builder.commit(
        FIX, {"docs/data-sources/disk.md": "", path: "package disk\n\nfunc lookUp() {\n\tread()\n}\n"}, "v1.1.0"
    )
    shop.data_sources = {"acme_disk": replace(shop.resource, kind="data_source", file=path, start="lookUp")}
    assert shop.ask(ranked, TITLE) is None
    assert prs(shop.ask(ranked, f"{TITLE} in the data source")) == [7]
    assert prs(shop.ask(ranked, TITLE, data_sources=("acme_disk",))) == [7]


def test_a_change_that_names_the_issue_as_fixed_is_hinted(shop):
    shop.touch(FIX, "v1.1.0")
    shop.touch("Rework (#50)\n\nFixes #42", "v1.2.0")
    found = shop.ask(ranked, TITLE, issue={"number": 42})
    assert (found.pr, found.why) == (50, "The change says that it fixes this issue.")


def test_the_claim_does_not_count_once_the_issue_was_reopened(shop):
    shop.touch("Rework (#50)\n\nFixes #42", "v1.1.0")
    assert shop.ask(ranked, TITLE, issue={"number": 42, "state_reason": "reopened"}).verdict == "unknown"


def test_one_word_of_a_long_text_is_no_hint(shop):
    shop.touch("Fix the quota (#7)", "v1.1.0")
    others = " ".join(f"{first}{second}word" for first in "bcdfghjk" for second in "aeiou")
    assert shop.ask(ranked, "Broken", prose="The quota is wrong.").verdict == "possibly_fixed"
    assert shop.ask(ranked, "Broken", prose=f"The quota is wrong. {others}").verdict == "unknown"


def test_a_change_released_before_the_issue_means_another_of_that_number(shop):
    shop.touch("Rework (#50)\n\nFixes #42", "v1.1.0")
    filed = datetime(2025, 1, 1, tzinfo=UTC)
    assert shop.ask(ranked, TITLE, issue={"number": 42, "created_at": filed}).verdict == "unknown"


@pytest.mark.parametrize(
    "facts",
    [
        {"kind": Fact("feature", "the title")},
        {"kind": None},
        {"provider_version": None},
        {"provider_version": Fact("1.0.0", "a guess", certain=False)},
        {"errors": ('An argument named "backup_window" is not expected here.',)},
    ],
)
def test_only_a_bug_on_a_known_version_is_hinted(shop, facts):
    shop.touch(FIX, "v1.1.0")
    found = shop.ask(ranked, TITLE, **facts)
    assert (found.verdict, prs(found)[0]) == ("unknown", 7)


@pytest.mark.parametrize(
    "facts",
    [
        {"kind": Fact("feature", "the template"), "provider_version": None},
        {"kind": Fact("question", "the title")},
        {"crash": Crash(message="boom", kind="other", origin="core", where="the report")},
        {"unknown_version": "9.0.0", "provider_version": None},
    ],
)
def test_requests_traced_crashes_and_versions_ahead_of_the_clone_are_not_ranked(shop, facts):
    shop.touch(FIX, "v1.1.0")
    assert shop.ask(ranked, TITLE, **facts) is None


def test_without_a_version_the_newest_release_at_filing_is_the_baseline(shop):
    shop.touch(FIX, "v1.1.0")
    filed = shop.builder.now
    shop.touch("Fix the size (#9)", "v1.2.0")
    assert prs(shop.ask(ranked, TITLE, None, issue={"created_at": filed})) == [9]


def test_a_damaged_clone_gives_an_error_and_no_ranking(shop):
    shop.touch(FIX, "v1.1.0")
    blob = shop.builder.git("rev-parse", f"v1.0.0:{shop.file}")
    (shop.builder.directory / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(HistoryError):
        shop.ask(ranked, TITLE)
