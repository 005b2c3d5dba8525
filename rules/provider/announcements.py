"""Whether a repository's own workflows tell issues that a release holds their fix."""

import re
from collections.abc import Iterable
from typing import Literal

from rules.provider.bounded_yaml import load_as_text

# Which issues they tell: those in the release's milestone, or those that one of its pull requests closed.
Announced = Literal["milestone", "closing_pull"]

_COMMENTS = re.compile(rb"milestone-comment|createComment|gh issue comment|create-or-update-comment")
_COMMENTS_ON_RELEASE = re.compile(rb"^[ \t-]*uses: *\S*release-commenter", re.MULTILINE)


def announces_releases(workflows: Iterable[bytes]) -> Announced | None:
    """Takes the contents of the files under `.github/workflows/`."""
    found: Announced | None = None
    for content in workflows:
        if _COMMENTS_ON_RELEASE.search(content):
            return "closing_pull"
        if b"milestone" in content and _COMMENTS.search(content) and _runs_on_milestones(content):
            found = "milestone"
    return found


def _runs_on_milestones(content: bytes) -> bool:
    workflow = load_as_text(content)
    events = workflow.get("on") if isinstance(workflow, dict) else None
    return "milestone" in ([events] if isinstance(events, str) else events or ())
