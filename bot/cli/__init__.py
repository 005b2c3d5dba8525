"""The `tftriage` command. Each subcommand is a module here with a `command`, imported only when it runs."""

from importlib import import_module
from typing import Any

import click

_FULL = 20e6  # bytes; a failed write is rolled back, which frees a little

SUBCOMMANDS = {
    "check": "Triage reports from files or URLs, and write nothing.",
    "inspect": "Show what the bot understands of a provider.",
    "demo": "Watch the bot triage example issues, with no network.",
    "setup": "Register the GitHub App and write its settings.",
    "doctor": "Check credentials, permissions, database and clones.",
    "serve": "Run the webhook server and its workers.",
    "action": "Handle one event as a GitHub Action, and exit.",
    "sync": "Load a repository's issues into the database.",
    "backtest": "Measure the bot on the stored issues whose outcome is known.",
    "sweep": "List open issues that are already fixed or duplicated.",
    "undo": "Take back what a sweep applied.",
    "query": "Search the stored issues.",
    "dashboard": "Serve the dashboard on this machine.",
    "status": "Show the queue and the work that was set aside.",
    "retry": "Requeue work that was set aside.",
    "config": "Check .github/tftriage.yml, or print its schema.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"bot.cli.{cmd_name}").command if cmd_name in SUBCOMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # Python, SQLite, SQLAlchemy and git each report a full disk in their own way, so the disk is asked.
            if isinstance(error, click.ClickException | click.Abort | click.exceptions.Exit) or not (
                full := _full_disk()
            ):
                raise
            raise click.ClickException(f"The disk that holds {full} is full. Make room, and run it again.") from error

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUBCOMMANDS.items()))


def _full_disk() -> str | None:
    from shutil import disk_usage

    from bot.common.environment import read_environment

    home = read_environment().home
    existing = next(folder for folder in (home, *home.parents) if folder.exists())
    return str(home) if disk_usage(existing).free < _FULL else None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tftriage")
def main() -> None:
    """Triage a Terraform provider's issues."""
