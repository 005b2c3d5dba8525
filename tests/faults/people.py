"""What people do on the tracker during a run, and what each issue must look like at the end."""

from rules.actions.markers import marker_of, notes_of
from tests.support.server import FIXED_CRASH, PRESENT_CRASH

RELEASE = "1.3.0"  # it comes out during the run, and fixes the second crash
CRASH_LABELS = {"bug", "crash", "v/1.x"}
# Each with its labels and what its comment must say.
CRASHES = [
    (FIXED_CRASH, CRASH_LABELS | {"service/compute", "panic/compute.resourceServerRead"}, "fixed in v1.2.0"),
    (PRESENT_CRASH, CRASH_LABELS | {"service/networking", "panic/network.expandPorts"}, f"fixed in v{RELEASE}"),
]
HELP = "/triage help"
ASKED_FOR = "needs-logs"
WAITING = "waiting-response"


class People:
    def __init__(self, repository, random):
        self._repository = repository
        self._random = random
        self._labels = {}  # by issue
        self._says = {}  # by issue, where a comment is due
        self._commands = []  # their comments
        self._to_undo = {}  # by issue, the comment that asked for a label
        self._solved = set()  # issues whose reporter said that the upgrade helped
        for name in (ASKED_FOR, WAITING):
            repository.create_label(name)
        for _ in range(3):  # so that the repository uses issue types
            repository.add_old_issue("An old issue", state="closed").type = "Bug"

    def act(self):
        """Does one thing, which queues one webhook."""
        issues = list(self._labels)
        actions = {self._report_crash: 3, self._open_blank: 1, self._fill_in: 1, self._chat: 2, self._label: 1}
        actions |= {self._ask_for_help: 1, self._ask_for_label: 1, self._undo_label: 1, self._answer: 1}
        [action] = self._random.choices(list(actions), actions.values()) if issues else [self._report_crash]
        action(self._random.choice(issues[-10:]) if issues else None)  # a recent one, which a worker may be on

    def faults(self, closed=False):
        """Everything that is not as it must be. `closed` says that a sweep has closed what is fixed."""
        found = []
        for issue, labels in self._labels.items():
            comments = [each for each in issue.bot_comments if not marker_of(each.body).startswith("reply")]
            triage = comments[0].body if comments else ""
            # Which of two answers a report got depends on whether the release came first, and its footer says that.
            is_asked = "asks" in notes_of(triage) and issue not in self._solved
            is_fixed = issue in self._says
            is_told_later = RELEASE in self._says.get(issue, "") and notes_of(triage).get("newest") != RELEASE
            due = {
                "labels": labels | {WAITING} if is_asked else labels,
                "type": "Bug" if is_fixed else None,
                "state": "closed" if closed and is_fixed else "open",
                "comments": ["triage"] * is_fixed
                + [f"released {RELEASE}"] * is_told_later
                + ["closing"] * (closed and is_fixed),
            }
            has = {"labels": issue.labels, "type": issue.type, "state": issue.state}
            has["comments"] = [marker_of(each.body) for each in comments]
            if has != due or self._says.get(issue, "") not in triage:
                found.append(f"#{issue.number} needs {due} saying {self._says.get(issue)!r}, and has {has}: {triage!r}")
        for command in self._commands:
            replies = sum(f"reply {command.id} " in each.body for each in command.issue.bot_comments)
            if replies != (command.body == HELP) or [content for _, content in command.reactions] != ["+1"]:
                found.append(f"#{command.issue.number}: {command} got {replies} replies and {command.reactions}")
        return found

    def counts(self):
        notices = sum("tftriage:released" in each.body for issue in self._says for each in issue.bot_comments)
        counts = {
            "issues": self._labels,
            "comments due": self._says,
            "commands": self._commands,
            "answers": self._solved,
        }
        return {name: len(each) for name, each in counts.items()} | {"release notices": notices}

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
        issue.comment("Is there a workaround?", author="passer-by")

    def _answer(self, issue):
        if "v1.2.0" in self._says.get(issue, "") and issue.bot_comments:
            issue.comment("I upgraded to 1.2.0 and it works now.", author=issue.author)
            self._solved.add(issue)
        else:
            self._chat(issue)

    def _label(self, issue):
        issue.label("upstream")
        self._labels[issue].add("upstream")

    def _ask_for_help(self, issue):
        self._command(issue, HELP)

    def _ask_for_label(self, issue):
        if any(each.issue is issue and each.body != HELP for each in self._commands):
            self._chat(issue)
        else:
            self._to_undo[issue] = self._command(issue, f"/label {ASKED_FOR}")
            self._labels[issue].add(ASKED_FOR)

    def _undo_label(self, issue):
        """A command that ran again would put the label back."""
        if done := next((each for each, command in self._to_undo.items() if command.reactions), None):
            del self._to_undo[done]
            done.unlabel(ASKED_FOR)
            self._labels[done].remove(ASKED_FOR)
        else:
            self._chat(issue)

    def _command(self, issue, text):
        triager = f"triager{len(self._commands)}"  # a new one each time, as replies to one person are limited
        self._repository.roles[triager] = "triage"
        self._commands.append(issue.comment(text, author=triager))
        return self._commands[-1]
