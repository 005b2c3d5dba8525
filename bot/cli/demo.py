"""`tftriage demo`: the whole bot on an example provider, with no network and no credentials."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from rich.console import Console
from rich.text import Text

from bot.cli.dashboard import serve_dashboard
from bot.cli.progress import log_only_warnings
from bot.cli.view import show_comment, show_title
from bot.demo.example import REPOSITORY, example_issues
from bot.demo.run import running_demo
from rules.actions.actions import Action, AddLabels, PostComment


@click.command()
@click.option("--serve", is_flag=True, help="Then serve the dashboard on this machine until Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="For --serve. Default: any free port.")
def command(serve: bool, port: int) -> None:
    """Watch the bot triage example issues.

    It builds a small provider as a git repository, starts the server in dry-run, sends it signed deliveries, and
    prints what it would have done to each issue.
    """
    log_only_warnings()
    with TemporaryDirectory(prefix="tftriage-demo-") as directory:
        asyncio.run(_run(Path(directory), port if serve else None))


async def _run(directory: Path, dashboard_port: int | None) -> None:
    console = Console()
    async with running_demo(directory) as demo:
        console.print(Text(f"The server is running in dry-run on {REPOSITORY}. Opening issues:\n"))
        for issue in example_issues():
            show_title(console, issue.number, issue.title)
            _show(console, await demo.open_issue(issue))
        if dashboard_port is not None:
            await serve_dashboard(demo.workspace, dashboard_port)


def _show(console: Console, actions: list[Action]) -> None:
    labels = [name for action in actions if isinstance(action, AddLabels) for name in action.names]
    console.print(Text.assemble(("Labels  ", "dim"), ", ".join(labels) or "none"))
    comment = next((action.body for action in actions if isinstance(action, PostComment)), None)
    show_comment(console, comment)
