"""What pages say of a tracker as a whole, worked out once for each state of it."""

import threading
from collections import defaultdict

from cachetools import LRUCache
from msgspec import Struct

from bot.store.repositories import Repository
from bot.workspace import Workspace
from rules.queries.listing import Listing
from rules.queries.worklists import WORKLISTS


class Overview(Struct, frozen=True):
    revision: int
    issues: dict[int, Listing]  # newest first
    open: int
    worklists: dict[str, int]  # the length of each
    panics: dict[str, list[Listing]]  # by function, those with the most open reports first


class Overviews:
    """Blocking and safe to share between threads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: LRUCache[int, Overview] = LRUCache(64)
        self._lock = threading.Lock()

    def of(self, repository: Repository) -> Overview:
        with self._lock:
            known = self._known.get(repository.id)
            if not known or known.revision < repository.revision:
                known = self._known[repository.id] = self._work_out(repository)
            return known

    def _work_out(self, repository: Repository) -> Overview:
        queries = self._workspace.queries(repository)
        issues = queries.answer(repository, "").issues
        panics = defaultdict(list)
        for issue in issues:
            if issue.panic:
                panics[issue.panic].append(issue)
        ranked = sorted(panics.items(), key=lambda each: (-sum(issue.is_open for issue in each[1]), -len(each[1])))
        return Overview(
            revision=repository.revision,
            issues={issue.number: issue for issue in issues},
            open=sum(issue.is_open for issue in issues),
            worklists={key: len(queries.answer(repository, each.query).issues) for key, each in WORKLISTS.items()},
            panics=dict(ranked),
        )
