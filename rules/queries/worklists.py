"""The lists of open issues that a maintainer can act on. The sweep and the dashboard show the same ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from rules.queries.listing import Listing
from rules.tables import Cell, IssueNumber, Table


def _link(number: int | None) -> Cell:
    return IssueNumber(number) if number else None


def _links(numbers: Sequence[int]) -> Cell:
    return IssueNumber(numbers[0]) if len(numbers) == 1 else ", ".join(map(str, numbers))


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
    "suspects": lambda each: _links(each.suspects),
    "missing labels": lambda each: ", ".join(each.missing_labels),
    "reactions": lambda each: each.reactions,
}


class Worklist(Struct, frozen=True, kw_only=True):
    key: str
    title: str
    condition: str  # in the query language
    columns: tuple[str, ...]  # those of COLUMNS that say what was found
    cluster: Callable[[Listing], int | None] | None = None  # rows with one value stand together
    is_finding: bool = True  # something that the bot's comment would tell

    @property
    def query(self) -> str:
        return f"is:open {self.condition} sort:reactions"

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


# The most certain come first.
WORKLISTS = {
    worklist.key: worklist
    for worklist in (
        Worklist(
            key="fixed", title="Already fixed", condition="verdict:fixed", columns=("provider", "fixed in", "fixed by")
        ),
        Worklist(
            key="unreleased",
            title="Fixed, not yet released",
            condition="verdict:fixed_unreleased",
            columns=("provider", "fixed by"),
        ),
        Worklist(
            key="possibly-fixed",
            title="Possibly fixed",
            condition="verdict:possibly_fixed",
            columns=("provider", "fixed in", "fixed by"),
        ),
        Worklist(
            key="duplicates",
            title="Duplicates",
            condition="is:duplicate",
            columns=("duplicate of", "which is"),
            cluster=lambda each: each.duplicate_of,
        ),
        Worklist(
            key="regressions",
            title="Regressions",
            condition="verdict:regression",
            columns=("provider", "fixed in", "fixed by"),
        ),
        Worklist(key="pending", title="Fix pending", condition="has:pr", columns=("open pr",)),
        Worklist(
            key="removed", title="Removed on purpose", condition="has:removed-in", columns=("provider", "removed in")
        ),
        Worklist(key="introduced", title="Introduced by", condition="has:suspect", columns=("provider", "suspects")),
        Worklist(
            key="labels",
            title="Missing labels",
            condition="has:missing-label",
            columns=("missing labels",),
            is_finding=False,
        ),
    )
}
