"""One request about a repository that its visitor may see."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from aiohttp import web
from yarl import URL

from bot.store.issues import load_cases, load_triages
from bot.store.repositories import Repository
from bot.web.overviews import Overview, Overviews
from bot.web.rendering import html
from bot.web.sources import Sources
from bot.workspace import Workspace
from rules.comment.links import RepositoryPages, site_link
from rules.fixes.verdict import Link
from rules.issue import Issue
from rules.provider.provider import Provider
from rules.queries.catalog import Answer
from rules.reading.report import Report
from rules.releases import Release, Releases
from rules.triage import Triage


@dataclass
class Visit:
    request: web.Request
    login: str | None
    repository: Repository
    workspace: Workspace
    sources: Sources
    overviews: Overviews

    @cached_property
    def overview(self) -> Overview:
        return self.overviews.of(self.repository)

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

    def answer(self, query: str) -> Answer:
        """Raises QueryError."""
        return self.workspace.queries(self.repository).answer(self.repository, query)

    def triaged(self) -> tuple[Issue, Triage]:
        """The issue that the address names."""
        number = int(self.request.match_info["number"])
        with self.workspace.database.reading() as connection:
            case = load_cases(connection, self.repository.id, [number]).get(number)
            triage = load_triages(connection, self.repository.id, [number]).get(number)
        if not case or not triage:
            raise web.HTTPNotFound(text=f"No issue #{number} has been triaged here.")
        return case.issue, triage

    def panic_link(self, report: Report) -> Link | None:
        releases = self.sources.releases(self.repository)
        if not releases and (version := report.provider_version):
            # With no clone here, the tag is as the Terraform Registry requires it: a `v` and the version.
            releases = Releases([Release(version.value, f"v{version.value}", "", datetime.now(UTC))])
        return site_link(report, Provider(repository=self.repository.name, name="", prefix="", releases=releases))

    def render(self, template: str, status: int = 200, **values: Any) -> web.Response:
        return html(template, status, visit=self, login=self.login, **values)
