"""What an issue on GitHub shows of the bot's own past there, for a database that is empty or old."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from rules.actions.actions import MANAGED_PARTS, AddLabels, Done, Part, RemoveLabel
from rules.actions.markers import NOTICE, TRIAGE, is_ours_alone, marker_of, notes_of, our_comments
from rules.actions.notices import awaited_since, newest_stable
from rules.actions.situation import Situation
from rules.issue import Issue, LabelChange
from rules.triage import Triage

ON_OPENING = timedelta(hours=1)  # a judgement: a write this soon came from the issue's opening, and not from a sweep


def may_show_writes(issue: Issue, login: str | None = None) -> bool:
    """A quick test, by which most issues are passed over. Without a login, any bot may be us."""
    if login:
        return bool(our_comments(issue, login) or _labelled_by(issue, login))
    return any(marker_of(it.body) for it in issue.comments) or any(it.by_bot for it in issue.label_changes)


def has_unlogged_writes(issue: Issue, triage: Triage, login: str, logged: Sequence[Done], parts: set[Part]) -> bool:
    """`parts` are those that the database says the bot looks after."""
    labels = unlogged_labels(issue, triage, login, logged)
    return bool(labels) or not parts_written(issue, login, labels) <= parts


def parts_written(issue: Issue, login: str, labels: Sequence[LabelChange]) -> set[Part]:
    """The parts of the issue that the bot evidently looks after. `labels` are those that it provably chose."""
    parts: set[Part] = set()
    if any(key == TRIAGE or key.startswith(NOTICE) for key in our_comments(issue, login)):
        parts.add("comments")
    if labels:
        parts.add("labels")
    first = _first_write(issue, login)
    is_from_opening = parts and first and issue.created_at and first - issue.created_at <= ON_OPENING
    return set(MANAGED_PARTS) if is_from_opening else parts


def unlogged_labels(issue: Issue, triage: Triage, login: str, logged: Sequence[Done]) -> list[LabelChange]:
    """The labels that the bot provably chose, and that the log lacks.

    The bot also adds labels at people's commands, and a command's comment can be deleted. So only a label that the
    triage still asks for counts.
    """
    known = {name.casefold() for done in logged for name in _names_in(done)}
    wanted = {label.name.casefold() for label in triage.labels} - known
    return [change for change in _labelled_by(issue, login) if change.name.casefold() in wanted]


def first_known_release(situation: Situation, served_since: float | None) -> str | None:
    """The newest stable release when the bot began to look after the issue."""
    issue, login = situation.issue, situation.login
    for comment in our_comments(issue, login).get(TRIAGE, ()):
        if noted := notes_of(comment.body).get("newest"):
            return noted
    moments = [_first_write(issue, login), *(datetime.fromtimestamp(it.at, UTC) for it in situation.done if it.at)]
    if served_since and issue.created_at and issue.created_at.timestamp() >= served_since:
        moments.append(issue.created_at)
    return awaited_since(situation) or newest_stable(situation.provider, min(filter(None, moments), default=None))


def _labelled_by(issue: Issue, login: str) -> list[LabelChange]:
    changes = issue.label_changes if is_ours_alone(login) else ()
    return [change for change in changes if change.actor == login and change.added and change.name in issue.labels]


def _first_write(issue: Issue, login: str) -> datetime | None:
    comments = our_comments(issue, login).get(TRIAGE, ())
    moments = (*(comment.created_at for comment in comments), *(change.at for change in _labelled_by(issue, login)))
    return min(filter(None, moments), default=None)


def _names_in(done: Done) -> tuple[str, ...]:
    if isinstance(done.action, AddLabels):
        return done.action.names
    return (done.action.name,) if isinstance(done.action, RemoveLabel) else ()
