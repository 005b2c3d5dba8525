"""How alike two reports are, and whether that is enough to say so.

Similar text is wrong about duplicates more often than right at any threshold. So it orders the candidates, and a
statement always needs something specific that both reports name.
"""

from collections.abc import Set
from enum import IntEnum

from msgspec import Struct

from rules.duplicates.clues import Clue, ClueIndex
from rules.duplicates.known import KnownIssue
from rules.duplicates.terms import hashed
from rules.language.symptoms import DRIFT, REPLACEMENT
from rules.language.words import EVERYDAY, says, words

# Distances between two reports, in weeks. All are judgements.
SAME_TIME = 3
NEAR = 8  # further apart, real reports on one attribute were mostly of different bugs
RECENT = 26
FAR = 100  # when nothing tells

# A shared clue is the likelier a coincidence the more issues have it and the further apart the two reports are. So each
# sort is stated up to a product: (issues that have it so far) x (weeks apart + 1). All are judgements.
SPECIFIC_BUDGET = 64  # an error, or an attribute in both titles
ATTRIBUTE_BUDGET = 24
RESOURCE_BUDGET = 16  # which only reports at most a week apart get, and worded alike
MAX_RESOURCES_PER_CAUSE = 2  # an error that more resources give is about the service or the reporter

MIN_SHARED_CAUSE = 0.75  # of the shorter error's words: one cause is often wrapped or cut short in two ways
MIN_SIMILARITY = 0.3  # of the texts, before a shared resource or attribute is worth a word

NEARNESS_BOOST = 0.6  # for reports of one day; half of it at NEAR. Chosen with the weights of the terms
CLUE_SCORE = 0.04  # a judgement: a shared resource, attribute or error is worth a few rare words

_SAME_ASK = ("the same missing resource", "the same missing argument", "the same value for the same argument")
_SAME_PLACE = "the same kind of panic in the same function"
_SAME_FINGERPRINT = "the same error on the same attribute"
_SAME_ERROR = "the same error on the same resource"
_SAME_ATTRIBUTE = "the same resource and attribute"
_SAME_ON_SIBLING = "the same attribute of a sibling resource, at about the same release"


class Strength(IntEnum):
    SILENT = 0
    HINTED = 1
    STATED = 2


class ReportLikeness(Struct, frozen=True):
    strength: Strength
    score: float
    why: str = ""


class _Pair:
    """What two reports have in common, and where they part."""

    def __init__(self, new: KnownIssue, old: KnownIssue, similarity: float) -> None:
        self.new, self.old, self.similarity = new, old, similarity
        self.subjects = [subject for subject in new.subjects if subject in old.subjects]
        self.causes = [cause for cause in new.causes if cause in old.causes]
        self.attributes = [name for name in new.attributes if name in old.attributes]
        if self.subjects:
            self.attributes += hashed((*_in_both_titles(new, old), *_in_both_titles(old, new)))
        self.weeks = _weeks_apart(new, old)

    def score(self) -> float:
        clues = bool(self.subjects) + bool(self.attributes) + bool(self.causes)
        # A resource's bugs come and go with releases, so time says twice as much between reports on resources.
        boost = NEARNESS_BOOST * (2 if self.new.subjects and self.old.subjects else 1)
        return (self.similarity + CLUE_SCORE * clues) * (1 + boost / (1 + self.weeks / NEAR))

    def are_comparable(self) -> bool:
        """A request is no bug, and a crash is no other bug, however alike their words."""
        return self.new.crashed == self.old.crashed and (self.new.kind or "bug") == (self.old.kind or "bug")

    def on_one_resource(self) -> bool:
        new, old = self.new, self.old
        return bool(self.subjects) and (new.subjects[0] in old.subjects or old.subjects[0] in new.subjects)

    def are_on_siblings(self) -> bool:
        """One word tells their resources apart, as in `linux_web_app` and `windows_web_app`."""
        if not (self.new.subjects and self.old.subjects):
            return False
        ours, theirs = (set(each.subjects[0].split("_")) for each in (self.new, self.old))
        return len(ours - theirs) <= 1 and len(theirs - ours) <= 1 and len(ours & theirs) > 2

    def have_one_title(self) -> bool:
        return self.new.gist is not None and self.new.gist == self.old.gist

    def titles(self, attribute: str) -> int:
        """How many of the two titles spell it out."""
        return sum(attribute in hashed(each.headline_attributes) for each in (self.new, self.old))

    def may_be_one_bug(self) -> bool:
        """Both are plain bug reports, and their errors do not disagree."""
        new, old = self.new, self.old
        return (
            {new.kind, old.kind} <= {"bug", None}
            and not (new.crashed or old.crashed or new.asks or old.asks)
            and not _disjoint(new.fingerprints, old.fingerprints)
            and not _causes_differ(new.causes, old.causes)
            and not self.old_was_fixed_before()
        )

    def old_was_fixed_before(self) -> bool:
        """The new report's release came out after the old one's fix, so it tells of a regression or another bug."""
        closed, released = self.old.closed_at, self.new.released_at
        return self.old.status == "fixed" and closed is not None and released is not None and closed < released

    def ran_different_majors(self) -> bool:
        """A major release rewrites resources, so only an error can show that a bug has outlived it."""
        versions = (self.new.provider_version, self.old.provider_version)
        return len({version.partition(".")[0] for version in versions if version}) > 1

    def complaints_differ(self) -> bool:
        """They speak of different attributes, or of different things going wrong."""
        new, old = self.new, self.old
        return (
            bool(new.attributes and old.attributes and not self.attributes)
            or (
                bool(new.headline_attributes and old.headline_attributes) and not any(map(self.titles, self.attributes))
            )
            or _disjoint(new.symptoms, old.symptoms)
            or (new.fails and _only_plans_wrongly(old))
            or (old.fails and _only_plans_wrongly(new))
        )


class ReportComparer:
    """Compares one report with earlier ones. Only the issues below `below` count towards how rare a clue is."""

    def __init__(self, new: KnownIssue, index: ClueIndex, below: int | None, common_words: Set[str]) -> None:
        self._new, self._index, self._below = new, index, below
        self._title_words = {word for word in new.title_words.split() if "_" not in word} - EVERYDAY - common_words

    def likeness(self, old: KnownIssue, similarity: float) -> ReportLikeness:
        """Exact evidence adds a whole number to the score, which puts it ahead of any text."""
        new = self._new
        pair = _Pair(new, old, similarity)
        score = pair.score()
        if new.crashed and (of_crashes := _of_crashes(new, old, score)):
            return of_crashes
        if any(each in old.fingerprints for each in new.fingerprints):
            # Long after the first was closed, the same error is more likely a new fault in the same attribute.
            is_current = old.status == "open" or (pair.weeks <= RECENT and not pair.old_was_fixed_before())
            return ReportLikeness(Strength.STATED if is_current else Strength.HINTED, score + 2, _SAME_FINGERPRINT)
        if ask := next((ask for ask in new.asks if ask in old.asks), None):
            strength = Strength.HINTED if pair.old_was_fixed_before() else Strength.STATED
            return ReportLikeness(strength, score + 1, _SAME_ASK[min(ask.count(" "), 2)])
        if (new.asks and old.asks) or not pair.are_comparable():
            return ReportLikeness(Strength.SILENT, score)
        if why := self._statement(pair):
            return ReportLikeness(Strength.STATED, score, why)
        why = self._hint(pair)
        return ReportLikeness(Strength.HINTED, score, why) if why else ReportLikeness(Strength.SILENT, score)

    def _statement(self, pair: _Pair) -> str | None:
        new, old = pair.new, pair.old
        if not pair.on_one_resource():
            return _SAME_ON_SIBLING if self._is_one_bug_of_siblings(pair) else None
        if new.kind == "feature":
            return "the same request" if pair.have_one_title() else None
        if not pair.may_be_one_bug():
            return None
        if pair.have_one_title() and pair.weeks <= RECENT:
            return "the same title on the same resource"
        if any(self._is_rare(pair, SPECIFIC_BUDGET, "cause", each) and self._is_local(each) for each in pair.causes):
            return _SAME_ERROR
        if pair.complaints_differ() or pair.ran_different_majors():
            return None
        if any(self._attribute_tells(pair, name) for name in pair.attributes):
            return _SAME_ATTRIBUTE
        # A week's grace is for reports with nothing else to go by. An attribute that only one names may be another bug.
        grace = 0 if new.headline_attributes or old.headline_attributes else 1
        is_quiet = round(pair.weeks) <= grace and self._is_rare(pair, RESOURCE_BUDGET, "subject", pair.subjects[0])
        # Two errors are worded alike however generic they are, and these were not specific.
        if is_quiet and not (new.quotes_error and old.quotes_error) and self._are_worded_alike(pair):
            return "a similar report on the same resource and release"
        return None

    def _is_one_bug_of_siblings(self, pair: _Pair) -> bool:
        """Siblings share code and so bugs, but they are also the usual false match. So every sign must agree."""
        return (
            pair.weeks <= SAME_TIME
            and pair.similarity >= MIN_SIMILARITY
            and pair.are_on_siblings()
            and pair.may_be_one_bug()
            and not (pair.complaints_differ() or pair.ran_different_majors())
            and any(self._attribute_tells(pair, name) for name in pair.attributes)
        )

    def _attribute_tells(self, pair: _Pair, name: str) -> bool:
        new, old = pair.new, pair.old
        clue, titles = f"{(pair.subjects or old.subjects)[0]} {name}", pair.titles(name)
        if name in new.blocks or name in old.blocks:  # a block holds many attributes, and so many bugs
            return False
        if titles == 2:
            return self._is_rare(pair, SPECIFIC_BUDGET, "attribute", clue)
        is_central = titles == 1 or set(new.attributes) == set(old.attributes)
        go_wrong_alike = new.fails == old.fails or not set(new.symptoms).isdisjoint(old.symptoms)
        is_near = pair.weeks <= NEAR and self._is_rare(pair, ATTRIBUTE_BUDGET, "attribute", clue)
        return is_central and go_wrong_alike and is_near

    def _hint(self, pair: _Pair) -> str | None:
        """A hint alone makes a comment, so it takes more than wording, and an old issue must still be open."""
        new, old = pair.new, pair.old
        if pair.subjects and pair.causes:
            return _SAME_ERROR
        is_recent = pair.weeks <= RECENT
        if pair.similarity < MIN_SIMILARITY or not (is_recent or old.status == "open") or pair.complaints_differ():
            return None
        if pair.subjects:
            if pair.attributes and (pair.weeks <= NEAR or self._are_worded_alike(pair)):
                return _SAME_ATTRIBUTE
            return "a similar description" if is_recent and self._are_worded_alike(pair) else None
        if new.subjects and old.subjects:
            if pair.weeks <= SAME_TIME and (pair.causes or pair.attributes):
                shared = "error" if pair.causes else "attribute"
                return f"the same {shared} on another resource, at about the same release"
            return None
        return "the same title" if is_recent and pair.have_one_title() else None

    def _is_rare(self, pair: _Pair, budget: int, clue: Clue, value: str) -> bool:
        sharing = self._index.sharing(clue, value, self._below)
        return (len(sharing) + (self._new.number not in sharing)) * (round(pair.weeks) + 1) <= budget

    def _is_local(self, cause: str) -> bool:
        """Whether few resources give the error."""
        others = (self._index.issues[number] for number in self._index.sharing("cause", cause, self._below))
        return len({each.subjects[:1] for each in (self._new, *others)}) <= MAX_RESOURCES_PER_CAUSE

    def _are_worded_alike(self, pair: _Pair) -> bool:
        """Requests share most of their title. Bugs share a symptom, or a title word that is not a name."""
        if pair.new.kind == "feature":  # two requests about one resource always read alike
            ours, theirs = (set((each.gist or "").split()) for each in (pair.new, pair.old))
            return 2 * len(ours & theirs) > len(ours | theirs)
        names = " ".join((*pair.subjects, *pair.new.headline_attributes, *pair.old.headline_attributes))
        shared = self._title_words.intersection(pair.old.title_words.split()).difference(words(names))
        return bool(shared or set(pair.new.symptoms) & set(pair.old.symptoms)) and pair.similarity >= MIN_SIMILARITY


def _of_crashes(new: KnownIssue, old: KnownIssue, score: float) -> ReportLikeness | None:
    """Where both have a trace, the traces decide. Each sort of match is scored clear of the next."""
    if new.has_crash_of(old):
        return ReportLikeness(Strength.STATED, score + 12, "the same crash")
    if new.is_only_in_comments_of(old):
        strength = Strength.HINTED if old.crash_keys else Strength.STATED
        return ReportLikeness(strength, score + 8, "the same crash, in a comment there")
    if not new.crash_place:
        return None
    if new.crash_place == old.crash_place:
        if new.crash_keys and old.crash_keys:
            return ReportLikeness(Strength.SILENT, score + 1)  # another statement of the function is another bug
        return ReportLikeness(Strength.HINTED, score + 4, _SAME_PLACE)
    if new.crash_place in old.other_crash_places and not (new.crash_keys and old.other_crash_keys):
        return ReportLikeness(Strength.HINTED, score + 2, f"{_SAME_PLACE}, in a comment there")
    return ReportLikeness(Strength.SILENT, score) if old.crash_place else None


def _weeks_apart(one: KnownIssue, other: KnownIssue) -> float:
    """Between the releases that they ran, or else between the days on which they were filed."""
    filed = abs(one.created_at - other.created_at).days / 7 if one.created_at and other.created_at else None
    if one.provider_version and one.provider_version == other.provider_version:
        released = 0.0
    elif one.released_at and other.released_at:
        released = abs(one.released_at - other.released_at).days / 7
    else:
        return FAR if filed is None else filed
    return max(released, (filed or 0) / NEAR)  # some providers stay on one release for years


def _in_both_titles(one: KnownIssue, other: KnownIssue) -> list[str]:
    """The attributes that one title spells out and the other puts in plain words."""
    return [name for name in one.headline_attributes if says(other.title_words, name)]


def _only_plans_wrongly(known: KnownIssue) -> bool:
    return not known.fails and (DRIFT in known.symptoms or REPLACEMENT in known.symptoms)


def _causes_differ(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    pairs = [(set(one.split()), set(other.split())) for one in ours for other in theirs]
    return bool(pairs) and all(len(one & other) < MIN_SHARED_CAUSE * min(len(one), len(other)) for one, other in pairs)


def _disjoint(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    return bool(ours and theirs) and set(ours).isdisjoint(theirs)
