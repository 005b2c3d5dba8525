"""The commands in an issue's comments that the database lacks: which are still to run, and which belong to the past.

A past command is replayed for the correction that it left. Its labels, closing and reply are not repeated.
"""

from collections.abc import Collection, Iterator

from msgspec import Struct

from rules.actions.markers import REPLY, WORKFLOW_LOGIN, is_before_transfer, is_ours_alone, our_comments
from rules.commands.arguments import AUTO
from rules.commands.lines import CommandLine, commands_in
from rules.commands.replies import REACTIONS, says_it_failed
from rules.commands.table import COMMANDS
from rules.issue import Comment, Issue


class FoundCommands(Struct, frozen=True):
    comment: Comment
    lines: list[CommandLine]
    is_past: bool


def comments_with_commands(issue: Issue) -> list[tuple[Comment, list[CommandLine]]]:
    by_people = (comment for comment in issue.comments if comment.author and comment.created_at and not comment.by_bot)
    return [(comment, lines) for comment in by_people if "/" in comment.body and (lines := commands_in(comment.body))]


def find_commands(issue: Issue, login: str, since: float, begun: Collection[int]) -> Iterator[FoundCommands]:
    """Comments written after `since` may still be waiting for us. `begun` are the ids of those that we have handled.

    GitHub does not say who wrote which line of an edited comment, so such a one runs only from its delivery. As a past
    one it counts with its author's role, since anyone else who can edit it has write access.
    """
    for comment, lines in comments_with_commands(issue):
        written = comment.edited_at or comment.created_at
        if comment.id in begun:
            # An edit may have added commands that another database saw. A workflow's run keeps nothing that it sees.
            is_delivery_over = login == WORKFLOW_LOGIN or (written and written.timestamp() < since)
            if comment.edited_at and is_delivery_over and not is_before_transfer(comment, issue):
                yield FoundCommands(comment, lines, True)
        elif is_before_transfer(comment, issue):
            yield FoundCommands(comment, [line for line in lines if COMMANDS[line.name].survives_transfer], True)
        elif is_answered(comment) or (written and written.timestamp() < since):
            yield FoundCommands(comment, lines, True)
        elif not comment.edited_at:
            # A locked issue shows no answer, and a workflow's run cannot know what an earlier one did.
            yield FoundCommands(comment, lines, issue.locked and login == WORKFLOW_LOGIN)


def is_answered(comment: Comment) -> bool:
    return not REACTIONS.isdisjoint(comment.our_reactions)


def was_refused(line: CommandLine, comment: Comment, issue: Issue, login: str) -> bool:
    """Where only our reaction says that one of a comment's commands failed, each may be that one."""
    if "+1" in comment.our_reactions and "confused" not in comment.our_reactions and not comment.edited_at:
        return False  # whatever a reply says: under a workflow's name, a reply is easier to imitate than a reaction
    key = f"{REPLY}{comment.id} "
    replies = [same[0].body for marker, same in our_comments(issue, login).items() if marker.startswith(key)]
    if replies:
        return any(says_it_failed(reply, line) for reply in replies)
    return "confused" in comment.our_reactions


def proves_triager(line: CommandLine, comment: Comment, issue: Issue, login: str) -> bool:
    """Whether our reaction shows that its writer was a triager then, whatever their role is now."""
    needed_the_role = not (COMMANDS[line.name].for_author and comment.author == issue.author)
    return needed_the_role and is_ours_alone(login) and "+1" in comment.our_reactions and not comment.edited_at


def after_transfer(line: CommandLine) -> CommandLine:
    """A fix in another repository means nothing here, but naming one still took back a `/not-fixed`."""
    return CommandLine(line.name, AUTO, line.position) if line.name == "fixed" else line
