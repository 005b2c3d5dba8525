"""Answering a comment's commands: one reaction, and at most one reply."""

import hashlib
from collections.abc import Sequence

from rules.actions.actions import PostComment, React
from rules.actions.markers import REPLY, marked
from rules.commands.command import Outcome
from rules.commands.lines import CommandLine
from rules.issue import Issue
from rules.markup import code

REACTIONS = frozenset(("+1", "confused", "eyes"))

# To one person in one repository. Judgements: enough to mend a typo twice, and for a triager's busy hour.
REPLIES_AN_HOUR = 3
TRIAGER_REPLIES_AN_HOUR = 30
MAX_ECHO = 200  # characters of a command that its reply repeats
MAX_REPLY = 64_000  # characters; GitHub's limit is 65,536, and the hidden lines need some

_CUT = "\n\n*The rest is left out, since a comment cannot be longer.*"


def reply_key(comment_id: int, first: CommandLine) -> str:
    """The same from any database. An edit that adds commands gets a reply of its own."""
    return f"{REPLY}{comment_id} {hashlib.sha256(first.key.encode()).hexdigest()[:8]}"


def reply(key: str, outcomes: Sequence[tuple[CommandLine, Outcome]], issue: Issue) -> PostComment | None:
    parts = [_part(line, outcome) for line, outcome in outcomes if outcome.reply]
    return PostComment(marked(key, "\n\n".join(_fitted(parts)), issue)) if parts else None


def says_it_failed(reply: str, line: CommandLine) -> bool:
    return f"\n{_failed(line)}" in reply


def may_reply(replies_this_hour: int, is_triager: bool) -> bool:
    return replies_this_hour < (TRIAGER_REPLIES_AN_HOUR if is_triager else REPLIES_AN_HOUR)


def reaction(comment_id: int, outcomes: Sequence[Outcome], reply_withheld: bool) -> React:
    if any(outcome.result != "done" for outcome in outcomes):
        return React(comment_id, "confused")
    return React(comment_id, "eyes" if reply_withheld else "+1")


def _part(line: CommandLine, outcome: Outcome) -> str:
    return f"{_echo(line)}\n\n{outcome.reply}" if outcome.result == "done" else f"{_failed(line)} {outcome.reply}"


def _echo(line: CommandLine) -> str:
    return code(line.text if len(line.text) <= MAX_ECHO else f"{line.text[:MAX_ECHO]}…")


def _failed(line: CommandLine) -> str:
    return f"{_echo(line)} did not work."


def _fitted(parts: list[str]) -> list[str]:
    """Short answers stay whole, and the long ones share the room that is left. A cut falls between lines."""
    fitted, room = list(parts), MAX_REPLY
    shortest_first = sorted(range(len(parts)), key=lambda index: len(parts[index]))
    for done, index in enumerate(shortest_first):
        share = room // (len(parts) - done)
        if len(parts[index]) > share:
            kept = parts[index][: share - len(_CUT)]
            fitted[index] = (kept.rpartition("\n")[0] or kept) + _CUT
        room -= len(fitted[index])
    return fitted
