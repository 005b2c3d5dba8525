"""`tftriage inspect`."""

from collections import Counter
from contextlib import closing

import click
import msgspec

from bot.cli.options import RepositoryName, default_repository, find_snapshot
from bot.cli.progress import progress_bar
from bot.common.environment import read_environment
from bot.history.repository import GitHistory
from rules.history import HistoryError
from rules.inspection import Inspection, inspect
from rules.markup import counted, one_line
from rules.provider.discovery import discover
from rules.provider.settings import Settings
from rules.source.source import Source


@click.command()
@click.option("--repo", type=RepositoryName(), help="Default: that of --source, else azurerm.")
@click.option("--source", metavar="DIR|URL", help="A clone, which is only read. Default: clone it into the cache.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with each resource's files.")
def command(repo: str | None, source: str | None, as_json: bool) -> None:
    """Show what the bot understands of a provider, and which documented resources it could not place in code."""
    repo = repo or default_repository(source)
    snapshot = find_snapshot(read_environment(), repo, source, no_source=False)
    if not snapshot.clone:
        raise click.ClickException("There is nothing to inspect without the provider's source.")
    try:
        with closing(GitHistory(snapshot.clone, snapshot.cache, snapshot.refs)) as history, progress_bar() as update:
            update("Reading the provider's source", 0, None)
            opened = Source(history)
            on_progress = (
                (lambda done, total: update("Following each resource's code", done, total)) if as_json else None
            )
            found = inspect(discover(repo, opened), opened, on_progress)
    except HistoryError as error:
        raise click.ClickException(f"The provider's source cannot be read: {one_line(str(error))}") from None
    if as_json:
        click.echo(msgspec.json.encode(found))
    else:
        _show(found)


def _show(found: Inspection) -> None:
    kinds = Counter(each.kind.replace("_", " ") for each in found.resources)
    documented = sum(bool(each.page) for each in found.resources)
    releases = found.releases
    changed = _differences(msgspec.to_builtins(found.settings), msgspec.to_builtins(Settings()))
    facts = {
        "Provider": f"{found.name}, whose resources start with {found.prefix}" if found.is_provider else "no",
        "Commit": found.commit,
        "Built on": ", ".join(f"{name} {version}" for name, version in found.sdks.items()),
        "Releases": f"{len(releases)}, from {releases[0]} to {releases[-1]}" if releases else "",
        "Placed in code": ", ".join(counted(count, kind) for kind, count in kinds.most_common()),
        "Documented": f"{documented + len(found.unplaced)}, of which {documented} are placed",
        "Undocumented": ", ".join(dict.fromkeys(each.name for each in found.resources if not each.page)),
        "Removed": counted(len(found.removed), "resource") if found.removed else "",
        "Service labels": ", ".join(found.services),
        "Templates": ", ".join(each.name for each in found.templates),
        "Version field": _headings(found, "provider_version", "versions"),
        "Resource field": _headings(found, "resources"),
        "Settings": ", ".join(changed) or "the defaults",
    }
    for heading, fact in facts.items():
        click.echo(f"{heading:<16}{one_line(fact or 'none')}")
    if not found.is_provider:
        click.echo("\nThis is not a Terraform provider, so the bot writes nothing to it.")
    for problem in found.problems:
        click.echo(f"\nProblem: {one_line(problem)}")
    if found.unplaced:
        click.echo(f"\nDocumented, but not found in code ({len(found.unplaced)}):")
        for name in found.unplaced:
            click.echo(f"  {one_line(name)}")


def _headings(found: Inspection, *roles: str) -> str:
    asking = (heading for each in found.templates for heading, role in each.roles.items() if role in roles)
    return ", ".join(f'"{heading}"' for heading in dict.fromkeys(asking))


def _differences(values: dict[str, object], defaults: object, path: str = "") -> list[str]:
    found = []
    for key, value in values.items():
        default = defaults.get(key) if isinstance(defaults, dict) else None
        if isinstance(value, dict):
            found += _differences(value, default, f"{path}{key}.")
        elif value != default:
            found.append(f"{path}{key}: {msgspec.json.encode(value).decode()}")
    return found
