"""Putting the comment together."""

from collections.abc import Iterable, Iterator

from rules.comment.advice import fix_advice, foreign_crash_advice, request_for_details
from rules.comment.details import describe_evidence, folded_details
from rules.comment.links import RepositoryPages, site_link
from rules.duplicates.matches import Match
from rules.fixes.verdict import PROVEN_FIXES, Fix
from rules.markup import sentence
from rules.provider.provider import Provider
from rules.triage import Triage

_STATUS = {"open": "open", "fixed": "closed as fixed", "closed": "closed without a known fix"}


def write_comment(triage: Triage, provider: Provider, web_url: str) -> str | None:
    report, fix, behaviours = triage.report, triage.fix, provider.settings.behaviours
    pages = RepositoryPages(web_url, provider.repository)
    stated = triage.duplicates.stated
    advice = " ".join(filter(None, (foreign_crash_advice(report, provider), fix_advice(report, fix, provider))))
    findings = [*_fix_findings(fix, pages)]
    if stated and not advice:
        advice, stated = _duplicate_advice(stated[0]), stated[1:]
    if stated:
        findings.append(f"Also reported in {_issues(stated)}.")
    if triage.duplicates.hinted and not triage.duplicates.stated and fix.verdict not in PROVEN_FIXES:
        findings.append(f"Possibly related: {_issues(triage.duplicates.hinted, with_reasons=True)}.")
    request = request_for_details(report) if behaviours.ask_for_details and fix.verdict not in PROVEN_FIXES else None
    notes = " ".join(sentence(note) for note in report.notes)
    if not behaviours.comment or not (advice or findings or request or notes or fix.attribute):
        return None
    if site := site_link(report, provider):
        findings.insert(0, f"{'It' if advice else 'The provider'} panics in {pages.markdown(site)}.")
    elif fix.attribute:
        findings.insert(0, f"Terraform's error is about {pages.markdown(fix.attribute)}.")
    paragraphs = (advice, request, " ".join(findings), notes, folded_details(report, provider))
    return "\n\n".join(filter(None, paragraphs))


def _fix_findings(fix: Fix, pages: RepositoryPages) -> Iterator[str]:
    if fix.finding:
        yield describe_evidence(fix.finding, pages)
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
