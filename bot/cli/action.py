"""`tftriage action`."""

import asyncio
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from bot.cli.repositories import require_credentials
from bot.common.environment import Environment, read_environment
from bot.common.logs import configure_logs, describe
from bot.github.client import GitHub
from bot.github.errors import GitHubError, RetryLater
from bot.intake.action.cache import working_copy
from bot.intake.action.run import RESERVE, WorkflowEvent, WorkflowRun
from bot.intake.action.summary import JobSummary
from bot.intake.payloads import Payload
from bot.triage.workspace import Workspace

COMMANDS = ("sweep", "undo", "backtest", "query")
COMMAND_TIME = 1800  # seconds; a judgement: new issues wait meanwhile, and a sweep goes on where it was stopped

_WORD = re.compile(r"""(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'\\])+""", re.DOTALL)
_QUOTES_IN_QUERY = re.compile(r"""-?\w[\w-]*:|-?"(?![^"]*\w:\S)""")  # a qualifier, or a phrase that holds none


def _since(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise click.BadParameter("give a date such as 2027-01-31, or a time such as 2027-01-31T09:00Z") from None
    if not 0 < (seconds := moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) <= datetime.now(UTC).timestamp():
        raise click.BadParameter("give a date that has begun, in UTC")
    return seconds


def _words(text: str) -> list[str]:
    """As a shell splits them, but quotes that belong to a query stay: `label:"good first issue"`, `"out of range"`."""
    typed = text.strip().removeprefix("tftriage ")
    try:
        plain = shlex.split(typed)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    pairs = zip(plain, _WORD.findall(typed), strict=False)
    words = [as_typed if plain[0] == "query" and _QUOTES_IN_QUERY.match(as_typed) else word for word, as_typed in pairs]
    if words and words[0] not in COMMANDS:
        raise click.BadParameter(f"start with one of {', '.join(COMMANDS)}")
    if any(word.partition("=")[0] in ("--json", "--csv", "--format") for word in words):
        raise click.BadParameter("the answer goes into the job summary as Markdown, so it takes no other format")
    return words


@click.command()
@click.option("--since", type=_since, envvar="TFTRIAGE_SINCE", metavar="DATE", help="Triage issues opened since then.")
@click.option(
    "--command",
    "words",
    type=_words,
    envvar="TFTRIAGE_COMMAND",
    metavar="COMMAND",
    help=f"Then run {', '.join(COMMANDS)}.",
)
def command(since: float | None, words: list[str] | None) -> None:
    """Handle the event that started this GitHub Actions job, write the job summary, and exit.

    It reads GitHub's own GITHUB_* variables and TFTRIAGE_GITHUB_TOKEN. TFTRIAGE_HOME may be old or empty, and is left
    without the text of any report, ready to be cached.
    """
    event = _event()
    given = {"TFTRIAGE_GITHUB_API_URL": "GITHUB_API_URL", "TFTRIAGE_GIT_URL": "GITHUB_SERVER_URL"}
    environment = read_environment({ours: os.environ.get(theirs) for ours, theirs in given.items()})
    environment = replace(environment, repos=(event.repository.lower(),))
    require_credentials(environment)
    configure_logs()
    summary = JobSummary(event.name, environment.dry_run)
    if event.is_ignored:
        summary.note("This event is nothing that tftriage acts on.")
    else:
        with working_copy(environment) as working:
            if asyncio.run(_handle(working, event, summary, since, words[0] if words else None)) and words:
                _run_command(working, event.repository, words, summary)
        _append("GITHUB_OUTPUT", "cache-ready=true\n")
    if not _append("GITHUB_STEP_SUMMARY", summary.markdown()):
        click.echo(summary.markdown(), nl=False)
    if summary.failures:
        raise click.ClickException("\n".join(summary.failures))


def _event() -> WorkflowEvent:
    needed = ("GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_REPOSITORY")
    if missing := [name for name in needed if not os.environ.get(name)]:
        raise click.ClickException(f"{missing[0]} is not set. This command is for a GitHub Actions job.")
    name, path, repository = (os.environ[name] for name in needed)
    try:
        text = Path(path).read_bytes()
        payload = (
            msgspec.json.decode(text, type=Payload)
            if name in ("issues", "issue_comment", "push", "release")
            else Payload()
        )
    except (OSError, msgspec.DecodeError) as error:
        raise click.ClickException(f"The event in GITHUB_EVENT_PATH cannot be read: {error}") from None
    if name.startswith("issue") and not (payload.issue and (name == "issues" or payload.comment)):
        raise click.ClickException(f"GITHUB_EVENT_PATH does not hold an {name} event.")
    repository_id = os.environ.get("GITHUB_REPOSITORY_ID", "")
    return WorkflowEvent(
        name=name,
        payload=payload,
        repository=repository,
        repository_id=int(repository_id) if repository_id.isdecimal() else None,
        is_rerun=os.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1",
    )


async def _handle(
    environment: Environment, event: WorkflowEvent, summary: JobSummary, since: float | None, then: str | None
) -> bool:
    """Says whether it came far enough for the command `then` to run."""
    with closing(Workspace(environment)) as workspace:
        try:
            async with GitHub(environment, workspace.database, RESERVE) as github:
                run = WorkflowRun(workspace, github, event, summary)
                await run.handle(since, retriage=then == "query")
                if then in ("sweep", "backtest"):
                    await run.fetch_text(only_open=then == "sweep")
        except RetryLater as wait:
            tell = summary.fail if then else summary.note
            tell(f"The rest is left to a later run, since it would mean {wait}.")
        except GitHubError as error:
            summary.fail(str(error))
        except Exception as error:  # the job's log is public, and a traceback's message can quote a report
            summary.fail(describe(error))
        else:
            return True
        finally:
            with workspace.database.reading() as connection:
                summary.read_results(connection)
    return False


def _run_command(environment: Environment, repository: str, words: list[str], summary: JobSummary) -> None:
    """In a process of its own, whose output stays out of the job's log: there, a title could pass for a command."""
    options = [] if words[0] == "undo" else ["--repo", repository, "--markdown"]
    variables = {
        "DATABASE_URL": environment.database_url,
        "TFTRIAGE_GITHUB_API_URL": environment.api_url,
        "TFTRIAGE_GIT_URL": environment.git_url,
    }
    with subprocess.Popen(
        [sys.executable, "-P", "-c", "from bot.cli import main; main(prog_name='tftriage')", *words, *options],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            output, messages = process.communicate(timeout=COMMAND_TIME)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            output, messages = process.communicate()
            summary.note("The command was stopped to let new issues have their turn. Run it again to go on.")
        else:
            if process.returncode:
                summary.fail(f"tftriage {words[0]} ended with status {process.returncode}. The summary says why.")
    messages, traceback, _ = messages.partition("Traceback (most recent call last)")
    messages += "It crashed. Run the same command on your own machine to see where." if traceback else ""
    if options:
        summary.note_command(shlex.join(words), output, messages)
    else:
        summary.note_command(shlex.join(words), "", output + messages)


def _append(variable: str, text: str) -> bool:
    """To the file that the runner names in a variable, if it does."""
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
    return bool(path)
