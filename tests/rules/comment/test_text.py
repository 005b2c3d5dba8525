import pytest
from msgspec.structs import replace

from rules.comment.details import DETAILS_START, explanation
from rules.comment.links import RepositoryPages
from rules.comment.text import write_comment
from rules.duplicates.matches import Duplicates, Match
from rules.fixes.verdict import CRASHED_LINE, Candidate, Evidence, Fix, Link
from rules.provider.provider import Resource
from rules.provider.settings import Behaviours, Settings
from rules.reading.report import Fact, Report
from rules.triage import Triage
from tests.support.reports import ACME, TRACE, form, read

WEB = "https://github.test"
BLOB = f"{WEB}/{ACME.repository}/blob"
CRASH = read(form(provider="3.20.0", resources="acme_disk", output=TRACE))
CRASH = replace(CRASH, crash=replace(CRASH.crash, in_source=True))


def fix(verdict, release=None, kind="k", **fields):
    evidence = Evidence(kind=kind, verdict=verdict, why="It checks `disk` first.", release=release, pr=57, **fields)
    return Fix(verdict=verdict, release=release, pr=57, evidence=(evidence,))


def match(number, status="open", **fields):
    return Match(number=number, title="@everyone <!-- x -->", status=status, why="the same crash", **fields)


def shown(report=CRASH, provider=ACME, **fields):
    comment = write_comment(Triage(report=report, **fields), provider, WEB)
    return comment and comment.partition(DETAILS_START)[0].strip()


def test_a_fixed_crash_says_what_to_do_and_then_why():
    assert shown(fix=fix("fixed", "3.21.0"), duplicates=Duplicates(stated=(match(3, "closed"),))) == (
        "**This crash is fixed in v3.21.0.** You are on v3.20.0; please upgrade and tell us if it still happens.\n\n"
        f"It panics in [`disk.flattenDisk`, line 1443]({BLOB}/v3.20.0/internal/services/disk/disk_resource.go#L1443)."
        " See #57: it checks `disk` first. Also reported in #3 (closed without a known fix)."
    )


def test_there_is_no_comment_without_something_to_act_on():
    weak = Fix(candidates=(Candidate(commit="c", pr=5),), evidence=(Evidence(kind="ranked", why="Close."),))
    assert shown(fix=weak, duplicates=Duplicates(ranked=(1, 2))) is None


def test_an_upgrade_across_a_major_to_a_removed_resource_says_so():
    provider = replace(ACME, resources={"acme_disk": Resource(name="acme_disk", package="disk", removed_in="4.0.1")})
    text = shown(provider=provider, fix=fix("fixed", "4.0.1"))
    assert "new major version" in text
    assert "`acme_disk` was removed in v4.0.1" in text


@pytest.mark.parametrize(
    "verdict", [fix("regression", "3.19.0"), fix("fixed", "3.20.0"), fix("fixed_unreleased"), fix("present")]
)
def test_nobody_is_asked_to_upgrade_in_vain(verdict):
    assert "please upgrade" not in shown(fix=verdict).lower()


def test_a_finding_with_a_headline_is_shown_without_a_verdict():
    guide = Link("upgrade guide", "v4.0.1", "docs/4.0 guide.md", anchor="acme_disk")
    text = shown(Report(), fix=fix("unknown", kind="removed", headline="`size` was removed in v4.0.1.", links=(guide,)))
    assert text.startswith("**`size` was removed in v4.0.1.**")
    assert f"[upgrade guide]({BLOB}/v4.0.1/docs/4.0%20guide.md#acme_disk)" in text


def test_only_an_open_unlocked_duplicate_is_recommended_and_no_title_is_echoed():
    assert "subscribe" in shown(duplicates=Duplicates(stated=(match(3),)))
    for closed in (match(3, locked=True), match(3, "fixed")):
        text = shown(duplicates=Duplicates(stated=(closed,)))
        assert "duplicate of #3" in text
        assert "subscribe" not in text
        assert "everyone" not in text


def test_another_programs_crash_is_sent_to_its_own_tracker():
    assert "hashicorp/terraform/issues" in shown(replace(CRASH, crash=replace(CRASH.crash, origin="core")))
    assert "the `aws` provider" in shown(replace(CRASH, crash=replace(CRASH.crash, origin="other", plugin="aws")))


def test_missing_details_are_asked_for_unless_that_is_switched_off():
    report = Report(needs=("provider_version",))
    assert "exact provider version" in shown(report)
    assert shown(report, replace(ACME, settings=Settings(behaviours=Behaviours(ask_for_details=False)))) is None


def test_pending_fixes_and_suspects_are_linked():
    text = shown(Report(), fix=Fix(pending_prs=(8,), suspects=(Candidate(commit="c", pr=9),)))
    assert text == "A fix is proposed in #8. For maintainers: it may have come in with #9."


def test_the_explanation_shows_weak_candidates_with_inert_subjects():
    weak = Fix(candidates=(Candidate(commit="c", pr=5, release="3.21.0", subject="`x` @team"),))
    assert "- #5 (v3.21.0) `'x' @team`" in explanation(
        Triage(report=CRASH, fix=weak), RepositoryPages(WEB, "a/b"), ACME
    )


def test_a_related_issue_comes_with_its_reason():
    assert shown(Report(), duplicates=Duplicates(hinted=(match(3),))) == "Possibly related: #3 (open; the same crash)."


def test_no_notice_is_promised_where_notices_are_switched_off():
    silent = replace(ACME, settings=Settings(behaviours=Behaviours(release_notices=False)))
    assert "We will tell you" in shown(fix=fix("fixed_unreleased"))
    assert "We will tell you" not in shown(provider=silent, fix=fix("fixed_unreleased"))


def test_a_hint_does_not_pin_anyone_to_an_old_release():
    assert "try v3.21.0 or later" in shown(fix=fix("possibly_fixed", "3.21.0"))


def test_a_comment_with_no_advice_says_what_panics():
    assert shown(duplicates=Duplicates(hinted=(match(3),))).startswith("The provider panics in")


def test_the_explanation_drops_guesses_beside_a_proof_and_says_whose_trace_it_is():
    proven = replace(fix("fixed", "3.21.0"), candidates=(Candidate(commit="c", pr=5),))
    foreign, pages = replace(CRASH, crash=replace(CRASH.crash, origin="other")), RepositoryPages(WEB, "a/b")
    assert "Possible fixes" not in explanation(Triage(report=CRASH, fix=proven), pages, ACME)
    assert "A stack trace of another provider" in explanation(Triage(report=foreign), pages, ACME)


def test_the_comment_offers_no_release_that_the_verdict_lacks():
    assert shown(Report(), fix=fix("unknown", kind="shipped", headline="`size` is available in v4.0.1.")) is None
    second = Evidence(kind="k", verdict="fixed", why="Other.", headline="It is fixed in v9.0.0.", release="9.0.0")
    first = fix("fixed", "3.21.0")
    assert "9.0.0" not in shown(fix=replace(first, evidence=(*first.evidence, second)))


def test_names_that_the_source_lacks_are_not_repeated():
    resources = (Fact("acme_hunter2", "the title"), Fact("acme_disk", "the title"))
    report = replace(CRASH, resources=resources, crash=replace(CRASH.crash, origin="other", plugin="hunter2"))
    comment = write_comment(Triage(report=report), ACME, WEB)
    assert "`acme_disk`" in comment
    assert "hunter2" not in comment


def test_a_reporter_who_has_answered_is_not_asked_again():
    assert "upgrade" not in shown(fix=replace(fix("fixed", "4.0.1"), answer="solved"))


@pytest.mark.parametrize("verdict", ["fixed", "possibly_fixed"])
def test_nobody_is_sent_to_upgrade_for_a_feature_that_their_version_has(verdict):
    text = shown(Report(provider_version=Fact("3.21.0", "the form")), fix=fix(verdict, "3.20.0", kind="shipped"))
    assert "Your version, v3.21.0, already has it." in text
    assert "please" not in text.lower()


def test_the_line_that_crashed_is_linked_once():
    links = (Link("after the change", "c", "disk.go", 9), Link(CRASHED_LINE, "b", "disk.go", 7))
    assert CRASHED_LINE not in shown(fix=fix("fixed", "3.21.0", links=links))
    assert CRASHED_LINE in shown(Report(), fix=fix("fixed", "3.21.0", links=links))
