"""One request about a repository that its visitor may see, and what every page needs to answer it."""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar

from aiohttp import web
from cachetools import LRUCache
from msgspec import Struct
from yarl import URL

from bot.store.repositories import Repository
from bot.store.status import RepositoryStatus, load_status
from bot.triage.workspace import Workspace
from bot.web.clones import ProviderClones
from bot.web.rendering import html
from rules.comment.links import RepositoryPages, site_link
from rules.fixes.verdict import Link
from rules.provider.provider import Provider
from rules.queries.catalog import Answer
from rules.queries.listing import Listing
from rules.queries.parser import term_for
from rules.queries.qualifiers import QUALIFIERS
from rules.queries.worklists import WORKLISTS
from rules.reading.report import Report
from rules.releases import Release, Releases, is_prerelease, version_key

PAGE_SIZE = 50

T = TypeVar("T")


class Overview(Struct, frozen=True):
    """What pages say of a tracker as a whole."""

    revision: int
    issues: dict[int, Listing]  # newest first
    open: int
    worklists: dict[str, int]  # the length of each
    panics: dict[str, list[Listing]]  # by site
    errors: dict[str, list[Listing]]  # by fingerprint
    versions: list[str]  # the stable ones that reports name, newest first


class Overviews:
    """Works each out once for a state of its tracker. Blocking and safe to share between threads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: LRUCache[int, Overview] = LRUCache(64)
        self._lock = threading.Lock()

    def of(self, repository: Repository) -> Overview:
        with self._lock:
            known = self._known.get(repository.id)
            if not known or known.revision < repository.revision:
                known = self._known[repository.id] = self._compute(repository)
            return known

    def _compute(self, repository: Repository) -> Overview:
        queries = self._workspace.queries(repository)
        issues = queries.answer(repository, "").issues
        versions = {each.provider_version for each in issues if each.provider_version and not each.version_is_guess}
        return Overview(
            revision=repository.revision,
            issues={issue.number: issue for issue in issues},
            open=sum(issue.is_open for issue in issues),
            worklists={key: len(queries.answer(repository, each.query).issues) for key, each in WORKLISTS.items()},
            panics=grouped(issues, lambda each: [each.panic_site] if each.panic_site else ()),
            errors=grouped(issues, lambda each: each.fingerprints),
            versions=sorted((each for each in versions if not is_prerelease(each)), key=version_key, reverse=True),
        )


def grouped(issues: Iterable[Listing], keys: Callable[[Listing], Iterable[T]]) -> dict[T, list[Listing]]:
    groups = defaultdict(list)
    for issue in issues:
        for key in keys(issue):
            groups[key].append(issue)
    return dict(groups)


@dataclass
class Visit:
    request: web.Request
    login: str | None
    sees_code: bool
    repository: Repository
    workspace: Workspace
    clones: ProviderClones
    overviews: Overviews

    @cached_property
    def overview(self) -> Overview:
        return self.overviews.of(self.repository)

    @cached_property
    def status(self) -> RepositoryStatus:
        with self.workspace.database.reading() as connection:
            return load_status(connection, self.repository.id)

    @cached_property
    def pages(self) -> RepositoryPages:
        return RepositoryPages(self.workspace.environment.web_url, self.repository.name)

    @cached_property
    def github(self) -> str:
        return f"{self.pages.web_url}/{self.repository.name}"

    @cached_property
    def home(self) -> str:
        return f"/repos/{self.repository.name}"

    def search_url(self, query: str) -> str:
        return str(URL(f"{self.home}/issues").with_query(q=query))

    def value_url(self, qualifier: str, value: str | None, within: str = "") -> str:
        """Of the issues that have a value, among those that match a query."""
        return self.search_url(f"{within} {term_for(QUALIFIERS[qualifier], value)}".strip())

    def answer(self, query: str) -> Answer:
        """Raises QueryError."""
        return self.workspace.queries(self.repository).answer(self.repository, query)

    def panic_link(self, report: Report) -> Link | None:
        releases = self.clones.releases(self.repository)
        if not releases and (version := report.provider_version):
            # With no clone here, the tag is as the Terraform Registry requires it: a `v` and the version.
            releases = Releases([Release(version.value, f"v{version.value}", "", datetime.now(UTC))])
        return site_link(report, Provider(repository=self.repository.name, name="", prefix="", releases=releases))

    def render(self, template: str, status: int = 200, **values: Any) -> web.Response:
        return html(template, status, visit=self, login=self.login, **values)


class Paging:
    """The part of a long list that a request asks for."""

    def __init__(self, request: web.Request, total: int, size: int = PAGE_SIZE, parameter: str = "page") -> None:
        self.number = count_parameter(request, parameter, 1)
        self.last = max(1, math.ceil(total / size))
        self.size = size
        self.start = (self.number - 1) * size
        at = request.rel_url.update_query
        self.previous = str(at({parameter: min(self.number - 1, self.last)})) if self.number > 1 else None
        self.next = str(at({parameter: self.number + 1})) if self.number < self.last else None

    def of(self, rows: Sequence[T]) -> Sequence[T]:
        return rows[self.start : self.start + self.size]


def count_parameter(request: web.Request, name: str, default: int, most: int = 999_999) -> int:
    typed = request.query.get(name, str(default))
    if not (re.fullmatch(r"[0-9]{1,6}", typed) and 1 <= int(typed) <= most):
        raise web.HTTPBadRequest(text=f"`{name}` takes a number from 1 to {most:,}.")
    return int(typed)
