"""How alike two reports are, and whether that is enough to say so.

Text alone is wrong about duplicates more often than right at any threshold, so it ranks and hints but never states.
"""

from collections.abc import Set
from enum import IntEnum

from msgspec import Struct

from rules.duplicates.known import KnownIssue
from rules.duplicates.pair import FEW_RELEASES, Pair
from rules.duplicates.tracker import Tracker

# A shared clue is the likelier a coincidence the more issues have it and the further apart the two reports are, so
# each sort is stated up to a product: (issues in the tracker that have it) x (releases apart + 1). All are judgements.
CAUSE_BUDGET = 120
HEADLINE_BUDGET = 64  # an attribute in both titles
ATTRIBUTE_BUDGET = 24
RESOURCE_BUDGET = 16  # which only reports on one release get, and worded alike
MAX_RESOURCES_PER_CAUSE = 2  # an error that more resources give is about the service or the reporter

MIN_HINTED_TEXT = 0.3  # how much of a report's text must match for a hint; a judgement too
NEAR_RELEASES = 8  # further apart, real reports on one attribute were mostly of different bugs
RECENT_RELEASES = 25  # half a year of azurerm

_ASKS = ("the same missing resource", "the same missing argument", "the same value for the same argument")
_SAME_PLACE = "the same kind of panic in the same function"
_SAME_ERROR = "the same error on the same resource"
_SAME_ATTRIBUTE = "the same resource and attribute"


class Strength(IntEnum):
    SILENT = 0
    HINTED = 1
    STATED = 2


class Likeness(Struct, frozen=True):
    strength: Strength
    score: float
    why: str = ""


def likeness(tracker: Tracker, pair: Pair, text: float) -> Likeness:
    """`text` is about 1 where every word of the new report is matched."""
    new, old = pair.new, pair.old
    # The weights are judgements. Nearness in time counts once something else ties the two together.
    score = text + 0.3 * bool(pair.subjects) + 0.3 * bool(pair.attributes) + 0.3 * bool(pair.causes)
    score += 0.6 * pair.have_one_fix()
    score += (0.4 if pair.subjects or pair.attributes else 0.1) / (1 + pair.apart / FEW_RELEASES)

    if new.crashed and (of_crashes := _of_crashes(new, old, score)):
        return of_crashes
    if ask := next((ask for ask in new.asks if ask in old.asks), None):
        return Likeness(Strength.STATED, score + 1, _ASKS[min(ask.count(" "), 2)])
    if (new.asks and old.asks) or not pair.are_comparable():
        return Likeness(Strength.SILENT, score)
    if why := _specific_evidence(tracker, pair):
        return Likeness(Strength.STATED, score, why)
    why = _hint(pair, text)
    return Likeness(Strength.HINTED, score, why) if why else Likeness(Strength.SILENT, score)


def _of_crashes(new: KnownIssue, old: KnownIssue, score: float) -> Likeness | None:
    """Where both have a trace, the traces decide. Each sort of match is scored clear of the next."""
    if new.has_crash_of(old):
        return Likeness(Strength.STATED, score + 12, "the same crash")
    if new.is_only_in_comments_of(old):
        strength = Strength.HINTED if old.crash_keys else Strength.STATED
        return Likeness(strength, score + 8, "the same crash, in a comment there")
    if not new.crash_place:
        return None
    if new.crash_place == old.crash_place:
        if new.crash_keys and old.crash_keys:
            return Likeness(Strength.SILENT, score + 1)  # another statement of the function is another bug
        return Likeness(Strength.HINTED, score + 4, _SAME_PLACE)
    if new.crash_place in old.other_crash_places and not (new.crash_keys and old.other_crash_keys):
        return Likeness(Strength.HINTED, score + 2, f"{_SAME_PLACE}, in a comment there")
    return Likeness(Strength.SILENT, score) if old.crash_place else None


def _specific_evidence(tracker: Tracker, pair: Pair) -> str | None:
    new, old = pair.new, pair.old
    one_title = pair.on_one_resource() and new.gist is not None and new.gist == old.gist
    if new.kind == "feature":
        return "the same request" if one_title else None
    if not pair.may_be_one_bug():
        return None
    if pair.have_one_fix() and (pair.subjects or pair.attributes) and not pair.complaints_differ():
        return "one later change seems to fix both"
    if not pair.on_one_resource():
        return None
    if one_title and pair.apart <= RECENT_RELEASES:
        return "the same title on the same resource"

    def rare(budget: int, sharing: Set[int]) -> bool:
        count = len(sharing) + (new.number not in sharing)  # the same whether or not the report has been added yet
        return count * (pair.apart + 1) <= budget

    for cause in pair.causes:
        sharing = tracker.sharing("cause", cause)
        if rare(CAUSE_BUDGET, sharing):
            resources = {tracker.issues[number].subjects[:1] for number in sharing} | {new.subjects[:1]}
            if len(resources) <= MAX_RESOURCES_PER_CAUSE:
                return _SAME_ERROR
    if pair.complaints_differ() or pair.apart > NEAR_RELEASES:
        return None
    for name in pair.attributes:
        titles = (name in new.headline_attributes) + (name in old.headline_attributes)
        is_central = titles or set(new.attributes) == set(old.attributes)
        budget = HEADLINE_BUDGET if titles == 2 else ATTRIBUTE_BUDGET
        is_block = name in new.blocks or name in old.blocks  # which holds many attributes, and so many bugs
        if is_central and not is_block and rare(budget, tracker.sharing("attribute", pair.subjects[0], name)):
            return _SAME_ATTRIBUTE
    is_quiet = pair.apart == 0 and rare(RESOURCE_BUDGET, tracker.sharing("subject", pair.subjects[0]))
    # Two errors are worded alike however generic they are, and these were not specific.
    if is_quiet and not (new.quotes_error and old.quotes_error) and pair.titled_alike() and pair.worded_alike():
        return "a similar report on the same resource and release"
    return None


def _hint(pair: Pair, text: float) -> str | None:
    """A hint alone makes a comment, so it takes more than wording, and an old issue must still be open."""
    new, old = pair.new, pair.old
    if pair.subjects and pair.causes:
        return _SAME_ERROR
    is_recent = pair.apart <= RECENT_RELEASES
    if text < MIN_HINTED_TEXT or pair.complaints_differ() or not (is_recent or old.status == "open"):
        return None
    if pair.subjects:
        if pair.attributes and (pair.apart <= NEAR_RELEASES or pair.titled_alike()):
            return _SAME_ATTRIBUTE
        return "a similar description" if is_recent and pair.titled_alike() and pair.worded_alike() else None
    if new.subjects and old.subjects:
        # Sibling resources share code and so bugs, but they are also the usual false match.
        if pair.apart <= FEW_RELEASES and (pair.causes or pair.attributes):
            return f"the same {'error' if pair.causes else 'attribute'} on another resource, at about the same release"
        return None
    return "the same title" if is_recent and new.gist and new.gist == old.gist else None
