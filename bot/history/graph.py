"""The shape of a history: the order of its commits, which of them count as changes, and which releases hold each.

A change is a pull request, or a commit that no pull request brought. So a pull request's merge stands for its commits,
while a release's merge, and one without a pull request, is opened up.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_

from msgspec import Struct

from bot.history.commits import Commit

CHANGE, OPENED, INSIDE, PICK = range(4)  # INSIDE a merge that stands for it; a cherry-PICK of a change
DEFAULT_LINE = 0
HEAD_BIT = 1

_PICKED = re.compile(r"cherry picked from commit ([0-9a-f]{40,64})")
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_RELEASE_BRANCH = re.compile(r" from [^/ ]+/(?:(?:\S*[/_-])?releases?(?:[/_-]|$)|(?:next|dev|develop|staging)$)", re.I)
_RELEASE_TITLE = re.compile(r"(?:\w+(?:\(.*\))?: *)?(?:prepare )?(?:release\W{1,3}(?:version )?)v?\d+\.\d+", re.I)


class Graph(Struct):
    """Its lists go by position. A merge comes right after the commits that it brought in."""

    kinds: list[int]
    merges: list[int]  # the position of the merge that brought the commit in, or -1
    prs: list[int | None]
    lines: list[int]  # which first-parent line it is on or was merged into
    holders: list[int]  # an index into `holder_sets`
    holder_sets: list[str]  # in hexadecimal, a bit for the head and one for each release
    releasing: set[int]  # the releases' merges and squashed commits
    default_line: list[int]  # the default branch's first-parent commits
    landed: list[int]  # for each of those, the time by which it was there
    branch_points: dict[str, int]  # by a release's commit, the last of those that it has, or -1
    release_lines: dict[str, int]  # by a release's commit, the line that its history goes on in


def bits_of(release_commits: Iterable[str]) -> dict[str, int]:
    return {commit: 2 << index for index, commit in enumerate(dict.fromkeys(release_commits))}


class GraphBuilder:
    """First `order` and `visible` are known. `build` needs the diffs of the visible commits."""

    def __init__(
        self, parents: Mapping[str, list[str]], commits: Mapping[str, Commit], head: str, bits: Mapping[str, int]
    ) -> None:
        self._parents, self._commits, self._head, self._bits = parents, commits, head, bits
        self._holders = dict.fromkeys(parents, 0) | dict(bits)
        self._holders[head] |= HEAD_BIT
        for commit, its_parents in parents.items():
            for parent in its_parents:
                self._holders[parent] |= self._holders[commit]
        self._merge_of: dict[str, str | None] = {}
        self._inside: dict[str, list[str]] = defaultdict(list)
        self._line_of: dict[str, int] = {}
        self._root_lines: list[int] = []
        self.order = self._ordered()
        self._kinds: dict[str, int] = {}
        self._prs: dict[str, int | None] = {}
        self._releasing: set[str] = set()
        for commit in reversed(self.order):
            self._classify(commit)
        self.visible = [commit for commit in self.order if self._kinds[commit] != INSIDE]

    def build(self, edits_go: Callable[[str], bool], same_edits: Callable[[str], Iterable[str]]) -> Graph:
        for commit in self.visible:
            if self._commits[commit].pr_is_retyped and not edits_go(commit):
                self._prs[commit] = self._inherited_pr(commit)
        position = {commit: index for index, commit in enumerate(self.order)}
        default_line = [each for each in self.order if self._line_of[each] == DEFAULT_LINE and not self._merge_of[each]]
        last_with = {self._holders[commit]: position[commit] for commit in default_line}
        branch_points = {
            commit: max((last for holders, last in last_with.items() if holders & bit), default=-1)
            for commit, bit in self._bits.items()
        }
        self._join_picks(same_edits)
        sets: dict[int, int] = {}
        return Graph(
            kinds=[self._kinds[commit] for commit in self.order],
            merges=[position[merge] if (merge := self._merge_of[commit]) else -1 for commit in self.order],
            prs=[self._prs[commit] for commit in self.order],
            lines=[self._line_of[commit] for commit in self.order],
            holders=[sets.setdefault(self._holders[commit], len(sets)) for commit in self.order],
            holder_sets=[f"{holders:x}" for holders in sets],
            releasing={position[commit] for commit in self._releasing},
            default_line=[position[commit] for commit in default_line],
            landed=list(accumulate((self._commits[commit].committed for commit in default_line), max)),
            branch_points=branch_points,
            release_lines={commit: self._root_lines[self._line_of[commit]] for commit in self._bits},
        )

    def _ordered(self) -> list[str]:
        """Lines that share nothing with the default branch come first, and a patch branch follows its branch point."""
        rank: dict[str, tuple[int, int]] = {}
        for tip in (self._head, *reversed(list(self._bits))):
            if not (first_parents := self._unseen(tip, None)):
                continue
            line = len(self._root_lines)
            base = self._parents[first_parents[-1]][:1]
            self._root_lines.append(self._root_lines[self._line_of[base[0]]] if base else line)
            for step, top in enumerate(reversed(first_parents)):
                brought = list(self._with_merged(top))
                if line != DEFAULT_LINE:
                    ancestors = (rank[each] for commit in brought for each in self._parents[commit] if each in rank)
                    step = max(ancestors, default=(-1, 0))[0]
                for commit in brought:
                    self._line_of[commit], rank[commit] = line, (step, len(rank))
        return sorted(rank, key=rank.__getitem__)

    def _unseen(self, tip: str, merge: str | None) -> list[str]:
        """The first parents from a tip down to what is already placed, newest first."""
        found, pending = [], [tip]
        while pending and (commit := pending[0]) not in self._merge_of:
            self._merge_of[commit] = merge
            found.append(commit)
            pending = self._parents[commit]
        return found

    def _with_merged(self, top: str) -> Iterator[str]:
        pending = [(top, False)]  # not recursive, since years of `git pull` nest merges very deep
        while pending:
            commit, is_expanded = pending.pop()
            if is_expanded or len(self._parents[commit]) < 2:
                yield commit
                continue
            self._inside[commit] = [each for tip in self._parents[commit][1:] for each in self._unseen(tip, commit)]
            pending += [(commit, True), *((each, False) for each in self._inside[commit])]

    def _classify(self, commit: str) -> None:
        merge, own = self._merge_of[commit], self._commits[commit]
        if merge and self._kinds[merge] != OPENED:
            self._kinds[commit], self._prs[commit] = INSIDE, self._prs[merge]
            return
        self._kinds[commit], self._prs[commit] = CHANGE, own.pr or self._inherited_pr(commit)
        if commit not in self._inside:
            if _RELEASE_TITLE.match(own.subject):
                self._releasing.add(commit)
            return
        inside = [self._commits[each] for each in self._inside[commit]]
        has_pulls = any(each.pr not in (None, own.pr) and not each.pr_is_retyped for each in inside)
        is_tagged = any(each in self._bits for each in (commit, *self._inside[commit][:1]))
        has_title = _RELEASE_TITLE.match(own.subject) or _RELEASE_TITLE.match(own.body)
        if has_title or (_RELEASE_BRANCH.search(own.subject) and (has_pulls or is_tagged)):
            self._releasing.add(commit)
        if commit in self._releasing or has_pulls or not own.pr or not inside:
            self._kinds[commit] = OPENED

    def _inherited_pr(self, commit: str) -> int | None:
        merge = self._merge_of[commit]
        return self._prs[merge] if merge and merge not in self._releasing else None

    def _join_picks(self, same_edits: Callable[[str], Iterable[str]]) -> None:
        """A release that has a cherry-pick holds the change that was picked."""
        holders, kinds = self._holders, self._kinds
        on_patch_branch = [
            commit
            for commit in self.order
            if self._line_of[commit] != DEFAULT_LINE and self._root_lines[self._line_of[commit]] == DEFAULT_LINE
        ]
        for commit in on_patch_branch:
            for reverted in _REVERTED.findall(self._commits[commit].body):
                if reverted in holders and self._line_of[reverted] != DEFAULT_LINE:
                    holders[reverted] &= ~holders[commit]
        originals: dict[Hashable, str] = {}
        for commit in reversed(self.order if on_patch_branch else ()):
            if self._line_of[commit] == DEFAULT_LINE:
                originals |= dict.fromkeys(_identities(self._commits[commit]), commit)
        for commit in on_patch_branch:
            own = self._commits[commit]
            sources = {originals[each] for each in (*_PICKED.findall(own.body), *_identities(own)) if each in originals}
            if not sources and kinds[commit] == CHANGE:
                sources = {
                    each for each in same_edits(commit) if each in originals and not holders[each] & holders[commit]
                }
            for source in sources:
                for each in (source, *self._inside.get(source, ())):
                    holders[each] |= holders[commit]
            if sources and kinds[commit] == CHANGE:
                kinds[commit] = PICK
        for commit in self.order:  # a release that has all the commits of a pull request has the pull request
            if kinds[commit] == CHANGE and (inside := self._plain(self._inside.get(commit, ()))):
                holders[commit] |= reduce(and_, (holders[each] for each in inside))

    def _plain(self, commits: Sequence[str]) -> list[str]:
        return [commit for commit in commits if commit not in self._inside]


def _identities(commit: Commit) -> tuple[Hashable, ...]:
    """What a cherry-pick can have in common with its source. It keeps the author's date."""
    return commit.id, (commit.authored, commit.subject), commit.pr or commit.id
