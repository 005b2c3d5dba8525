"""The comment's first paragraphs: what the reader should do."""

from collections.abc import Iterator

from rules.fixes.verdict import Fix
from rules.markup import code, sentence
from rules.provider.provider import Provider
from rules.reading.report import Need, Report
from rules.releases import is_prerelease, major_of, version_key

_CORE_TRACKERS = (
    "[Terraform](https://github.com/hashicorp/terraform/issues) or, if that is what you run,"
    " [OpenTofu](https://github.com/opentofu/opentofu/issues)"
)
# Another provider's name is the reporter's text, which no source here confirms, so only these are repeated.
_WELL_KNOWN_PROVIDERS = frozenset(
    """archive aws awscc azapi azuread azuredevops azurerm cloudflare databricks datadog external github google
    google-beta helm http kubectl kubernetes local null random template time tls vault""".split()  # noqa: SIM905
)
_REQUESTS: dict[Need, str] = {
    "provider_version": "the exact provider version (`terraform -v` prints it)",
    "panic_output": "the panic output (from the line that starts with `panic:`, with any secrets taken out)",
}


def fix_advice(report: Report, fix: Fix, provider: Provider) -> str | None:
    headline = fix.finding.headline if fix.finding else None
    if fix.verdict == "unknown":
        return headline and f"**{sentence(headline)}**"
    usual, action = _verdict_sentences(report, fix, provider)
    if fix.answer and fix.verdict != "regression":  # they have tried it already
        return f"**{sentence(headline or usual)}**"
    caveats = _upgrade_caveats(report, fix, provider) if fix.verdict in ("fixed", "possibly_fixed") else ()
    return " ".join(filter(None, (f"**{sentence(headline or usual)}**", action, *caveats)))


def foreign_crash_advice(report: Report, provider: Provider) -> str | None:
    crash = report.crash
    if crash and crash.origin == "core":
        return f"**This crash is in Terraform itself, not in this provider.** Please report it to {_CORE_TRACKERS}."
    if crash and crash.origin == "other":
        whose = f"the `{crash.plugin}` provider" if crash.plugin in _WELL_KNOWN_PROVIDERS else "another provider"
        return (
            f"**This crash is in {whose}, not in {code(provider.name)}.** Please report it in that provider's"
            " repository, which its page in the [Terraform Registry](https://registry.terraform.io/browse/providers)"
            " links to."
        )
    return None


def request_for_details(report: Report) -> str | None:
    wanted = " and ".join(_REQUESTS[need] for need in report.needs)
    return f"To help us look into this, could you edit the issue to add {wanted}?" if wanted else None


def _verdict_sentences(report: Report, fix: Fix, provider: Provider) -> tuple[str, str]:
    subject = "This crash" if report.provider_crash else "This"
    version = fix.latest_version or report.certain_version
    behind = version and fix.release and version_key(version) < version_key(fix.release)
    please = f"You are on v{version}; please" if behind else "Please"
    outcome = "it still happens" if report.provider_crash or report.errors else "that does not solve it"
    match fix.verdict, fix.release:
        case "fixed", None:
            return f"{subject} has been fixed.", ""
        case "fixed", release if version and not behind and report.is_request:
            return f"This is available since v{release}.", f"Your version, v{version}, already has it."
        case "fixed", release if version and not behind:  # a maintainer's word, against the version that was typed
            return f"{subject} is fixed in v{release}.", f"Please check that you really run v{version}."
        case "fixed", release:
            return f"{subject} is fixed in v{release}.", f"{please} upgrade and tell us if {outcome}."
        case "fixed_unreleased", _:
            will_tell = provider.settings.behaviours.release_notices
            promise = "We will tell you here when the fix ships." if will_tell else ""
            return f"{subject} is fixed, but not released yet.", promise
        case "possibly_fixed", None:
            return f"{subject} may be fixed in the next release.", ""
        case "possibly_fixed", release:
            return (
                f"{subject} may be fixed in v{release}.",
                f"{please} try v{release} or later and tell us if it helps.",
            )
        case "regression", release:
            fixed = f"fixed in v{release}" if release else "fixed before"
            return (
                "Maintainers: this looks like a regression.",
                f"{subject} was {fixed}, and is reported on v{version}.",
            )
        case _:
            return "This crash is not fixed yet.", "Upgrading is unlikely to help."


def _upgrade_caveats(report: Report, fix: Fix, provider: Provider) -> Iterator[str]:
    if not fix.release:
        return
    version = report.provider_version
    if version and version_key(version.value) >= version_key(fix.release):
        return
    if version and major_of(fix.release) > major_of(version.value):
        yield "That is a new major version, so read its upgrade notes first."
    if is_prerelease(fix.release):
        yield "It is a pre-release, which Terraform installs only when you pin its exact version."
    for name in (resource.value for resource in report.resources[:1] if resource.certain):
        known = provider.data_sources if name in report.data_sources else provider.resources
        if name in known and (removed_in := known[name].removed_in):
            yield f"Note that {code(name)} was removed in v{removed_in}."
