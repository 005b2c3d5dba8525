"""What two reports have in common, and where they part."""

from collections.abc import Set

from rules.duplicates.known import KnownIssue
from rules.duplicates.words import says, words
from rules.releases import version_key

FEW_RELEASES = 3
FAR = 100  # releases apart, across a major version or when nothing tells

# Judgements.
MIN_SHARED_WORDS = 2
MIN_SHARED_WORDING = 0.2  # of the shorter report's words
MIN_SHARED_CAUSE = 0.75  # of the shorter error's words: one cause is often wrapped or cut short in two ways

# A small tracker cannot show that these are common.
_EVERYDAY = frozenset(
    words(
        """add always change config configuration create creation existing make name new out plan result run see set
        show state update value version want way"""
    )
)


class Pair:
    def __init__(self, new: KnownIssue, old: KnownIssue, common_words: Set[str]) -> None:
        self.new, self.old = new, old
        self._common_words = common_words
        self.subjects = [subject for subject in new.subjects if subject in old.subjects]
        self.causes = [cause for cause in new.causes if cause in old.causes]
        self.attributes = [*_attributes_in(new, old), *_attributes_in(old, new)]
        self.apart = releases_apart(new, old)

    def may_be_one_bug(self) -> bool:
        """Both are plain bug reports about one resource, and their errors do not disagree."""
        new, old = self.new, self.old
        return (
            bool(self.subjects)
            and (new.subjects[0] in old.subjects or old.subjects[0] in new.subjects)
            and not (new.crashed or old.crashed or new.asks or old.asks)
            and {new.kind, old.kind} <= {"bug", None}
            and not _causes_differ(new.causes, old.causes)
        )

    def complaints_differ(self) -> bool:
        """They speak of different attributes, or of different things going wrong."""
        new, old = self.new, self.old
        return (
            bool(new.attributes and old.attributes and not self.attributes)
            or _disjoint(new.headline_attributes, old.headline_attributes)
            or _disjoint(new.symptoms, old.symptoms)
        )

    def worded_alike(self) -> bool:
        """Beyond the resource's name and the words that many reports have."""
        names = _EVERYDAY.union(words(" ".join(self.subjects)))
        ours, theirs = (
            {word for word in each.text_words.split() if "_" not in word} - names for each in (self.new, self.old)
        )
        shared = len((ours & theirs) - self._common_words)
        return shared >= max(MIN_SHARED_WORDS, MIN_SHARED_WORDING * min(len(ours), len(theirs)))


def releases_apart(one: KnownIssue, other: KnownIssue) -> int:
    """In minor versions. Without versions a week stands for a release, which is azurerm's pace."""
    days = abs(one.created_at - other.created_at).days if one.created_at and other.created_at else None
    if not (one.provider_version and other.provider_version):
        return FAR if days is None else min(days // 7, FAR)
    first, second = version_key(one.provider_version), version_key(other.provider_version)
    minors = abs(first[1] - second[1]) if first[0] == second[0] else FAR
    return min(max(minors, (days or 0) // 60), FAR)  # some providers stay on one minor version for years


def _attributes_in(one: KnownIssue, other: KnownIssue) -> list[str]:
    """Those of one that the other names too, or that are in its title and in plain words in the other's."""
    return [
        name
        for name in one.attributes
        if name in other.attributes or (name in one.headline_attributes and says(other.title_words, name))
    ]


def _causes_differ(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    pairs = [(set(one.split()), set(other.split())) for one in ours for other in theirs]
    return bool(pairs) and all(len(one & other) < MIN_SHARED_CAUSE * min(len(one), len(other)) for one, other in pairs)


def _disjoint(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    return bool(ours and theirs) and set(ours).isdisjoint(theirs)
