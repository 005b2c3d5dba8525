"""From a typed command to its outcome."""

from rules.commands.command import Context, Mistake, Outcome, Result
from rules.commands.lines import MAX_COMMANDS, CommandLine
from rules.commands.table import COMMANDS
from rules.markup import sentence
from rules.suggestions import nearest


def refusal(line: CommandLine, is_author: bool, is_triager: bool) -> Outcome | None:
    """Comes before anything is looked up for the command."""
    command = COMMANDS[line.name]
    if line.position >= MAX_COMMANDS:
        return failure("mistake", f"A comment takes {MAX_COMMANDS} commands, so this and any after it did not run.")
    if not is_triager and not (is_author and command.for_author):
        who = "the issue's author and people" if command.for_author else "people"
        return failure("not_allowed", f"Only {who} with the triage role or above can use `/{command.name}`.")
    if line.argument and not command.argument:
        guess = nearest(line.text, (f"/{name}" for name in COMMANDS))
        advice = f"Did you mean `{guess}`?" if guess else "`/triage help` lists the commands."
        return failure("mistake", f"Nothing may follow `/{command.name}` on its line. {advice}")
    return None


def decide(line: CommandLine, context: Context) -> Outcome:
    try:
        return COMMANDS[line.name].decide(line.argument, context)
    except Mistake as mistake:
        return failure("mistake", str(mistake))


def failure(result: Result, why: str) -> Outcome:
    return Outcome(result=result, reply=sentence(why))
