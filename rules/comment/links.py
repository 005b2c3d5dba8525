"""Addresses of a repository's files and changes."""

from urllib.parse import quote

from msgspec import Struct

from rules.fixes.verdict import Candidate, Evidence, Link
from rules.markup import sentence
from rules.provider.provider import Provider
from rules.reading.report import Report


class RepositoryPages(Struct, frozen=True):
    web_url: str
    repository: str

    def url(self, link: Link) -> str:
        page = f"{self.web_url}/{self.repository}/blob/{quote(link.revision)}/{quote(link.path)}"
        if link.line:
            return f"{page}#L{link.line}"
        return f"{page}#{quote(link.anchor)}" if link.anchor else page

    def markdown(self, link: Link) -> str:
        return f"[{sentence(link.text)}]({self.url(link)})"

    def change(self, change: Evidence | Candidate) -> str | None:
        """Its pull request, or its commit where it had none."""
        if change.pr:
            return f"#{change.pr}"
        return change.commit and f"[{change.commit[:7]}]({self.web_url}/{self.repository}/commit/{change.commit})"


def site_link(report: Report, provider: Provider) -> Link | None:
    """The panicking line at the reporter's release, once the source has confirmed it."""
    crash, version = report.provider_crash, report.certain_version
    release = provider.releases.find(version) if version else None
    if crash and crash.in_source and (site := crash.site) and release:
        return Link(f"`{site.function}`, line {site.line}", release.tag, site.file, site.line)
    return None
