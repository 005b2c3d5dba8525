"""How alike two reports are, and whether that is enough to say so.

Text alone is wrong about duplicates more often than right at any threshold, so it ranks and hints but never states.
"""

from collections.abc import Set
from enum import IntEnum
from functools import cached_property

from msgspec import Struct

from rules.duplicates.known import KnownIssue
from rules.duplicates.tracker import Tracker
from rules.duplicates.words import compounds, says, words
from rules.releases import version_key

FAR = 100  # in releases: across a major version, or unknown

# A clue is coincidence the more often the tracker has it and the further apart two reports are, so each may be stated
# up to a product of the two: (issues that have it) x (releases apart + 1). These are judgements.
CAUSE_BUDGET = 120
ATTRIBUTE_BUDGET = 24
HEADLINE_BUDGET = 64
RESOURCE_BUDGET = 16
FEW_RELEASES = 3
MAX_RESOURCES_PER_CAUSE = 2  # an error that more resources give is about the service or the reporter
MIN_SHARED_WORDS = 2
MIN_SHARED_WORDING = 0.2  # of the shorter report's telling words
HINT_TEXT = 0.3  # on the same resource; text is 1 when every word of the new report is matched
HINT_TEXT_ALONE = 0.7


class Strength(IntEnum):
    SILENT = 0
    HINTED = 1
    STATED = 2


class Likeness(Struct, frozen=True):
    strength: Strength
    score: float  # orders candidates of one strength
    why: str = ""


class Comparison:
    """Compares one report with others of its tracker."""

    def __init__(self, tracker: Tracker, known: KnownIssue, common_words: Set[str]) -> None:
        self._tracker = tracker
        self._known = known
        self._common_words = common_words

    def with_issue(self, other: KnownIssue, text: float) -> Likeness:
        known = self._known
        subjects = [subject for subject in known.subjects if subject in other.subjects]
        attributes = [name for name in known.attributes if name in other.attributes] + self._put_in_words(other)
        causes = [cause for cause in known.causes if cause in other.causes]
        apart = releases_apart(known, other)
        # The weights are judgements, in units of a full match of the text.
        score = text + 0.3 * bool(subjects) + 0.2 * bool(attributes) + 0.3 * bool(causes)
        score += (0.4 if subjects else 0.1) / (1 + apart / FEW_RELEASES)

        if known.crashed or other.crashed or other.other_crash_places:
            if crash := self._crashes(other, score):
                return crash
            if known.crash_place and other.crash_place:
                return Likeness(Strength.SILENT, score)  # two traces, and they differ
        if ask := next((ask for ask in known.asks if ask in other.asks), None):
            return Likeness(Strength.STATED, score + 1, _ASKS[min(ask.count(" "), 2)])
        if (
            subjects
            and self._may_be_one_bug(other)
            and (why := self._specific(other, subjects, attributes, causes, apart))
        ):
            return Likeness(Strength.STATED, score, why)
        if known.asks and other.asks:
            return Likeness(Strength.SILENT, score)
        if subjects and causes:
            return Likeness(Strength.HINTED, score, "the same error on the same resource")
        if subjects and text >= HINT_TEXT and attributes:
            return Likeness(Strength.HINTED, score, "the same resource and attribute")
        if text >= (HINT_TEXT if subjects else HINT_TEXT_ALONE) and self._worded_alike(other):
            return Likeness(Strength.HINTED, score, "a similar description")
        return Likeness(Strength.SILENT, score)

    def _crashes(self, other: KnownIssue, score: float) -> Likeness | None:
        known = self._known
        if same_crash(known, other):
            return Likeness(Strength.STATED, score + 10, "the same crash")
        if not set(known.crash_keys).isdisjoint(other.other_crash_keys):
            strength = Strength.HINTED if other.crash_keys else Strength.STATED
            return Likeness(strength, score + 5, "the same crash, in a comment there")
        if known.crash_place == other.crash_place is not None:
            if known.crash_keys and other.crash_keys:
                return Likeness(Strength.SILENT, score + 1)  # another statement of the function is another bug
            return Likeness(Strength.HINTED, score + 2, "the same kind of panic in the same function")
        if known.crash_place in other.other_crash_places and not (known.crash_keys and other.other_crash_keys):
            return Likeness(
                Strength.HINTED, score + 1, "the same kind of panic in the same function, in a comment there"
            )
        return None

    def _may_be_one_bug(self, other: KnownIssue) -> bool:
        """Whatever they share, nothing that either is specific about may differ."""
        known = self._known
        return (
            not (known.crashed or other.crashed or known.asks or other.asks)
            and {known.kind, other.kind} <= {"bug", None}
            and (known.subjects[0] in other.subjects or other.subjects[0] in known.subjects)
            and not _causes_differ(known.causes, other.causes)
        )

    def _specific(
        self, other: KnownIssue, subjects: list[str], attributes: list[str], causes: list[str], apart: int
    ) -> str | None:
        known, subject = self._known, subjects[0]
        on_resource = self._tracker.sharing("subject", subject)
        for cause in causes:
            sharing = self._tracker.sharing("cause", cause)
            if self._within(CAUSE_BUDGET, sharing, apart) and self._resource_count(sharing) <= MAX_RESOURCES_PER_CAUSE:
                return "the same error on the same resource"
        if not attributes and known.attributes and other.attributes:
            return None
        if _differ(known.headline_attributes, other.headline_attributes):
            return None
        for name in attributes:
            sharing = self._tracker.sharing("attribute", subject, name)
            if apart <= FEW_RELEASES and self._within(ATTRIBUTE_BUDGET, sharing, apart):
                return "the same resource and attribute, at about the same release"
            in_both_titles = name in known.headline_attributes and name in other.headline_attributes
            if in_both_titles and self._within(HEADLINE_BUDGET, sharing, apart):
                return "the same resource and attribute"
        if known.quotes_error and other.quotes_error:
            return None  # their wording is alike wherever their errors are, and those were not specific
        if apart <= FEW_RELEASES and self._within(RESOURCE_BUDGET, on_resource, apart) and self._worded_alike(other):
            return "the same resource and symptoms, at about the same release"
        return None

    def _within(self, budget: int, sharing: Set[int], apart: int) -> bool:
        """The report itself counts once, whether or not it has been added yet."""
        return (len(sharing) + (self._known.number not in sharing)) * (apart + 1) <= budget

    def _resource_count(self, numbers: Set[int]) -> int:
        return len({self._tracker.issues[number].subjects[:1] for number in numbers} | {self._known.subjects[:1]})

    def _put_in_words(self, other: KnownIssue) -> list[str]:
        """Attributes that one title spells out and the other says in plain words."""
        return [
            name
            for one, another in ((self._known, other), (other, self._known))
            for name in one.headline_attributes
            if says(another.title_words, name)
        ]

    def _worded_alike(self, other: KnownIssue) -> bool:
        theirs = _telling_words(other)
        shared = len((self._words & theirs) - self._common_words)
        return shared >= max(MIN_SHARED_WORDS, MIN_SHARED_WORDING * min(len(self._words), len(theirs)))

    @cached_property
    def _words(self) -> set[str]:
        return _telling_words(self._known)


_ASKS = ("the same missing resource", "the same missing argument", "the same value for the same argument")


def same_crash(one: KnownIssue, other: KnownIssue) -> bool:
    return not set(one.crash_keys).isdisjoint(other.crash_keys)


def releases_apart(one: KnownIssue, other: KnownIssue) -> int:
    """In minor versions. Without versions a week stands for a release, which is azurerm's pace."""
    days = abs(one.created_at - other.created_at).days if one.created_at and other.created_at else None
    if not (one.provider_version and other.provider_version):
        return FAR if days is None else min(days // 7, FAR)
    first, second = version_key(one.provider_version), version_key(other.provider_version)
    minors = abs(first[1] - second[1]) if first[0] == second[0] else FAR
    return min(max(minors, (days or 0) // 60), FAR)  # some providers stay on one minor version for years


def _telling_words(known: KnownIssue) -> set[str]:
    names = " ".join(known.subjects)
    return set(known.text_words.split()).difference(words(names), compounds(names))


def _causes_differ(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    """One cause is often wrapped or cut short in two ways, so most of the shorter will do."""
    pairs = [(set(one.split()), set(other.split())) for one in ours for other in theirs]
    return bool(pairs) and all(len(one & other) < 0.75 * min(len(one), len(other)) for one, other in pairs)


def _differ(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    return bool(ours and theirs) and set(ours).isdisjoint(theirs)
