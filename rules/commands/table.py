"""Every command. An entry here is found in comments, authorised, run, and shown in `/triage help` and the docs."""

from rules.commands import duplicates, labels, querying, triaging
from rules.commands.arguments import is_auto
from rules.commands.command import Command, Outcome


def help_table() -> str:
    rows = (f"| `{each.syntax}` | {each.who} | {each.help} | {each.undo} |" for each in COMMANDS.values())
    return "\n".join(("| Command | Who | What it does | Undo |", "| --- | --- | --- | --- |", *rows))


def is_correction(name: str, argument: str) -> bool:
    """Whether a command says that the bot was wrong. One that takes a correction back does not."""
    return COMMANDS[name].corrects and not is_auto(argument)


_HELP_NOTE = "Start a line with a command. A triager has the triage role or above; the author opened the issue."

COMMANDS: dict[str, Command] = {
    command.name: command
    for command in (
        Command(
            name="triage", for_author=True, help="Triage this issue again now.", decide=triaging.again, switches=True
        ),
        Command(
            name="triage explain",
            for_author=True,
            help="Show all the evidence, the weak included.",
            decide=triaging.explain,
        ),
        Command(
            name="triage help",
            for_author=True,
            help="Show this table.",
            decide=lambda _argument, _context: Outcome(reply=f"{_HELP_NOTE}\n\n{help_table()}"),
        ),
        Command(
            name="triage off",
            help="Leave this issue alone.",
            undo="`/triage on`",
            decide=triaging.off,
            switches=True,
            survives_transfer=True,
        ),
        Command(
            name="triage on",
            help="Resume triage.",
            undo="`/triage off`",
            decide=triaging.on,
            switches=True,
            survives_transfer=True,
        ),
        Command(
            name="version",
            argument="X.Y.Z",
            for_author=True,
            help="Correct the provider's version.",
            undo="`/version auto`",
            decide=triaging.version,
            survives_transfer=True,
            corrects=True,
        ),
        Command(
            name="label",
            argument="A, B",
            help="Add labels that the repository has.",
            undo="`/remove-label A, B`",
            decide=labels.label,
            corrects=True,
        ),
        Command(
            name="remove-label",
            argument="A, B",
            help="Take labels off, and keep the bot from adding them.",
            undo="`/label A, B`",
            decide=labels.remove_label,
            corrects=True,
        ),
        Command(
            name="service",
            argument="NAME",
            help="Replace the service label that the bot chose.",
            undo="`/service auto`",
            decide=labels.service,
            survives_transfer=True,
            corrects=True,
        ),
        Command(
            name="duplicate",
            argument="#N",
            help="Close as a duplicate of that issue, or of the one that it duplicates.",
            undo="`/not-duplicate`",
            decide=duplicates.duplicate,
            looks_up=True,
            corrects=True,
        ),
        Command(
            name="not-duplicate",
            argument="[#N]",
            help="Reopen a duplicate, or reject the suggestions. The pair is never suggested again.",
            undo="`/duplicate #N`",
            decide=duplicates.not_duplicate,
            looks_up=True,
            corrects=True,
        ),
        Command(
            name="fixed",
            argument="#PR or X.Y.Z",
            help="Record the merged pull request or the release that fixed it.",
            undo="`/fixed auto`",
            decide=triaging.fixed,
            survives_transfer=True,
            looks_up=True,
            corrects=True,
        ),
        Command(
            name="not-fixed",
            help="Reject the verdict that it is fixed.",
            undo="`/fixed auto`",
            decide=triaging.not_fixed,
            survives_transfer=True,
            corrects=True,
        ),
        Command(name="query", argument="QUERY", help="Answer a query as a short table.", decide=querying.query),
    )
}
