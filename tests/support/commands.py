"""Giving commands to the server of `world`."""

from rules.actions.markers import TRIAGE, marker_of


async def say(world, issue, text, author="maintainer"):
    comment = issue.comment(text, author)
    await world.settle()
    return comment


def reactions(comment):
    return [content for _, content in comment.reactions]


def replies(issue):
    return [each.body for each in issue.bot_comments if marker_of(each.body).startswith("reply")]


def verdict(issue):
    """The triage comment, or nothing."""
    return "".join(each.body for each in issue.bot_comments if marker_of(each.body) == TRIAGE)
