"""The limits and weights that a made-up history cannot hold in a few lines."""

import pytest

from rules.fixes.schema.evidence import schema_evidence
from rules.fixes.verdict import Question
from rules.issue import Case, Issue
from rules.provider.discovery import discover
from rules.reading.reader import read_report
from rules.source.source import Source
from tests.support.schemas import REPOSITORY, provider_files

NAMES = [f"{first}{second}x" for first in "bcdfg" for second in "aeiou"]


@pytest.fixture
def ask(builder, open_history):
    def ask_(before, after, title, body="", pages=None, version="1.0.0"):
        if not builder.git("tag"):
            builder.commit("Start", provider_files(before), "v1.0.0")
            builder.commit("More (#2)", provider_files(after) | (pages or {}), "v2.0.0")
        source = Source(open_history())
        provider = discover(REPOSITORY, source)
        issue = Issue(title=title, body=f"Provider version {version}.\n\n{body}")
        return list(schema_evidence(Question(issue=issue, report=read_report(Case(issue), provider)), provider, source))

    return ask_


def app(*names, **blocks):
    return {"acme_app": {"name": None, **dict.fromkeys(names), **blocks}}


def errors(names):
    place = 'on main.tf line 1, in resource "acme_app" "a":'
    each = (
        f'Error: Unsupported argument\n\n{place}\n\nAn argument named "{name}" is not expected here.' for name in names
    )
    return "```\n" + "\n\n".join(each) + "\n```"


def test_a_long_list_of_errors_is_cut_short_and_then_left_alone(ask):
    (found,) = ask(app(), app(*NAMES), "It fails", errors(NAMES[:5]))
    assert (found.headline, found.error) == ("`bax`, `bex` and 3 more are available since v2.0.0.", 0)
    assert ask(app(), app(*NAMES), "It fails", errors(NAMES)) == []


def test_only_the_first_removals_are_named_each_with_its_error(ask):
    found = ask(app(*NAMES), app(), "It fails", errors(NAMES[:5]), version="2.0.0")
    assert [(each.kind, each.error) for each in found] == [("removed", 0), ("removed", 1), ("removed", 2)]


def test_what_is_new_wins_over_a_slightly_better_match_that_the_reporter_had(ask):
    before = app(site={"port": None}, retry_limit=None)
    after = app(site={"port": None, "retry_limit": None}, retry_limit=None)
    (found,) = ask(before, after, "Support a retry limit in acme_app", "It belongs in `site`.")
    assert "`site.retry_limit`" in found.headline


def test_two_names_that_fit_alike_are_stated_only_if_they_came_together(ask, builder):
    builder.commit("Start", provider_files(app()), "v1.0.0")
    builder.commit("One", provider_files(app("backup_enabled")), "v1.1.0")
    builder.commit("Two", provider_files(app("backup_enabled", "backup_settings", "backup_window")), "v1.2.0")
    builder.commit(
        "Three", provider_files(app("backup_enabled", "backup_settings", "backup_window", "cache")), "v1.3.0"
    )
    (found,) = ask(None, None, "Support backups in acme_app")
    assert (found.verdict, found.release) == ("possibly_fixed", "1.1.0")


def test_words_that_begin_most_names_need_no_saying(ask):
    before = {f"acme_cloud_{name}": {"name": None} for name in NAMES[:6]}
    (found,) = ask(before, before | {"acme_cloud_queue": {"name": None}}, "Add a resource for queues")
    assert (found.verdict, found.headline) == ("fixed", "`acme_cloud_queue` is available since v2.0.0.")


def test_a_word_that_ends_many_names_points_to_none(ask):
    before = {f"acme_{name}_rule": {"name": None} for name in NAMES[:6]}
    after = {name: {"name": None, "priority": None} for name in before}
    assert ask(before, after, "Support a priority in rules") == []


def test_the_end_of_a_long_text_is_not_compared(ask):
    filler = "It is good. " * 300
    page = f"# acme_app\n\n## Argument Reference\n\n* `bax` - {filler} It sets the night temperature.\n"
    pages = {"website/docs/r/app.html.markdown": page}
    assert ask(app(), app("bax", "frost_alarm"), "Support night temperature in acme_app", pages=pages) == []
    assert ask(None, None, "Support new features in acme_app", "A frost alarm.")
    assert ask(None, None, "Support new features in acme_app", f"{filler} A frost alarm.") == []


def test_a_resource_is_not_offered_for_what_its_summary_mentions(ask):
    pages = {"website/docs/r/app.html.markdown": "# acme_app\n\nRuns an app behind Cloud Shield.\n"}
    assert ask(app(), app(), "Support Cloud Shield for apps", pages=pages, version="2.0.0") == []


def test_the_prose_decides_between_names_that_the_title_half_says(ask):
    (found,) = ask(app(), app("frost_alarm", "frost_timer"), "Support frost in acme_app", "A timer would do.")
    assert found.headline.startswith("`frost_timer` is")


def test_what_a_generated_page_lacks_is_found_in_the_source(ask):
    pages = {"website/docs/r/app.html.markdown": "## Schema\n\n### Required\n\n- `name` (String) Its name.\n"}
    (found,) = ask(app(), app("frost_alarm"), "Support a frost alarm in acme_app", pages=pages)
    assert (found.verdict, found.release) == ("fixed", "2.0.0")
