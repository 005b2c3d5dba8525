from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from bot.history.builder import HistoryBuilder
from bot.history.repository import GitHistory
from rules.fixes.schema.evidence import schema_evidence
from rules.fixes.verdict import Link, Question
from rules.issue import Issue
from rules.provider.discovery import discover
from rules.reading.report import Fact, Report
from rules.reading.requests import read_request
from rules.source.schema.from_go import GoResource
from rules.source.source import Source
from tests.support.schemas import PACKAGE, REPOSITORY, feature_flag, provider_files

FILED = datetime(2024, 1, 2, 12, tzinfo=UTC)  # while v1.0.0 was the newest
LATER = datetime(2025, 1, 1, tzinfo=UTC)  # after the last release
GUIDE = """# Upgrading

## Removed Resources

### `acme_old`

Use `acme_app`.

## Changes in Data Sources

### `acme_app`

* `legacy_mode` is gone.

## Changes in Resources

### `acme_app`

* `legacy_mode` is gone, and `tier` no longer takes `Free`.
"""


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    builder = HistoryBuilder(tmp_path_factory.mktemp("provider"))
    app = {
        "name": None,
        "legacy_mode": None,
        "tier": ["Free", "Basic"],
        "site": {"runtime": ["18", "20"]},
        "logs": {"path": None},
    }
    resources = {"acme_app": app, "acme_plan": {"name": None, "zone_count": None}, "acme_old": {"name": None}}
    data_sources = {"acme_app": {"name": None}}

    def commit(message, tag=None, more=None):
        builder.commit(message, provider_files(resources, data_sources) | (more or {}), tag)

    commit("Start", "v1.0.0", more=feature_flag(on=False))
    app["logs"]["retention"] = None
    app["site"]["runtime"].remove("20")
    commit("Keep logs (#10)", "v1.1.0", more={"CHANGELOG.md": "acme_app: runtime 22 and https_only"})
    app["https_only"] = None
    commit("Add https_only (#11)")
    app["site"]["runtime"] += ["20", "22"]
    app["site"]["warm_up"] = {"path": None}
    commit("Add a runtime (#12)", "v1.2.0")
    resources["acme_cache"] = {"name": None}
    app["zone_count"] = app["burst_mode"] = None
    app["outbound_address"] = "{Computed: true}"
    commit("Add a cache (#13)", "v1.3.0")
    del app["legacy_mode"], app["burst_mode"], resources["acme_old"]
    app["tier"].remove("Free")
    gone = {f"{PACKAGE}/old_resource.go": None, "website/docs/r/old.html.markdown": None}
    commit("Drop the old (#14)", "v2.0.0", more=gone | {"website/docs/guides/2.0-upgrade-guide.md": GUIDE})
    app["client_affinity"] = None
    commit("Add affinity (#15)")

    history = GitHistory(builder.directory, tmp_path_factory.mktemp("cache"))
    provider = discover(REPOSITORY, Source(history))
    yield lambda question: next(iter(schema_evidence(question, provider, Source(history))), None)
    history.close()


def asking(title, hcl="", resources=("acme_app",), prose="", filed=FILED):
    report = Report(
        kind=Fact("feature", "the template"),
        resources=tuple(Fact(name, "the field") for name in resources),
        configuration=f'resource "{resources[0]}" "x" {{\n{hcl}\n}}' if hcl else "",
        prose=prose,
        request=read_request(title, prose, "acme_"),
    )
    return Question(issue=Issue(title=title, created_at=filed), report=report)


def failing(version, *errors, hcl="", resource="acme_app"):
    asked = asking("It fails", hcl, (resource,), filed=None)
    found = Fact(version, "the field") if version else None
    report = replace(asked.report, kind=Fact("bug", "the template"), provider_version=found, errors=errors)
    return replace(asked, report=report)


def unknown_argument(name):
    return f'Error: Unsupported argument An argument named "{name}" is not expected here.'


def rejection(attribute, value):
    return f'Error: expected {attribute} to be one of ["a"], got {value}'


def test_a_shipped_argument_has_its_release_pull_request_and_page(answer):
    found = answer(asking("Support for `https_only`"))
    assert (found.verdict, found.release, found.pr) == ("fixed", "1.2.0", 11)
    assert found.headline == "`https_only` is available since v1.2.0."
    assert found.why == "`acme_app` gained this in v1.2.0."
    assert found.links == (Link("documentation of acme_app", "v1.2.0", "website/docs/r/app.html.markdown"),)


@pytest.mark.parametrize(
    ("question", "release"),
    [
        (asking("Support for HTTPS only"), "1.2.0"),
        (asking("Support for forcing HTTPS", "name = 1\nlocation = 2\ntier = var.tier\nhttps_only = true"), "1.2.0"),
        (asking("Support for warming up", "site {\n warm_up {\n guessed_name = 1\n}\n}"), "1.2.0"),
        (asking("Support for `retention` in `logs`"), "1.1.0"),
        (asking("Support for `logs.retention` and `https_only`"), "1.2.0"),
        (asking("Support for runtime 22", 'site {\n runtime = "22"\n}'), "1.2.0"),
        (asking("Support for `22` in `runtime`"), "1.2.0"),
        (asking("Support for `retention`"), "1.1.0"),
        (asking("Support for `https_only`", filed=LATER), "1.2.0"),
        (asking("Support for `https_only`", filed=None), "1.2.0"),
        (asking("Support for `tier`", filed=None), "1.0.0"),
        (asking("Support for caches", resources=("acme_cache", "acme_app")), "1.3.0"),
        (asking("Support `zone_count` in acme_app, as in acme_plan"), "1.3.0"),
        (failing("1.0.0", unknown_argument("https_only")), "1.2.0"),
        (failing("1.0.0", 'Blocks of type "warm_up" are not expected here.', hcl="site {\n warm_up {}\n}"), "1.2.0"),
        (failing("1.1.0", 'The provider does not support resource type "acme_cache".'), "1.3.0"),
        (failing("1.0.0", rejection("site.0.runtime", "22")), "1.2.0"),
        (failing("1.1.0", rejection("runtime", "20")), "1.2.0"),
    ],
)
def test_what_is_clearly_wanted_gets_its_first_release(answer, question, release):
    found = answer(question)
    assert (found.verdict, found.release) == ("fixed", release)


@pytest.mark.parametrize(
    "question",
    [
        pytest.param(asking("Support for changing `tier` in place", 'tier = "Basic"'), id="always existed"),
        pytest.param(asking("Support for `https_only`", resources=("acme_plan",)), id="a sibling's"),
        pytest.param(asking("Support for `https_only` in the data source"), id="the resource's"),
        pytest.param(asking("Support for `retention` in `site`"), id="another block's"),
        pytest.param(failing("1.3.0", unknown_argument("https_only"), hcl="https_only = 1"), id="version misread"),
        pytest.param(failing("1.0.0", unknown_argument("runtime")), id="in the wrong block"),
        pytest.param(failing("1.0.0", rejection("tier", "Gold")), id="never accepted"),
        pytest.param(failing("1.0.0", rejection("tier", "22")), id="another argument's value"),
        pytest.param(
            failing("1.0.0", unknown_argument("https_only"), unknown_argument("typo")), id="one of two errors"
        ),
        pytest.param(failing("1.0.0", "Error: 409 Conflict", hcl="https_only = true"), id="a bug"),
    ],
)
def test_nothing_is_said(answer, question):
    assert answer(question) is None


@pytest.mark.parametrize(
    "question",
    [
        pytest.param(asking("HTTPS cannot be enforced", prose="Please add `https_only`."), id="only in the prose"),
        pytest.param(asking("Support for HTTPS", "https_only = true\ntls_version = 1"), id="more in the sketch"),
        pytest.param(failing(None, unknown_argument("https_only")), id="no version and no date"),
        pytest.param(failing("1.0.0", unknown_argument("https_only"), "Error: 409 Conflict"), id="another error"),
        pytest.param(asking("Support for `https_only`", prose="And `tls_version`, perhaps."), id="more in the prose"),
        pytest.param(asking("Support for HTTPS", "https_only = 1", ("acme_app", "acme_plan")), id="a second resource"),
    ],
)
def test_a_doubt_makes_it_a_hint(answer, question):
    found = answer(question)
    assert (found.verdict, found.release) == ("possibly_fixed", "1.2.0")


@pytest.mark.parametrize(
    ("question", "shipped"),
    [
        (asking("Support for `https_only` and `tls_version`"), "`https_only`"),
        (asking("Support for HTTPS only and backups", "https_only = true"), "`https_only`"),
        (asking("Support for caches", resources=("acme_cache", "acme_cache_rule")), "`acme_cache`"),
    ],
)
def test_a_part_is_a_hint_that_says_which(answer, question, shipped):
    found = answer(question)
    assert (found.verdict, found.partial) == ("possibly_fixed", True)
    assert found.headline.startswith(f"{shipped} is available") and "only part" in found.headline


def test_a_name_in_another_block_than_the_sketched_one_is_a_hint(answer):
    assert answer(asking("Support for retention", "retention = 3")).verdict == "possibly_fixed"


def test_what_is_merged_but_not_tagged_is_unreleased(answer):
    found = answer(asking("Support for `client_affinity`"))
    assert (found.verdict, found.release, found.pr) == ("fixed_unreleased", None, 15)


def test_an_attribute_that_cannot_be_set_is_called_so(answer):
    found = answer(asking("Support for the outbound address", "outbound_address = 1"))
    assert found.partial
    assert found.headline == (
        "`outbound_address` is available since v1.3.0, only to be read: setting it is an error, so leave it out of"
        " the block."
    )


def test_a_block_is_not_named_beside_its_argument(answer):
    found = answer(asking("Support for `path` in a warm up", "site {\nwarm_up {\npath = 1\n}\n}"))
    assert found.headline == "`site.warm_up.path` is available since v1.2.0."


def test_what_came_and_went_again_says_so_first(answer):
    found = answer(asking("Support for `burst_mode`"))
    assert found.partial
    assert found.headline == "`burst_mode` is available in v1.3.0, but no longer in the newest release, v2.0.0."


@pytest.mark.parametrize(
    ("error", "headline", "anchor"),
    [
        (unknown_argument("legacy_mode"), "`legacy_mode` was removed in v2.0.0.", "acme_app-1"),
        (
            'It does not support resource type "acme_old".',
            "`acme_old` was removed in v2.0.0. Use `acme_app` instead.",
            "acme_old",
        ),
        (rejection("tier", "Free"), "This value of `tier` was removed in v2.0.0.", "acme_app-1"),
    ],
)
def test_a_removal_names_its_release_and_the_guides_section(answer, error, headline, anchor):
    found = answer(failing("2.0.0", error))
    assert (found.verdict, found.release, found.headline) == ("unknown", "2.0.0", headline)
    assert [(link.path, link.anchor) for link in found.links] == [("website/docs/guides/2.0-upgrade-guide.md", anchor)]


def test_a_hand_written_page_gives_a_hint_where_the_source_cannot_be_read(builder, open_history):
    opaque = {
        f"{PACKAGE}/app_resource.go": "package web\n\nfunc appResource() *schema.Resource {\n\treturn made()\n}\n"
    }
    builder.commit("Start", provider_files({"acme_app": {"name": None}}) | opaque, "v1.0.0")
    builder.commit("More", provider_files({"acme_app": {"name": None, "https_only": None}}) | opaque, "v1.1.0")
    history = open_history()
    (found,) = schema_evidence(
        asking("Support for `https_only`"), discover(REPOSITORY, Source(history)), Source(history)
    )
    assert (found.verdict, found.release) == ("possibly_fixed", "1.1.0")


def test_what_waits_behind_a_flag_ships_when_the_flag_does(builder, open_history):
    patch = """if !features.Next() {
        delete(resource.Schema, "https_only")
        resource.Schema["tier"].ValidateFunc = validation.StringInSlice([]string{"Basic"}, false)
    }"""
    builder.commit("Start", provider_files({"acme_app": {"tier": ["Basic"]}}) | feature_flag(on=False), "v1.0.0")
    ahead = provider_files({"acme_app": {"tier": ["Basic", "Gold"], "https_only": None}}, patch=patch)
    builder.commit("Prepare", ahead, "v1.1.0")
    builder.commit("Tidy", {}, "v1.2.0")
    builder.commit("Switch (#9)", feature_flag(on=True), "v2.0.0")
    history = open_history()
    provider = discover(REPOSITORY, Source(history))
    for error in (unknown_argument("https_only"), rejection("tier", "Gold")):
        (found,) = schema_evidence(failing("1.0.0", error), provider, Source(history))
        assert (found.release, found.pr) == ("2.0.0", 9)


def test_the_pull_request_does_not_depend_on_what_earlier_reports_left_in_the_caches(builder, open_history):
    builder.commit("Start", provider_files({"acme_app": {"name": None}}) | feature_flag(on=False), "v1.0.0")
    ahead = provider_files({"acme_app": {"name": None}, "acme_cache": {"size_limit": None}})
    entry, registration = '\t\t"acme_cache": cacheResource(),\n', f"{PACKAGE}/registration.go"
    ahead[registration] = (
        ahead[registration]
        .replace(
            f"{entry}\t}}\n",
            '\t}\n\tif features.Next() {\n\t\tall["acme_cache"] = cacheResource()\n\t}\n\treturn all\n',
        )
        .replace("return map", "all := map", 1)
    )
    builder.commit("Prepare (#8)", ahead, "v1.1.0")
    builder.commit("Switch (#9)", feature_flag(on=True))
    builder.commit(
        "Tidy (#10)", {f"{PACKAGE}/cache_resource.go": ahead[f"{PACKAGE}/cache_resource.go"] + "\n"}, "v2.0.0"
    )
    source = Source(open_history())
    provider, question = discover(REPOSITORY, source), asking("New resource: `acme_cache`", resources=("acme_cache",))
    for _ in range(2):
        (found,) = schema_evidence(question, provider, source)
        assert (found.release, found.pr) == ("2.0.0", 9)
        for cache in source.lasting_caches.values():  # the Go is large, and so it is the first to be dropped
            for key in [key for key, value in cache.items() if isinstance(value, GoResource)]:
                del cache[key]


def test_a_value_that_the_source_does_not_spell_is_not_repeated(builder, open_history):
    builder.commit("Start", provider_files({"acme_app": {"tier": ["Basic"]}}), "v1.0.0")
    builder.commit("Take anything", provider_files({"acme_app": {"tier": None}}), "v1.1.0")
    history = open_history()
    (found,) = schema_evidence(
        failing("1.0.0", rejection("tier", "hunter2")), discover(REPOSITORY, Source(history)), Source(history)
    )
    assert found.headline == "This value of `tier` is available since v1.1.0."
    assert "hunter2" not in repr(found)


def test_a_request_filed_during_a_pre_release_gets_the_stable_release(builder, open_history):
    builder.commit("Start", provider_files({"acme_app": {"name": None}}), "v1.0.0")
    builder.commit("More", provider_files({"acme_app": {"name": None, "https_only": None}}), "v2.0.0-beta1")
    builder.commit("Release", {}, "v2.0.0")
    source = Source(open_history())
    filed = source.history.releases.find("2.0.0-beta1").date
    (found,) = schema_evidence(asking("Support `https_only`", filed=filed), discover(REPOSITORY, source), source)
    assert (found.verdict, found.release) == ("fixed", "2.0.0")
