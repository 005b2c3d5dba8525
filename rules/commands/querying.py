"""`/query`."""

from rules.commands.command import Context, Mistake, Outcome
from rules.markup import sentence
from rules.queries.parser import QueryError
from rules.queries.results import answer_summary, answer_table
from rules.tables import IssueNumber, Table, as_markdown

MAX_ROWS = 15  # a judgement: about a screen, in a thread that others read too


def query(argument: str, context: Context) -> Outcome:
    if not (text := argument.strip("` ")):
        raise Mistake("Give a query, as in `/query label:crash is:open sort:reactions`.")
    try:
        answer = context.answer(text)
    except QueryError as error:
        raise Mistake(str(error)) from error
    table, pages = answer_table(answer, MAX_ROWS), context.pages
    summary = " ".join((answer_summary(answer, len(table.rows)), *(sentence(note.message) for note in answer.notes)))
    # A link to an issue leaves a backlink on it. Only github.com has a second host whose links do not.
    if pages.web_url != "https://github.com":
        rows = [[int(cell) if isinstance(cell, IssueNumber) else cell for cell in row] for row in table.rows]
        table = Table(table.header, rows)
    markdown = as_markdown(table, f"https://redirect.github.com/{pages.repository}/issues")
    return Outcome(reply=f"{summary}\n\n{markdown}" if table.rows else summary)
