"""Answering a comment's commands: one reaction, and at most one reply."""

from collections.abc import Iterator, Sequence

from rules.actions.actions import DeleteComment, PostComment, React
from rules.actions.markers import marked, our_comments
from rules.commands.command import Outcome
from rules.commands.lines import Line
from rules.issue import Issue
from rules.markup import code

# To one person in one repository. Judgements: enough to mend a typo twice, and for a triager's busy hour.
REPLIES_AN_HOUR = 3
TRIAGER_REPLIES_AN_HOUR = 30
MAX_ECHO = 200  # characters of a command that its reply repeats

_KEY = "reply "


def reply_key(comment_id: int, record_id: int) -> str:
    return f"{_KEY}{comment_id} {record_id}"


def reply(key: str, outcomes: Sequence[tuple[Line, Outcome]]) -> PostComment | None:
    parts = [_part(line, outcome) for line, outcome in outcomes if outcome.reply]
    return PostComment(marked(key, "\n\n".join(parts))) if parts else None


def may_reply(replies_this_hour: int, is_triager: bool) -> bool:
    return replies_this_hour < (TRIAGER_REPLIES_AN_HOUR if is_triager else REPLIES_AN_HOUR)


def reaction(comment_id: int, outcomes: Sequence[Outcome], reply_withheld: bool) -> React:
    if any(outcome.result != "done" for outcome in outcomes):
        return React(comment_id, "confused")
    return React(comment_id, "eyes" if reply_withheld else "+1")


def doubled_replies(issue: Issue, login: str) -> Iterator[DeleteComment]:
    """A post that seemed lost can land after its repeat."""
    for key, same in our_comments(issue, login).items():
        if key.startswith(_KEY):
            yield from (DeleteComment(extra.id, extra.body) for extra in same[1:])


def _part(line: Line, outcome: Outcome) -> str:
    echo = code(line.text if len(line.text) <= MAX_ECHO else f"{line.text[:MAX_ECHO]}…")
    return f"{echo}\n\n{outcome.reply}" if outcome.result == "done" else f"{echo} did not work. {outcome.reply}"
