"""The comment: what the reader should do, then the evidence for it."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rules.comment.details import describe_evidence, folded_details
from rules.comment.links import RepositoryPages, site_link
from rules.duplicates.matches import Match
from rules.fixes.verdict import CRASHED_LINE, PROVEN_FIXES, Fix, Link
from rules.markup import code, sentence
from rules.provider.provider import Provider
from rules.reading.report import Need, Report
from rules.releases import is_prerelease, major_of, version_key
from rules.triage import Triage

_STATUS = {"open": "open", "fixed": "closed as fixed", "closed": "closed without a known fix"}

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


def write_comment(triage: Triage, provider: Provider, web_url: str) -> str | None:
    report, fix, behaviours = triage.report, triage.fix, provider.settings.behaviours
    pages = RepositoryPages(web_url, provider.repository)
    stated = triage.duplicates.stated
    advice = " ".join(filter(None, (_foreign_crash_advice(report, provider), _fix_advice(report, fix, provider))))
    site = site_link(report, provider)
    findings = [*_fix_findings(fix, site, pages)]
    if stated and not advice:
        advice, stated = _duplicate_advice(stated[0]), stated[1:]
    if stated:
        findings.append(f"Also reported in {_issues(stated)}.")
    if triage.duplicates.hinted and not triage.duplicates.stated and fix.verdict not in PROVEN_FIXES:
        findings.append(f"Possibly related: {_issues(triage.duplicates.hinted, with_reasons=True)}.")
    request = _request_for_details(report) if behaviours.ask_for_details and fix.verdict not in PROVEN_FIXES else None
    notes = " ".join(sentence(note) for note in report.notes)
    if not behaviours.comment or not (advice or findings or request or notes or fix.attribute):
        return None
    if site:
        findings.insert(0, f"{'It' if advice else 'The provider'} panics in {pages.markdown(site)}.")
    elif fix.attribute:
        findings.insert(0, f"Terraform's error is about {pages.markdown(fix.attribute)}.")
    paragraphs = (advice, request, " ".join(findings), notes, folded_details(report, provider))
    return "\n\n".join(filter(None, paragraphs))


def _fix_findings(fix: Fix, site: Link | None, pages: RepositoryPages) -> Iterator[str]:
    if finding := fix.finding:
        links = tuple(link for link in finding.links if not (site and link.text == CRASHED_LINE))  # the same place
        yield describe_evidence(replace(finding, links=links), pages)
    if fix.verdict in PROVEN_FIXES:
        return
    if fix.pending_prs:
        yield f"A fix is proposed in {', '.join(f'#{number}' for number in fix.pending_prs)}."
    if fix.suspects:
        yield f"For maintainers: it may have come in with {' or '.join(str(pages.change(s)) for s in fix.suspects)}."


def _duplicate_advice(match: Match) -> str:
    headline = f"**This looks like a duplicate of #{match.number}** ({sentence(match.why)})."
    if match.status == "open" and not match.locked:
        return f"{headline} Please subscribe there, and add a 👍 to it."
    return f"{headline} That issue is {'locked' if match.status == 'open' else _STATUS[match.status]}."


def _issues(matches: Iterable[Match], with_reasons: bool = False) -> str:
    return ", ".join(
        f"#{match.number} ({_STATUS[match.status]}{f'; {sentence(match.why)}' if with_reasons else ''})"
        for match in matches
    )


def _fix_advice(report: Report, fix: Fix, provider: Provider) -> str | None:
    headline = fix.finding.headline if fix.finding else None
    if fix.verdict == "unknown":
        return headline and f"**{sentence(headline)}**"
    usual, action = _verdict_sentences(report, fix, provider)
    if fix.answer and fix.verdict != "regression":  # they have tried it already
        return f"**{sentence(headline or usual)}**"
    caveats = _upgrade_caveats(report, fix, provider) if fix.verdict in ("fixed", "possibly_fixed") else ()
    return " ".join(filter(None, (f"**{sentence(headline or usual)}**", action, *caveats)))


def _foreign_crash_advice(report: Report, provider: Provider) -> str | None:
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


def _request_for_details(report: Report) -> str | None:
    wanted = " and ".join(_REQUESTS[need] for need in report.needs)
    return f"To help us look into this, could you edit the issue to add {wanted}?" if wanted else None


def _verdict_sentences(report: Report, fix: Fix, provider: Provider) -> tuple[str, str]:
    subject = "This crash" if report.provider_crash else "This"
    version = fix.latest_version or report.certain_version
    behind = version and fix.release and version_key(version) < version_key(fix.release)
    please = f"You are on v{version}; please" if behind else "Please"
    outcome = "it still happens" if report.provider_crash or report.errors else "that does not solve it"
    is_feature = report.is_request or (fix.finding is not None and fix.finding.kind == "shipped")
    match fix.verdict, fix.release:
        case "fixed", None:
            return f"{subject} has been fixed.", ""
        case "fixed" | "possibly_fixed", release if release and version and not behind and is_feature:
            verb = "is" if fix.verdict == "fixed" else "may be"
            return f"This {verb} available since v{release}.", f"Your version, v{version}, already has it."
        case "possibly_fixed", release if release and not version and is_feature and not report.errors:
            return f"This may be available since v{release}.", "Please tell us if that is not what you need."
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
