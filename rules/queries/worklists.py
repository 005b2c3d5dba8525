"""The lists of issues that a maintainer can act on. The sweep and the dashboard show the same ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from rules.queries.listing import Listing
from rules.tables import Cell, IssueNumber, Table


def _link(number: int | None) -> Cell:
    return IssueNumber(number) if number else None


def _links(numbers: Sequence[int], commits: Sequence[str] = ()) -> Cell:
    if len(numbers) == 1 and not commits:
        return IssueNumber(numbers[0])
    return ", ".join((*map(str, numbers), *(commit[:7] for commit in commits)))


COLUMNS: dict[str, Callable[[Listing], Cell]] = {
    "number": lambda each: IssueNumber(each.number),
    "title": lambda each: each.title,
    "provider": lambda each: each.provider_version,
    "fixed in": lambda each: each.fixed_in,
    "fixed by": lambda each: _link(each.fixed_by),
    "duplicate of": lambda each: _link(each.duplicate_of),
    "which is": lambda each: each.duplicate_status,
    "open pr": lambda each: _links(each.pending_prs),
    "removed in": lambda each: each.removed_in,
    "suspects": lambda each: _links(each.suspects, each.suspect_commits),
    "missing labels": lambda each: ", ".join(each.missing_labels),
    "reactions": lambda each: each.reactions,
    "state": lambda each: "open" if each.is_open else "closed",
    "still on": lambda each: each.latest_version,
    "first seen": lambda each: each.first_seen,
    "crash or error": lambda each: each.panic_site or next(iter(each.fingerprints), None),
    "reports": lambda each: each.reports or None,
}


class Worklist(Struct, frozen=True, kw_only=True):
    key: str
    title: str
    about: str  # one sentence on what to do with it
    condition: str  # in the query language
    only_open: bool = True
    columns: tuple[str, ...]  # those of COLUMNS that say what was found
    cluster: Callable[[Listing], int | None] | None = None  # rows with one value stand together
    is_finding: bool = True  # something that the bot's comment would tell

    @property
    def query(self) -> str:
        return f"{'is:open ' if self.only_open else ''}{self.condition} sort:reactions"

    def arrange(self, issues: Iterable[Listing]) -> list[Listing]:
        """The query's answer, with the largest cluster first and the answer's order within each."""
        rows, cluster = list(issues), self.cluster
        if cluster:
            sizes = Counter(map(cluster, rows))
            rows.sort(key=lambda each: (-sizes[cluster(each)], cluster(each) or 0))
        return rows

    def table(self, rows: Iterable[Listing]) -> Table:
        header = ("number", "title", *self.columns, "reactions")
        return Table(header, [[COLUMNS[name](row) for name in header] for row in rows])


# The most certain come first, and nothing is more certain than the reporter's own word.
WORKLISTS = {
    worklist.key: worklist
    for worklist in (
        Worklist(
            key="still-happens",
            title="Still happens",
            about="The reporter tried the release that should have fixed it, and it did not help.",
            condition="answer:still_happens",
            only_open=False,  # people often answer on an issue that its fix has closed
            columns=("state", "provider", "still on"),
            is_finding=False,
        ),
        Worklist(
            key="ready-to-close",
            title="Ready to close",
            about="The reporter says that upgrading helped.",
            condition="answer:solved",
            columns=("provider", "fixed in"),
            is_finding=False,
        ),
        Worklist(
            key="fixed",
            title="Already fixed",
            about="A release holds the fix, or has what was asked for.",
            condition="verdict:fixed",
            columns=("provider", "fixed in", "fixed by"),
        ),
        Worklist(
            key="unreleased",
            title="Fixed, not yet released",
            about="The fix is merged and waits for a release.",
            condition="verdict:fixed_unreleased",
            columns=("provider", "fixed by"),
        ),
        Worklist(
            key="possibly-fixed",
            title="Possibly fixed",
            about="A change looks like the fix, without proof. Each needs a look.",
            condition="verdict:possibly_fixed",
            columns=("provider", "fixed in", "fixed by"),
        ),
        Worklist(
            key="duplicates",
            title="Duplicates",
            about="Each repeats an earlier issue. The most repeated come first.",
            condition="is:duplicate",
            columns=("duplicate of", "which is"),
            cluster=lambda each: each.duplicate_of,
        ),
        Worklist(
            key="regressions",
            title="Regressions",
            about="It was fixed once, and is reported on a release that has that fix.",
            condition="verdict:regression",
            columns=("provider", "fixed in", "fixed by"),
        ),
        Worklist(
            key="pending",
            title="Fix pending",
            about="An open pull request says that it closes the issue or its duplicate.",
            condition="has:pr",
            columns=("open pr",),
        ),
        Worklist(
            key="removed",
            title="Removed on purpose",
            about="The reporter uses something that a release removed.",
            condition="has:removed-in",
            columns=("provider", "removed in"),
        ),
        Worklist(
            key="introduced",
            title="Introduced by",
            about="A change may have brought the bug in.",
            condition="has:suspect",
            columns=("provider", "suspects"),
        ),
        Worklist(
            key="new-on-release",
            title="New on a release",
            about="Crashes and errors that nobody reported on an earlier version, the most reported first.",
            condition="is:new",
            only_open=False,  # a merged fix closes the issue, and is the best reason for a patch release
            columns=("state", "first seen", "crash or error", "reports", "suspects"),
            cluster=lambda each: each.first_report,
            is_finding=False,
        ),
        Worklist(
            key="labels",
            title="Missing labels",
            about="Labels follow from the report, and are not on GitHub yet.",
            condition="has:missing-label",
            columns=("missing labels",),
            is_finding=False,
        ),
    )
}
