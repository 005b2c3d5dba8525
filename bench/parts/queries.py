"""Queries through the command line and the JSON API, and the dashboard's pages."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlencode

from bench.figures import Figure, milliseconds, percentile
from bench.lab import TFTRIAGE, Lab

ROUNDS = 10
QUERIES = (
    "label:crash service:compute is:open provider:<4.0 verdict:fixed -label:waiting-response sort:reactions",
    "is:open",
    "label:panic/network.* sort:updated",
    "no:service kind:bug",
    "resource:kubernetes_cluster provider:3.0..3.90",
    "is:duplicate created:>=2023 -label:question,enhancement",
    "is:crash group:panic",
    "is:open group:resource",
    'timeout "forces replacement"',
    "verdict:fixed,possibly_fixed fixed-in:4.x sort:fixed-in",
    "panic: runtime error: index out of range",
    "is:new sort:reports",
    "service:netwrok title:import provider:>=3.0,<4.0 group:fixed-in",
)
PAGES = (
    "",
    "/issues?q=is:open",
    "/issues/1",
    "/lists/fixed",
    "/lists/duplicates",
    "/lists/new-on-release",
    "/panics",
    "/errors",
    "/activity",
)


def measure(lab: Lab) -> Iterator[Figure]:
    for size in lab.sizes:
        home, issues = lab.tracker(size), f"{size:,} issues"
        command = [lab.run(home, "query", query, "--limit", "50", "--json").seconds for query in QUERIES]
        yield Figure(f"tftriage query, {issues}, median", median(command), "s")
        with _dashboard(lab, home) as connection:
            asked = [f"/api/repos/{lab.repository}/issues?{urlencode({'q': query})}" for query in QUERIES]
            yield Figure(f"first query after a start, {issues}", milliseconds(_get, connection, asked[0]), "ms")
            times = [milliseconds(_get, connection, path) for path in asked * ROUNDS]
            yield Figure(f"query through the API, {issues}, 95th percentile", percentile(times, 95), "ms", at_most=50)
            pages = [f"/repos/{lab.repository}{page}" for page in PAGES]
            times = [milliseconds(_get, connection, path) for path in pages * ROUNDS]
            yield Figure(f"dashboard pages, {issues}, median", median(times), "ms")
            yield Figure(f"dashboard pages, {issues}, slowest first view", max(times[: len(pages)]), "ms")


@contextmanager
def _dashboard(lab: Lab, home: str) -> Iterator[HTTPConnection]:
    command = [TFTRIAGE, "dashboard", "--port", "0", *lab.source_options]
    with subprocess.Popen(command, env=lab.variables(home), stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout and re.search(r"http://([\d.:]+)", server.stdout.readline())
            assert address, "the dashboard did not start"
            yield HTTPConnection(address[1])
        finally:
            server.terminate()


def _get(connection: HTTPConnection, path: str) -> None:
    connection.request("GET", path)
    answer = connection.getresponse()
    answer.read()
    assert answer.status == 200, f"{path} answers {answer.status}"
