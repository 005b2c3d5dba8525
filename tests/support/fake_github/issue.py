"""An issue and its comments, and what people do to them. Each change queues the webhook that GitHub would send."""

import copy
from dataclasses import dataclass
from functools import wraps

from tests.support.fake_github import shapes


def locked(method):
    """Tests change the state from their thread while the server reads it from its own."""

    @wraps(method)
    def wrapper(self, *arguments, **named):
        with self.github.lock:
            return method(self, *arguments, **named)

    return wrapper


@dataclass(eq=False)
class Label:
    id: int
    name: str
    color: str = "ededed"
    description: str | None = None
    archived_at: float | None = None


class Comment:
    def __init__(self, issue, body, author, at):
        self.github = issue.github
        self.issue = issue
        self.id = next(self.github.ids)
        self.body = body
        self.author = author
        self.created_at = int(at)
        self.edited_at = self.editor = None
        self.reactions = []  # (login, content)

    def __repr__(self):
        return f"<{self.author}: {self.body!r}>"

    @locked
    def edit(self, body, by=None):
        changes = {"body": {"from": self.body}}
        self.body, self.editor, self.edited_at = body, by or self.author, int(self.github.now())
        self.emit("edited", self.editor, changes=changes)

    @locked
    def delete(self, by="maintainer"):
        self.issue.comments.remove(self)
        self.issue.note("CommentDeletedEvent", by, self.author)
        self.emit("deleted", by)

    def emit(self, action, by, **payload):
        self.issue.emit(action, by, event="issue_comment", comment=shapes.comment(self), **payload)


class Issue:
    def __init__(self, repository, title, body, author, at, pull_request):
        self.github = repository.github
        self.repository = repository
        self.number = self.id = None
        self.title, self.body, self.author = title, body, author
        self.pull_request, self.merged_at = pull_request, None
        self.created_at = self.updated_at = int(at)
        self.edited_at = None
        self.state, self.state_reason, self.closed_at = "open", None, None
        self.locked = False
        self.thumbs_up = 0
        self.applied = []
        self.comments = []
        self.type = self.milestone = None
        self.assignees = []
        self.timeline = []  # (GraphQL type, actor, what it is about, time)
        self.closing_pulls = []  # (number, state, repository, title)
        self.duplicate_of = None
        # How GraphQL fails on it: "error" in its place, "comments" for an error in that part, or the query's "timeout".
        self.failure = None

    @property
    def labels(self):
        return {label.name for label in self.applied}

    @property
    def bot_comments(self):
        logins = (self.github.bot_login, self.github.token_login, self.github.workflow_login)
        return [each for each in self.comments if each.author in logins]

    def note(self, event, by, subject=None, at=None):
        self.timeline.append((event, by, subject, at or self.github.now()))

    def emit(self, action, by, event="issues", **payload):
        self.updated_at = int(self.github.now())
        self.repository.emit(event, action, by, issue=shapes.issue(self), **payload)

    @locked
    def edit(self, body=None, title=None, by=None):
        news = {name: value for name, value in {"body": body, "title": title}.items() if value is not None}
        changes = {name: {"from": getattr(self, name)} for name in news}
        vars(self).update(news)
        if body is not None:
            self.edited_at = int(self.github.now())
        if title is not None:
            self.note("RenamedTitleEvent", by or self.author)
        self.emit("edited", by or self.author, changes=changes)

    @locked
    def comment(self, body, author="maintainer"):
        comment = self.add_comment(body, author, self.github.now())
        comment.emit("created", author)
        return comment

    def add_comment(self, body, author, at):
        self.comments.append(Comment(self, body, author, at))
        return self.comments[-1]

    @locked
    def label(self, *names, by="maintainer"):
        for name in names:
            label = self.repository.labels.get(name.casefold()) or self.repository.create_label(name, by=by)
            if label not in self.applied:
                self.apply(label, by)
                self.emit("labeled", by, label=shapes.label(self.repository, label))

    def apply(self, label, by, at=None):
        self.applied.append(label)
        self.note("LabeledEvent", by, label, at)

    @locked
    def unlabel(self, name, by="maintainer"):
        label = self.repository.labels[name.casefold()]
        self.applied.remove(label)
        self.note("UnlabeledEvent", by, label)
        self.emit("unlabeled", by, label=shapes.label(self.repository, label))

    @locked
    def close(self, reason="completed", duplicate_of=None, by="maintainer"):
        self.state, self.closed_at = "closed", int(self.github.now())
        self.state_reason, self.duplicate_of = "duplicate" if duplicate_of else reason, duplicate_of
        self.note("ClosedEvent", by)
        self.emit("closed", by)

    @locked
    def reopen(self, by="maintainer"):
        self.state, self.state_reason, self.closed_at, self.duplicate_of = "open", "reopened", None, None
        self.note("ReopenedEvent", by)
        self.emit("reopened", by)

    @locked
    def set_type(self, name, by="maintainer"):
        """None takes it off."""
        before, self.type = self.type, name
        if name != before:
            self.note(f"IssueType{'Removed' if not name else 'Changed' if before else 'Added'}Event", by)
            self.emit("typed" if name else "untyped", by, type=shapes.issue_type(name or before))

    @locked
    def assign(self, login, by="maintainer"):
        self.assignees.append(login)
        self.emit("assigned", by, assignee=shapes.user(self.github, login))

    @locked
    def set_milestone(self, title, by="maintainer"):
        """None takes it off."""
        before, self.milestone = self.milestone, title
        self.emit("milestoned" if title else "demilestoned", by, milestone=shapes.milestone(self, title or before))

    @locked
    def mark_duplicate(self, canonical, marked=True, by="maintainer"):
        """What a "Duplicate of #N" comment does, and its undo. The event shows on both issues."""
        for issue in (self, canonical):
            issue.note("MarkedAsDuplicateEvent" if marked else "UnmarkedAsDuplicateEvent", by, (self, canonical))
            issue.updated_at = int(self.github.now())

    @locked
    def link_pull(self, number, state="merged", repository=None, title="A pull request"):
        """A pull request that says it closes this issue."""
        self.closing_pulls.append((number, state, repository or self.repository, title))
        self.updated_at = int(self.github.now())

    @locked
    def lock(self, by="maintainer"):
        self.locked = True
        self.emit("locked", by)

    @locked
    def delete(self, by="maintainer"):
        del self.repository.issues[self.number]
        self.repository.gone[self.number] = None
        self.emit("deleted", by)

    @locked
    def transfer(self, target, by="maintainer"):
        moved = copy.copy(self)
        target.adopt(moved)
        moved.timeline = [*self.timeline, ("TransferredEvent", by, None, self.github.now())]
        moved.applied = [target.labels[key] for each in self.applied if (key := each.name.casefold()) in target.labels]
        for comment in moved.comments:
            comment.issue = moved
        del self.repository.issues[self.number]
        self.repository.gone[self.number] = moved
        new = {"new_issue": shapes.issue(moved), "new_repository": shapes.repository(target)}
        self.emit("transferred", by, changes=new)
        old = {"old_issue": shapes.issue(self), "old_repository": shapes.repository(self.repository)}
        moved.emit("opened", by, changes=old)
        return moved
