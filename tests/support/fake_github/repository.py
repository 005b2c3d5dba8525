"""A repository, and what people do to it."""

from tests.support.fake_github import shapes
from tests.support.fake_github.issue import Issue, Label, locked

LONG_AGO = 1_577_836_800  # 2020


class Repository:
    def __init__(self, github, name, labels, roles, private, installed):
        self.github = github
        self.id = 7000 + len(github.repositories)
        self.name = name
        self.former_names = set()
        self.private = private
        self.installed = installed
        self.archived = False
        self.roles = dict(roles)  # login, to role_name
        self.custom_roles = {}  # role_name, to the role that it is based on
        self.labels = {name.casefold(): Label(next(github.ids), name) for name in labels}
        self.issue_types = ["Bug", "Feature", "Task"]  # an organisation's defaults; a user's repository has none
        self.largest_page = 100  # of whole issues that GraphQL gives before it times out
        self.issues = {}
        self.gone = {}  # number, to the issue that it became, or None when it was deleted
        self.last_number = 0

    @property
    def owner(self):
        return self.name.partition("/")[0]

    @property
    def installation_id(self):
        return self.github.installations[self.owner]

    @property
    def label_names(self):
        return [label.name for label in self.labels.values()]

    def emit(self, event, action, by, **payload):
        payload |= {"repository": shapes.repository(self), "sender": shapes.user(self.github, by)}
        if self.installed:
            installation = {"id": self.installation_id, "node_id": f"I_{self.installation_id}"}
            self.github.hooks.emit(event, action, installation=installation, **payload)

    @locked
    def open_issue(self, title, body="", author="reporter", labels=(), pull_request=False):
        issue = self._add(title, body, author, labels, self.github.now(), pull_request=pull_request)
        if not pull_request:
            issue.emit("opened", author)
        return issue

    @locked
    def add_old_issue(self, title, body="", author="reporter", labels=(), comments=(), state="open", number=None):
        """One from before the bot, each an hour after the last. `comments` are (author, body)."""
        self.last_number = number - 1 if number else self.last_number
        issue = self._add(title, body, author, labels, LONG_AGO + 3600 * self.last_number)
        for commenter, text in comments:
            issue.add_comment(text, commenter, issue.created_at)
        if state == "closed":
            issue.state, issue.state_reason, issue.closed_at = state, "completed", issue.created_at
        return issue

    @locked
    def create_label(self, name, color="ededed", description=None, by="maintainer"):
        label = self.labels[name.casefold()] = Label(next(self.github.ids), name, color, description)
        self.emit("label", "created", by, label=shapes.label(self, label))
        return label

    @locked
    def delete_label(self, name, by="maintainer", null_in_events=False):
        """The schema says that an event's label is never null, but a deleted one has been seen to be."""
        label = self.labels.pop(name.casefold())
        for issue in self.issues.values():
            issue.applied = [each for each in issue.applied if each is not label]
            if null_in_events:
                issue.timeline = [(*it[:2], None if it[2] is label else it[2], it[3]) for it in issue.timeline]
        self.emit("label", "deleted", by, label=shapes.label(self, label))

    @locked
    def rename(self, name, by="maintainer"):
        changes = {"repository": {"name": {"from": self.name.partition("/")[2]}}}
        self.former_names.add(self.name.lower())
        self.name = name
        self.emit("repository", "renamed", by, changes=changes)

    @locked
    def push(self, ref="refs/heads/main", after="1" * 40, by="maintainer"):
        """Only the event: the commits are in a git repository of the test's own."""
        self.emit("push", None, by, ref=ref, before="0" * 40, after=after, commits=[], deleted=False)

    @locked
    def release(self, tag, by="maintainer", prerelease=False):
        """Only the events, of which GitHub sends several: the tag is in a git repository of the test's own."""
        release = {"tag_name": tag, "draft": False, "prerelease": prerelease}
        for action in ("created", "published", "prereleased" if prerelease else "released"):
            self.emit("release", action, by, release=release)

    @locked
    def install(self, by="maintainer"):
        self._set_installed(True, by)

    @locked
    def uninstall(self, by="maintainer"):
        self._set_installed(False, by)

    def _set_installed(self, installed, by):
        self.installed = installed
        listed = [{"id": self.id, "name": self.name.partition("/")[2], "full_name": self.name, "private": self.private}]
        self.github.hooks.emit(
            "installation_repositories",
            "added" if installed else "removed",
            installation=shapes.installation(self.github, self.owner),
            repositories_added=listed if installed else [],
            repositories_removed=[] if installed else listed,
            sender=shapes.user(self.github, by),
        )

    def _add(self, title, body, author, labels, at, pull_request=False):
        issue = Issue(self, title, body, author, at, pull_request)
        self.adopt(issue)
        for name in labels:
            issue.apply(self.labels.setdefault(name.casefold(), Label(next(self.github.ids), name)), "maintainer", at)
        return issue

    def adopt(self, issue):
        self.last_number += 1
        issue.repository, issue.number, issue.id = self, self.last_number, next(self.github.ids)
        self.issues[issue.number] = issue
