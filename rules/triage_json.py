"""A triage in the public JSON form of `check --json`."""

from typing import Any

import msgspec

from rules.fixes.verdict import Candidate
from rules.reading.framework_errors import FrameworkError
from rules.reading.report import Crash
from rules.triage import Triage


def triage_json(number: int | None, triage: Triage) -> dict[str, Any]:
    report, fix = triage.report, triage.fix
    return {
        "number": number,
        "kind": report.kind and report.kind.value,
        "terraform_version": report.terraform_version and report.terraform_version.value,
        "provider_version": report.provider_version and report.provider_version.value,
        "resources": [resource.value for resource in report.resources],
        "crash": report.crash and _crash(report.crash),
        "framework_errors": [_framework_error(error) for error in report.framework_errors],
        "labels": [label.name for label in triage.labels],
        "duplicates": [match.number for match in triage.duplicates.stated],
        "related": list(triage.duplicates.ranked),
        "fix": {
            "verdict": fix.verdict,
            "release": fix.release,
            "pr": fix.pr,
            "commit": fix.commit,
            "partial": bool(fix.finding and fix.finding.partial),
            "answer": fix.answer,
            "latest_version": fix.latest_version,
            "evidence": [
                {"kind": each.kind, "why": each.why, "release": each.release, "links": msgspec.to_builtins(each.links)}
                for each in fix.evidence
            ],
        },
        "fix_candidates": [_candidate(candidate) for candidate in fix.candidates],
        "introduced_by": [_candidate(suspect) for suspect in fix.suspects],
        "pending_prs": list(fix.pending_prs),
        "needs": list(report.needs),
        "notes": list(report.notes),
        "comment": triage.comment,
    }


def _crash(crash: Crash) -> dict[str, Any]:
    site = crash.site
    return {
        "message": crash.message,
        "origin": crash.origin,
        "site": site and {"function": site.function, "file": site.file, "line": site.line},
    }


def _framework_error(error: FrameworkError) -> dict[str, Any]:
    return {
        "kind": error.kind,
        "resource": error.resource,
        "path": list(error.path),
        "change": error.change,
        "fingerprint": error.fingerprint,
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return {"pr": candidate.pr, "release": candidate.release, "commit": candidate.commit}
