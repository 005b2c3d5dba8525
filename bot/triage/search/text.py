"""TF-IDF over issues' terms, counted among the issues below a number.

Search libraries count every document in their index, even deleted ones, so an issue's answer would change as later
issues arrive. Here each occurrence of a term is one integer: the term's hash, the issue's number, then the weight. In a
sorted array of those, a term's occurrences in earlier issues are one slice.
"""

from bisect import bisect_left, insort
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from rules.duplicates.terms import STEPS_PER_HALVING, WEIGHT_BITS, term_hash

Postings = NDArray[np.uint64]

RARITY_POWER = 1.5  # chosen with the weights of the terms
PRIOR_ISSUES = 20  # counted as if they were there, or on a new tracker every shared word would seem common
MAX_POSTINGS = 20_000  # read in one search; the commonest terms are left out beyond it, and they weigh little
COMMON_SHARE, COMMON_FLOOR = 0.05, 10  # a word is common above both this share of the issues and this many
MAX_RECENT = 50_000  # postings; inserting among so few takes microseconds, and among millions tens of milliseconds

_NUMBER_BITS = 32
_NUMBERS = 2**_NUMBER_BITS - 1  # GitHub's issue numbers are below it; a larger one in a file is not indexed
_HASH_SHIFT = _NUMBER_BITS + WEIGHT_BITS
_STEP_MASK = 2**WEIGHT_BITS - 1
_WEIGHTS = 0.5 ** (np.arange(_STEP_MASK + 1) / STEPS_PER_HALVING)
_BATCH = 1_000  # issues converted at once, which bounds the memory that loading takes


class TextIndex:
    """Changes wait until the next search, so that any number of them cost one sort."""

    def __init__(self) -> None:
        self._terms: dict[int, bytes] = {}
        self._numbers: list[int] = []
        self._added: dict[int, bytes] = {}
        self._removed: dict[int, bytes] = {}
        self._settled: Postings = np.empty(0, np.uint64)
        self._recent: Postings = np.empty(0, np.uint64)

    def add(self, number: int, terms: bytes) -> None:
        """Replaces the issue's earlier terms."""
        if number < _NUMBERS and self._terms.get(number) != terms:
            self.remove(number)
            self._terms[number] = self._added[number] = terms
            insort(self._numbers, number)

    def remove(self, number: int) -> None:
        if (terms := self._terms.pop(number, None)) is not None:
            del self._numbers[bisect_left(self._numbers, number)]
            if self._added.pop(number, None) is None:
                self._removed[number] = terms

    def similar(self, terms: bytes, below: int | None, limit: int, also: Collection[int]) -> dict[int, float]:
        """The `limit` most similar issues, and any of `also` that share a term. A copy of the text scores about 1."""
        query = np.frombuffer(terms, "<u4")
        slices, counts = self._find(query >> WEIGHT_BITS, below)
        own = _WEIGHTS[query & _STEP_MASK]
        weights = own * np.log((self._count(below) + PRIOR_ISSUES) / (counts + 0.5)) ** RARITY_POWER
        by_weight = np.argsort(-weights, kind="stable")
        chosen = by_weight[np.cumsum(counts[by_weight]) <= MAX_POSTINGS]
        found, products = [], []
        for postings, starts, ends in slices:
            lengths = (ends - starts)[chosen]
            offsets = np.repeat(starts[chosen] - np.cumsum(lengths) + lengths, lengths)
            read = postings[offsets + np.arange(len(offsets))]
            found.append(read >> WEIGHT_BITS & _NUMBERS)
            products.append(np.repeat(weights[chosen], lengths) * _WEIGHTS[read & _STEP_MASK])
        numbers, sums = _summed(np.concatenate(found), np.concatenate(products))
        if not len(numbers):
            return {}
        scores = sums / (own * weights).sum()
        contenders = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit] if len(scores) > limit else scores)
        best = contenders[np.argsort(-scores[contenders], kind="stable")[:limit]]  # of equals, the oldest
        wanted = np.array([number for number in also if number < _NUMBERS], np.uint64)
        places = np.searchsorted(numbers, wanted).clip(max=len(numbers) - 1)
        kept = np.concatenate((best, places[numbers[places] == wanted]))
        return dict(zip(numbers[kept].tolist(), scores[kept].tolist(), strict=True))

    def common(self, words: list[str], below: int | None) -> set[str]:
        """Those of the words that much of the tracker has."""
        _, counts = self._find(np.array([term_hash(word) for word in words], np.uint32), below)
        most = max(COMMON_SHARE * self._count(below), COMMON_FLOOR)
        return {word for word, count in zip(words, counts.tolist(), strict=True) if count > most}

    def _count(self, below: int | None) -> int:
        return len(self._numbers) if below is None else bisect_left(self._numbers, below)

    def _find(
        self, hashes: NDArray[np.uint32], below: int | None
    ) -> tuple[list[tuple[Postings, NDArray[np.intp], NDArray[np.intp]]], NDArray[np.intp]]:
        """Where each term's postings start and end in either array, and how many issues have the term."""
        self._apply_changes()
        first = hashes.astype(np.uint64) << _HASH_SHIFT
        last = first | (_NUMBERS if below is None else min(below, _NUMBERS)) << WEIGHT_BITS
        slices = [(each, each.searchsorted(first), each.searchsorted(last)) for each in (self._settled, self._recent)]
        return slices, np.add(*(ends - starts for _, starts, ends in slices))

    def _apply_changes(self) -> None:
        if self._removed:
            gone, self._removed = _postings(self._removed), {}
            self._settled, self._recent = _without(self._settled, gone), _without(self._recent, gone)
        if self._added:
            self._recent, self._added = _merged(self._recent, _postings(self._added)), {}
        if len(self._recent) > MAX_RECENT:
            self._settled, self._recent = _merged(self._settled, self._recent), np.empty(0, np.uint64)


def _summed(numbers: Postings, values: NDArray[np.float64]) -> tuple[Postings, NDArray[np.float64]]:
    """Each distinct number, in order, with the sum of its values. `np.unique` would take three times as long."""
    keys: Postings = numbers << np.uint64(_NUMBER_BITS) | np.arange(len(numbers), dtype=np.uint64)
    keys.sort()
    numbers = keys >> np.uint64(_NUMBER_BITS)
    starts = np.flatnonzero(np.concatenate((numbers[:1] >= 0, numbers[1:] != numbers[:-1])))
    return numbers[starts], np.add.reduceat(values[(keys & _NUMBERS).view(np.int64)], starts)


def _postings(issues: dict[int, bytes]) -> Postings:
    """Sorted."""
    postings = np.empty(sum(map(len, issues.values())) // 4, np.uint64)
    numbers, filled = list(issues), 0
    for start in range(0, len(numbers), _BATCH):
        batch = numbers[start : start + _BATCH]
        terms = np.frombuffer(b"".join(issues[number] for number in batch), "<u4").astype(np.uint64)
        owners = np.repeat(np.array(batch, np.uint64), [len(issues[number]) // 4 for number in batch])
        packed = terms >> WEIGHT_BITS << _HASH_SHIFT | owners << WEIGHT_BITS | terms & _STEP_MASK
        postings[filled : filled + len(terms)] = packed
        filled += len(terms)
    postings.sort()
    return postings


def _merged(postings: Postings, more: Postings) -> Postings:
    return np.insert(postings, postings.searchsorted(more), more) if len(postings) else more


def _without(postings: Postings, gone: Postings) -> Postings:
    starts = postings.searchsorted(gone)
    present = starts[postings.searchsorted(gone, "right") > starts]
    return np.delete(postings, present) if len(present) else postings
