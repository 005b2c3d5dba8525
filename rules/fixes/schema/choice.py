"""Which of the names that fit a request is the one that it asks for, given what its reporter had.

Something that came after the reporter's release needs only to fit best. Something that they already had must fit far
better, since most requests that name an existing argument want it to work differently.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability, Turn
from rules.fixes.schema.items import Alternatives, SchemaItem
from rules.fixes.schema.matching import Fit, Matcher, NameMatch
from rules.fixes.schema.vocabulary import attributes_of, is_alike
from rules.language.names import letters, name_words
from rules.reading.requests import ASKING, CHANGES, READING
from rules.releases import Release
from rules.source.dialects.schemas import IMPLICIT
from rules.source.resources import Subject

MAX_WEIGHED = 40  # the best matches of one wish; each is looked up in several releases
MAX_ALTERNATIVES = 12  # each is looked up in every release that the search reads
# These three were set on public requests to a dozen providers.
TIE = 0.1  # matches whose scores are this near cannot be told apart
NEWNESS = 0.3  # added to the score of what the reporter lacked, since people seldom ask for what they have
MOST = 0.6  # the share of the title that a match must account for, where something else is in doubt

_OF_VALUES = frozenset({"additional", "kinds", "types", "value", "values"})


class Choice(NamedTuple):
    match: NameMatch
    alternatives: Alternatives  # the match's own item first
    sure: bool  # it is exact, and nothing fits as well that would give another answer


class Chooser:
    def __init__(self, matcher: Matcher, availability: Availability, baseline: Release) -> None:
        self._matcher = matcher
        self._request = matcher.request
        self._availability = availability
        self._baseline = baseline
        self._had: dict[SchemaItem, bool] = {}

    def had(self, item: SchemaItem) -> bool:
        """At the baseline. What cannot be told is taken to have been there."""
        if item not in self._had:
            # Most of what fits is on the page, and then the Go need not be read.
            at = self._baseline.commit, [item]
            self._had[item] = self._availability.seems_to_have(*at) or self._availability.has(*at) is not False
        return self._had[item]

    def can_be_had(self, item: SchemaItem) -> bool:
        """Rather than gone before the reporter's release, or never there."""
        later = reversed(self._availability.later_revisions(self._baseline))
        return self.had(item) or any(self._availability.has(each, [replace(item, settable=False)]) for each in later)

    def score(self, match: NameMatch) -> float:
        return match.score + NEWNESS * (not self.had(match.item))

    def best(self, matches: Iterable[NameMatch]) -> Choice | None:
        weighed = sorted(matches, key=lambda each: -each.score)[:MAX_WEIGHED]
        near = (each for each in weighed if each.score > weighed[0].score - 1)
        ranked = sorted(near, key=lambda each: -self.score(each))
        if not (best := self._first_that_holds(ranked)):
            return None
        tied = [each.item for each in ranked if self.had(each.item) == self.had(best.item) and _is_tied(each, best)]
        tied = list(filter(self.can_be_had, tied[:MAX_ALTERNATIVES]))
        alternatives = tuple(dict.fromkeys([best.item, *tied, *self._former_names(best.item)]))
        return Choice(best, alternatives, self._is_sure(best, tied))

    def _first_that_holds(self, ranked: list[NameMatch]) -> NameMatch | None:
        """Of what the reporter had, only the very best match counts."""
        for index, match in enumerate(ranked):
            better = ranked[:index]
            if not self.had(match.item):
                if self._is_plausible(match, better) and self.can_be_had(match.item):
                    return match
            elif not any(self.can_be_had(each.item) for each in better) and self._was_overlooked(match):
                return match
        return None

    def _is_plausible(self, match: NameMatch, better: list[NameMatch]) -> bool:
        """Of something that came after the reporter's release."""
        item = match.item
        if CHANGES & match.unexplained and not match.spelled:
            return False
        if item.value is None and not (match.placed or match.spelled) and (item.path[2:] or match.fit == Fit.LOOSE):
            return False  # a common word, deep in a block of which the request says nothing
        if item.value is None and match.partly and match.partly <= self._familiar_words(item.subject):
            return False  # the shared word is how the request names something that was already there
        left = set(self._names_left(match))
        if left and any(left.intersection(path[:-1]) for path in attributes_of(self._availability, item.subject)):
            return False  # it is asked for in another block
        # Where something that they had says more of the title, the request is about that.
        saying_more = (each.item for each in better if each.unexplained < match.unexplained)
        return match.fit == Fit.EXACT or not any(map(self.can_be_had, saying_more))

    def _was_overlooked(self, match: NameMatch) -> bool:
        """Whether the request is for this, although the reporter had it."""
        item = match.item
        if self._wants_something_else(match):
            return False
        if match.fit == Fit.EXACT and item.value is None:
            return match.placed or match.spelled or len(item.path) == 2
        if match.fit != Fit.EXACT:
            is_enough = match.coverage >= MOST if match.fit == Fit.CLOSE else not match.unexplained
            if not match.placed or not (is_enough or (match.spelled and match.coverage > 0)):
                return False
        before, release, _ = self._availability.since((item,), self._baseline)
        first = release and self._availability.schema(item.subject, release.commit)
        if item.value is not None and not (first and item.value in first.values(item.path)):
            return False  # a release that takes any text does not support this value for that
        if match.fit == Fit.EXACT and match.placed:
            return True
        # Short of an exact match, it must have come later than its resource, as what people ask for does.
        return bool(before and (not item.path or self._availability.has(before.commit, [SchemaItem(item.subject)])))

    def _wants_something_else(self, match: NameMatch) -> bool:
        """Than to have an item that exists."""
        item, request = match.item, self._request
        own = {word for name in (*item.path, item.subject.name, item.value or "") for word in name_words(name)}
        harmless = READING if item.path else {"all", "list", "multiple"}
        if request.tried or (CHANGES | {"timeouts"}).intersection(request.words) - own - harmless:
            return True
        if self._names_left(match) or any(word[-1].isdigit() for word in match.unexplained):
            return True
        schema = self._availability.schema(item.subject, self._baseline.commit)
        if item.path and item.value is None and (request.in_use or self._spells_a_relative(item)):
            return True
        if not item.path or item.value is not None or not (attribute := schema and schema.at(item.path)):
            return False
        only_names_it = ASKING.isdisjoint(request.words)
        wants_a_value = only_names_it or _OF_VALUES.intersection(request.words) or self.unknown_in_prose([item.subject])
        return (
            (attribute.required and len(item.path) == 1)  # nobody who uses the resource has missed it
            or (attribute.read_only and not item.subject.data_source and READING.isdisjoint(request.words))
            or bool(wants_a_value and attribute.values)
        )

    def _spells_a_relative(self, item: SchemaItem) -> bool:
        """`subnet_id` and `subnets` are often other arguments than `subnet`."""
        relatives = {letters(item.path[-1]) + ending for ending in ("s", "id", "ids")}
        return any(letters(name) in relatives for asked in self._request.items for name in asked.names)

    def _is_sure(self, match: NameMatch, tied: list[SchemaItem]) -> bool:
        item = match.item
        # A sketch that uses the very name which shipped later leaves room for other words in the title.
        is_sketched = replace(item, settable=False) in self._matcher.sketch and not self.had(item)
        is_plain = match.fit == Fit.CLOSE and not (CHANGES & match.unexplained or self._names_left(match))
        if match.fit != Fit.EXACT and not (is_sketched and is_plain):
            return False
        if self.had(item):
            # The plural of what they have is how people ask for several.
            is_plural = item.path and item.value is None and f"{name_words(item.path[-1])[-1]}s" in self._request.words
            is_clear = match.placed and not is_plural and not ASKING.isdisjoint(self._request.words)
        else:
            is_alone = len(tied) == 1 and (match.spelled or item.value is not None)
            is_clear = match.placed or is_alone
        # The same name in several blocks, or under an older spelling, is one thing.
        rivals = [
            each for each in tied if each.path[-1:] != item.path[-1:] or each.value != item.value or not item.path
        ]
        rivals = [
            each for each in rivals if not self._is_former_name(each, item) and not self._is_former_name(item, each)
        ]
        return is_clear and (not rivals or len({self._turn(each) for each in (item, *rivals)}) == 1)

    def _former_names(self, item: SchemaItem) -> list[SchemaItem]:
        """What an attribute was called just before it got this name."""
        turn = self._turn(item) if item.path and item.value is None else None
        schema = turn and turn.before and self._availability.schema(item.subject, turn.before.commit)
        block = schema and schema.at(item.path[:-1])
        siblings = (replace(item, path=(*item.path[:-1], name)) for name in (block.children if block else ()))
        return [each for each in siblings if self._is_former_name(each, item) and self.had(each) == self.had(item)]

    def _is_former_name(self, former: SchemaItem, item: SchemaItem) -> bool:
        if (
            not item.path
            or former.path == item.path
            or former.path[:-1] != item.path[:-1]
            or not is_alike(former, item)
        ):
            return False
        schema = self._availability.schema(item.subject, self._availability.head)
        attribute = schema and schema.has(former.path) and schema.at(former.path)
        return not attribute or attribute.deprecation is not None

    def _turn(self, item: SchemaItem) -> Turn | None:
        find = self._availability.since if self.had(item) else self._availability.arrival
        return find((item,), self._baseline)

    def _names_left(self, match: NameMatch) -> list[str]:
        """Those that the title spells and the match does not account for."""
        names = (name for item in self._request.items for name in item.names)
        return [name for name in names if match.unexplained.intersection(name_words(name))]

    def _familiar_words(self, subject: Subject) -> frozenset[str]:
        """The title's words that the names in the reporter's release have."""
        schema = self._availability.schema(subject, self._baseline.commit)
        names = {path[-1] for path in schema.paths()} if schema else ()
        return frozenset().union(*(self._matcher.title.shares(name_words(name)).of_text for name in names))

    def known_names(self, subjects: list[Subject]) -> set[str]:
        """The names and listed values that the resources ever had, in any block, as `letters`."""
        return {
            letters(name)
            for subject in subjects
            for path, attribute in attributes_of(self._availability, subject).items()
            for name in (path[-1], *attribute.values)
        }

    def unknown_in_prose(self, subjects: list[Subject]) -> list[str]:
        """Names written as code that the title does not have, nor the provider."""
        in_title = {letters(name) for item in self._request.items for name in item.names}
        prefix = self._availability.provider.prefix
        last_steps = (name if name[0].isdigit() else name.rpartition(".")[2] for name in self._request.names)
        names = [name for name in last_steps if name not in IMPLICIT and letters(name) not in in_title]
        known = self.known_names(subjects) if names else set()
        return [
            name
            for name in names
            if letters(name) not in known and not self._availability.resource(Subject(prefix + name))
        ]


def _is_tied(match: NameMatch, best: NameMatch) -> bool:
    same_kind = (match.item.value is None, bool(match.item.path)) == (best.item.value is None, bool(best.item.path))
    return same_kind and match.unexplained == best.unexplained and abs(match.score - best.score) < TIE
