"""What people do on the tracker during a run, and what each issue must look like at the end."""

from tests.support.server import FIXED_CRASH, PRESENT_CRASH

CRASH_LABELS = {"bug", "crash", "v/1.x"}
# Each with its labels and what its comment must say.
CRASHES = [
    (FIXED_CRASH, CRASH_LABELS | {"service/compute", "panic/compute.resourceServerRead"}, "v1.2.0"),
    (PRESENT_CRASH, CRASH_LABELS | {"service/networking", "panic/network.expandPorts"}, "firewall_resource.go"),
]


class People:
    def __init__(self, repository, random):
        self._repository = repository
        self._random = random
        self._labels = {}  # by issue
        self._says = {}  # by issue, where a comment is due

    def act(self):
        """Does one thing, which queues one webhook."""
        issues = list(self._labels)
        actions = {self._report_crash: 3, self._open_blank: 1, self._chat: 3, self._label: 1, self._fill_in: 1}
        [action] = self._random.choices(list(actions), actions.values()) if issues else [self._report_crash]
        action(self._random.choice(issues[-10:]) if issues else None)  # a recent one, which a worker may be on

    def faults(self):
        """Everything that is not as it must be."""
        found = []
        for issue, labels in self._labels.items():
            if issue.labels != labels:
                found.append(f"#{issue.number} has the labels {sorted(issue.labels)}, not {sorted(labels)}")
            due = [self._says[issue]] if issue in self._says else []
            comments = [each.body for each in issue.bot_comments]
            if len(comments) != len(due) or not all(text in body for text, body in zip(due, comments, strict=True)):
                found.append(f"#{issue.number} needs {len(due)} comments that say {due}, and has {comments}")
        return found

    def counts(self):
        return {"issues": len(self._labels), "comments due": len(self._says)}

    def _report_crash(self, _):
        example, labels, says = self._random.choice(CRASHES)
        issue = self._repository.open_issue(example.title, example.body)
        self._labels[issue], self._says[issue] = set(labels), says

    def _open_blank(self, _):
        self._labels[self._repository.open_issue(f"{self._random.getrandbits(64):x}")] = set()

    def _fill_in(self, issue):
        if issue in self._says:
            issue.edit(issue.body + "\nIt happened again.")
        else:
            example, labels, self._says[issue] = self._random.choice(CRASHES)
            issue.edit(example.body, example.title)
            self._labels[issue] |= labels

    def _chat(self, issue):
        issue.comment("Same here.", author="passer-by")

    def _label(self, issue):
        issue.label("upstream")
        self._labels[issue].add("upstream")
