"""The job summary: what was read, decided and written. Anyone can read it, so it quotes no report."""

import re
from collections.abc import Iterator
from typing import assert_never

from sqlalchemy import Connection, func, select

from bot.intake.backlog.sync import Synced
from bot.store.actions import Entry, load_entries
from bot.store.actions import actions as action_log
from bot.store.issues import load_triages
from rules.actions import actions
from rules.actions.actions import Action
from rules.actions.markers import text_of
from rules.markup import code, counted, escape, sentence
from rules.triage import Triage

LIMIT = 1_000_000  # bytes; GitHub drops a summary of more than 1 MiB whole


class JobSummary:
    def __init__(self, event: str, dry_run: bool) -> None:
        self.failures: list[str] = []
        self._event = event
        self._dry_run = dry_run
        self._notes: list[str] = []
        self._issues: dict[int, str | None] = {}  # each with why it was not finished
        self._output = ""
        self._sections: list[str] = []
        self._repository_id = 0
        self._last_entry = 0

    def begin(self, connection: Connection, repository_id: int) -> None:
        # A dry run logs each write once, and this run must show all that it would write.
        connection.execute(action_log.delete().where(action_log.c.state == "dry_run"))
        self._repository_id = repository_id
        self._last_entry = connection.scalar(select(func.max(action_log.c.id))) or 0

    def note(self, text: str) -> None:
        self._notes.append(text)

    def fail(self, text: str) -> None:
        self.failures.append(text)

    def note_sync(self, synced: Synced) -> None:
        self.note(f"The sync knows {counted(synced.issues, 'issue')}, and triaged {synced.triaged:,} in this run.")
        if synced.unreadable:
            self.note(f"GitHub failed to give {counted(synced.unreadable, 'issue')}. The next run asks again.")

    def note_unfinished_sync(self, issues: int) -> None:
        self.note(
            f"The sync is not done: it knows {counted(issues, 'issue')}, and scheduled runs go on with it. "
            "Until then new issues get labels and fix verdicts, but duplicates can be missed."
        )

    def note_issue(self, number: int, problem: str | None = None) -> None:
        self._issues[number] = problem

    def note_command(self, command: str, markdown: str, messages: str) -> None:
        self._output = f"### {code(f'tftriage {command}')}\n\n{_fenced(messages)}\n\n{markdown}"

    def read_results(self, connection: Connection) -> None:
        """Of the issues that were noted. One that needed nothing is shown only if the event was about it."""
        for index, (number, problem) in enumerate(self._issues.items()):
            entries = [it for it in load_entries(connection, self._repository_id, number) if it.id > self._last_entry]
            if entries or problem or (index == 0 and self._event.startswith("issue")):
                triage = load_triages(connection, self._repository_id, [number]).get(number)
                self._sections.append("\n".join(self._issue(number, triage, entries, problem)))

    def markdown(self) -> str:
        parts = [f"## tftriage: {code(self._event)}"]
        if self._dry_run:
            parts.append("**Dry run.** Nothing was written. Set `dry-run: false` to let it write.")
        parts += [f"**Failed.** {escape(text)}" for text in self.failures]
        parts += map(sentence, self._notes)
        if unchanged := len(self._issues) - len(self._sections):
            parts.append(f"Nothing had to be written to {counted(unchanged, 'issue')} that had changed.")
        whole = "\n\n".join(filter(None, (*parts, self._output, *self._sections))).encode()
        if len(whole) <= LIMIT:
            return f"{whole.decode()}\n"
        kept = whole[:LIMIT].rpartition(b"\n")[0].decode()
        return f"{kept}\n\nThe rest is past GitHub's limit for a summary.\n"

    def _issue(self, number: int, triage: Triage | None, entries: list[Entry], problem: str | None) -> Iterator[str]:
        yield f"### #{number}\n"
        if triage:
            yield f"- **Read:** {', '.join(_facts(triage)) or 'nothing that it can use'}"
            yield f"- **Decided:** {'; '.join(_decisions(triage))}"
        writes = [
            _write(it.action) + {"failed": " (refused)", "pending": " (no answer)"}.get(it.state, "") for it in entries
        ]
        yield f"- **{'Would write' if self._dry_run else 'Wrote'}:** {'; '.join(writes) or 'nothing'}"
        if problem:
            yield f"- {escape(problem)}"
        for action in (entry.action for entry in entries):
            if isinstance(action, actions.PostComment | actions.EditComment):
                yield "".join(f"\n> {line}" for line in text_of(action.body).splitlines())


def _facts(triage: Triage) -> Iterator[str]:
    report = triage.report
    if report.kind:
        yield report.kind.value
    if report.provider_version:
        yield f"provider {code(report.provider_version.value)}"
    yield from (code(resource.value) for resource in report.resources if resource.certain)
    if crash := report.crash:
        yield f"a crash in {code(crash.site.function)}" if crash.site and crash.in_source else "a crash"
    yield from (error.kind for error in report.framework_errors[:1])


def _decisions(triage: Triage) -> Iterator[str]:
    fix = triage.fix
    release, pull = f" in {code(fix.release)}" if fix.release else "", f" by #{fix.pr}" if fix.pr else ""
    yield f"{code(fix.verdict)}{release}{pull}"
    yield from (f"a duplicate of #{match.number}" for match in triage.duplicates.stated[:1])
    if triage.labels:
        yield f"labels {', '.join(code(label.name) for label in triage.labels)}"


def _write(action: Action) -> str:
    match action:
        case actions.CreateLabel(name):
            return f"create the label {code(name)}"
        case actions.DeleteLabel(name):
            return f"delete the label {code(name)}"
        case actions.AddLabels(names):
            return f"add {', '.join(map(code, names))}"
        case actions.RemoveLabel(name):
            return f"remove {code(name)}"
        case actions.PostComment():
            return "post a comment"
        case actions.EditComment():
            return "edit its comment"
        case actions.DeleteComment():
            return "delete its comment"
        case actions.React(content=content):
            return f"react with {code(content)}"
        case actions.CloseAsDuplicate(canonical):
            return f"close as a duplicate of #{canonical}"
        case actions.CloseAsFixed():
            return "close as fixed"
        case actions.SetType(name):
            return f"set the type {code(name)}" if name else "remove the type"
        case actions.Reopen():
            return "reopen"
        case _:
            assert_never(action)


def _fenced(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}text\n{text.strip()}\n{fence}" if text.strip() else ""
