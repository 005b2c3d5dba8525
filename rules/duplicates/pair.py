"""What two reports have in common, and where they part."""

from collections.abc import Set

from rules.duplicates.known import KnownIssue
from rules.language.symptoms import DRIFT, REPLACEMENT
from rules.language.words import EVERYDAY, says, words
from rules.releases import version_key

FEW_RELEASES = 3
FAR = 100  # releases apart, across a major version or when nothing tells

# Judgements.
MIN_SHARED_WORDS = 2
MIN_SHARED_WORDING = 0.2  # of the shorter report's words
MIN_SHARED_CAUSE = 0.75  # of the shorter error's words: one cause is often wrapped or cut short in two ways


class Pair:
    def __init__(self, new: KnownIssue, old: KnownIssue, common_words: Set[str]) -> None:
        self.new, self.old = new, old
        self._common_words = common_words
        self.subjects = [subject for subject in new.subjects if subject in old.subjects]
        self.causes = [cause for cause in new.causes if cause in old.causes]
        self.attributes = [*_attributes_in(new, old), *_attributes_in(old, new)]
        self.apart = _releases_apart(new, old)

    def are_comparable(self) -> bool:
        """A request is no bug, and a crash is no other bug, however alike their words."""
        return self.new.crashed == self.old.crashed and (self.new.kind or "bug") == (self.old.kind or "bug")

    def on_one_resource(self) -> bool:
        new, old = self.new, self.old
        return bool(self.subjects) and (new.subjects[0] in old.subjects or old.subjects[0] in new.subjects)

    def have_one_fix(self) -> bool:
        ours, theirs = self.new.likely_fix, self.old.likely_fix
        return bool(ours and theirs and ours.commit == theirs.commit)

    def may_be_one_bug(self) -> bool:
        """Both are plain bug reports, their errors do not disagree, and neither has the other's fix already."""
        new, old = self.new, self.old
        return (
            {new.kind, old.kind} <= {"bug", None}
            and not (new.crashed or old.crashed or new.asks or old.asks)
            and not _causes_differ(new.causes, old.causes)
            and not (_has_fix_of(new, old) or _has_fix_of(old, new))
        )

    def complaints_differ(self) -> bool:
        """They speak of different attributes, or of different things going wrong."""
        new, old = self.new, self.old
        return (
            bool(new.attributes and old.attributes and not self.attributes)
            or _disjoint(new.headline_attributes, old.headline_attributes)
            or _disjoint(new.symptoms, old.symptoms)
            or (new.fails and _only_plans_wrongly(old))
            or (old.fails and _only_plans_wrongly(new))
        )

    def titled_alike(self) -> bool:
        """Beyond the attributes that they share."""
        ours, theirs = self._own_words(self.new.title_words), self._own_words(self.old.title_words)
        return bool((ours & theirs) - self._common_words - set(words(" ".join(self.attributes))))

    def worded_alike(self) -> bool:
        ours, theirs = self._own_words(self.new.text_words), self._own_words(self.old.text_words)
        shared = len((ours & theirs) - self._common_words)
        return shared >= max(MIN_SHARED_WORDS, MIN_SHARED_WORDING * min(len(ours), len(theirs)))

    def _own_words(self, text: str) -> set[str]:
        """Beyond the resource's name and the words that any report has."""
        return {word for word in text.split() if "_" not in word} - EVERYDAY - set(words(" ".join(self.subjects)))


def _releases_apart(one: KnownIssue, other: KnownIssue) -> int:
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


def _has_fix_of(one: KnownIssue, other: KnownIssue) -> bool:
    version, release = one.provider_version, other.likely_fix and other.likely_fix.release
    return bool(version and release and version_key(release) <= version_key(version))


def _only_plans_wrongly(known: KnownIssue) -> bool:
    return not known.fails and (DRIFT in known.symptoms or REPLACEMENT in known.symptoms)


def _causes_differ(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    pairs = [(set(one.split()), set(other.split())) for one in ours for other in theirs]
    return bool(pairs) and all(len(one & other) < MIN_SHARED_CAUSE * min(len(one), len(other)) for one, other in pairs)


def _disjoint(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    return bool(ours and theirs) and set(ours).isdisjoint(theirs)
