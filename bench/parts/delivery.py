"""From a webhook to the comment that answers it: a running server, and the fake GitHub with no latency or pacing."""

import asyncio
import signal
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from statistics import median

import psutil

from bench.figures import Figure, percentile
from bench.lab import Lab
from bench.parts.queries import QUERIES
from bench.serving import Serving, serving
from bot.cli.repositories import stored_repository
from bot.history.git import Git
from bot.history.refs import read_refs
from bot.store.syncs import Progress, save_progress

WARM_UP = 20
REPORTS = 200  # every other one a crash; those that get no comment are not counted
HANGS = 5
KINDS = ("crash", "bug", "crash", "request")


def measure(lab: Lab) -> Iterator[Figure]:
    for size in lab.sizes:
        yield from asyncio.run(_measure(lab, size))


async def _measure(lab: Lab, size: int) -> list[Figure]:
    lab.sync(size)
    async with serving(lab, lab.issues(size)) as served:
        await _restart_synced(served, lab, size)
        reports = []
        for index in range(WARM_UP + min(REPORTS, size // 10)):
            # Most reporters are on a release of the last two years.
            fields = lab.generator.issue(1, KINDS[index % len(KINDS)], 1 - index % 30 / 100)
            served.repository.open_issue(fields["title"], fields["body"])
            reports.append(await _answer(served))
        behind = [await _behind_a_hanging_issue(served, lab) for _ in range(HANGS)]
        replies = []
        for index, query in enumerate(QUERIES * 2):
            served.repository.roles[f"triager{index}"] = "triage"  # replies are limited for each person
            served.repository.issues[index + 1].comment(f"/query {query}", author=f"triager{index}")
            replies.append((await _answer(served))[0])
    times, calls = [taken for taken, _ in reports[WARM_UP:] if taken], [count for _, count in reports[WARM_UP:]]
    assert all(replies), "a /query got no reply"
    what = f"delivery to comment, {size:,} issues"
    return [
        Figure(f"{what}, median of {len(times)}", median(times), "ms", at_most=200),
        Figure(f"{what}, 99th percentile", percentile(times, 99), "ms", at_most=1500),
        Figure(f"{what}, most API calls", max(calls), "calls", at_most=6),
        Figure(f"{what}, delay behind an issue that hangs, median", median(behind) - median(times), "ms", at_most=1000),
        Figure(f"/query to reply, {size:,} issues, median", median(filter(None, replies)), "ms"),
    ]


async def _restart_synced(served: Serving, lab: Lab, size: int) -> None:
    """On the database that `sync --from` filled, which saves triaging the same issues a second time."""
    served.replica.kill(wipe_disk=True)
    with (
        closing(sqlite3.connect(lab.database(size))) as filled,
        closing(sqlite3.connect(served.directory / "tftriage.sqlite")) as own,
    ):
        filled.backup(own)
    repository, now = stored_repository(served.database, None), time.time()
    with served.database.writing() as connection:
        save_progress(
            connection,
            repository.id,
            Progress(newest=datetime.now(UTC), full_at=now, source=read_refs(Git(lab.clone)).state),
        )
    await served.replica.start()
    await served.until_idle()


async def _behind_a_hanging_issue(served: Serving, lab: Lab) -> float:
    """Milliseconds until a crash is labelled, while the analysis process is stopped with another issue in hand."""
    github, children = served.github, psutil.Process(served.replica.process.pid).children()
    workers = [each for each in children if "spawn_main" in " ".join(each.cmdline())]
    for worker in workers:
        worker.send_signal(signal.SIGSTOP)
    for kind in ("bug", "crash"):
        await asyncio.sleep(0.05)
        fields = lab.generator.issue(1, kind, 0.9)
        issue, sent = served.repository.open_issue(fields["title"], fields["body"]), github.now()
        await github.hooks.deliver(f"{served.replica.url}/webhook", github.hooks.take()[-1:])
    while not issue.labels:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    waited: float = github.now() - sent
    for worker in workers:
        worker.send_signal(signal.SIGCONT)
    await served.until_idle()
    return waited * 1000


async def _answer(served: Serving) -> tuple[float | None, int]:
    """Sends the newest webhook. Returns the milliseconds until a comment, if one came, and the API calls in all."""
    github = served.github
    delivery, before = github.hooks.take()[-1], len(github.requests)
    sent = github.now()
    assert await github.hooks.deliver(f"{served.replica.url}/webhook", [delivery]) == [202]
    while served.waiting():  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    calls = github.requests[before:]
    comments = [call.at for call in calls if call.method == "POST" and call.path.endswith("/comments")]
    return (comments[0] - sent) * 1000 if comments else None, len(calls)
