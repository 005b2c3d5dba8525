"""What the bot has done, what a dry run would do, and how right it was by corrections and the last backtest."""

from aiohttp import web

from bot.store import activity
from bot.store.backtests import load_backtest, load_judgements
from bot.web.visit import Paging, Visit
from rules.backtest import scores, wrong_statements

PLANS_A_PAGE = 20


def show(visit: Visit) -> web.Response:
    repository_id, listings = visit.repository.id, visit.overview.issues
    with visit.workspace.database.reading() as connection:
        paging = Paging(visit.request, activity.count_log(connection, repository_id))
        entries = activity.load_log(connection, repository_id, paging.start, paging.size)
        planned = [number for number in activity.planned_issues(connection, repository_id) if number in listings]
        plan_paging = Paging(visit.request, len(planned), PLANS_A_PAGE, "plans")
        plans = activity.load_plans(connection, repository_id, list(plan_paging.of(planned)))
        new_labels = activity.planned_labels(connection, repository_id)
        managed = activity.ever_managed_numbers(connection, repository_id)
        commands = activity.load_correcting_commands(connection, repository_id)
    corrections = {f"`/{name}`": numbers for name, numbers in commands.items()}
    if taken_off := [each.number for each in listings.values() for _ in each.declined_labels]:
        corrections["Label taken off"] = taken_off
    corrected = {number for numbers in corrections.values() for number in numbers}
    return visit.render(
        "activity.html",
        managed=len(managed | corrected),
        corrected=len(corrected),
        corrections=corrections,
        planned=len(planned),
        plans=plans,
        plan_paging=plan_paging,
        new_labels=new_labels,
        entries=entries,
        paging=paging,
    )


def backtest(visit: Visit) -> web.Response:
    with visit.workspace.database.reading() as connection:
        run = load_backtest(connection, visit.repository.id)
        judgements = load_judgements(connection, visit.repository.id)
    wrong = wrong_statements(judgements)
    paging = Paging(visit.request, len(wrong))
    return visit.render(
        "backtest.html", run=run, scores=scores(judgements), total=len(wrong), wrong=paging.of(wrong), paging=paging
    )
