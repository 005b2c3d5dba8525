"""`tftriage query`: search the stored issues."""

from contextlib import closing

import click

from bot.cli.options import RepositoryName
from bot.cli.output import format_options, print_records, print_table
from bot.cli.progress import warn
from bot.cli.repositories import stored_repository
from bot.common.environment import read_environment
from bot.store.database import Database
from bot.triage.workspace import Queries
from rules.markup import one_line
from rules.queries.parser import QueryError
from rules.queries.qualifiers import QUALIFIERS, SORT_KEYS
from rules.queries.results import answer_records, answer_summary, answer_table

_HELP = "\n".join(
    (
        "\b",
        *(f"{f'{each.name}:{each.example}':30} {each.help}" for each in QUALIFIERS.values()),
        "",
        "Also: title:TEXT, in:title, no:QUALIFIER, has:QUALIFIER, group:QUALIFIER, saved:NAME,",
        f"sort:{'|'.join(SORT_KEYS)}.",
    )
)


# A query may start with `-label:…`, which would otherwise be read as options, its letter h as a call for help.
@click.command(epilog=_HELP, context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--repo", type=RepositoryName(), help="Needed when several repositories are stored.")
@click.option("--limit", type=click.IntRange(min=1), help="Print only the first so many rows.")
@format_options
def command(words: tuple[str, ...], repo: str | None, limit: int | None, output_format: str) -> None:
    """Search the stored issues, as in: tftriage query 'label:crash is:open provider:<4.0 sort:reactions'

    A comma means "or", a leading minus means "not", and other words are searched for as text.
    """
    if mistyped := [word for word in words if word.startswith("--")]:
        raise click.NoSuchOption(mistyped[0])
    environment, text = read_environment(), " ".join(words)
    with closing(Database(environment.database_url)) as database:
        repository = stored_repository(database, repo)
        try:
            answer = Queries(database).answer(repository, text)
        except QueryError as error:
            pointer = " " * len(one_line(text[: error.position])) + "^"
            raise click.ClickException(f"{one_line(str(error))}\n  {one_line(text)}\n  {pointer}") from error
    for note in answer.notes:
        warn(one_line(note.message))
    if output_format == "json":
        print_records(answer_records(answer, limit))
        return
    table = answer_table(answer, limit)
    print_table(table, output_format, f"{environment.web_url}/{repository.name}/issues")
    if output_format == "table":
        warn(answer_summary(answer, len(table.rows)))
