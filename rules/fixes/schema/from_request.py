"""Which resources, arguments and values a request asks for, and how sure that is.

Something that came after the reporter's release needs only to fit the request best. Something that they already had
must fit far better, since most requests that name an existing argument want it to work differently.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability
from rules.fixes.schema.items import Alternatives, SchemaItem, Wanted
from rules.fixes.schema.matching import Fit, Match, Matcher
from rules.fixes.schema.subjects import subjects_of
from rules.fixes.schema.vocabulary import attributes_of, families_of, own_words
from rules.language.names import letters, name_words, same_words
from rules.reading.report import Report
from rules.reading.requests import CHANGES, READING, RequestItem
from rules.releases import Release
from rules.source.dialects.schemas import IMPLICIT
from rules.source.resources import Subject

MAX_LISTED = 8  # a judgement: a request that lists more resources or wishes is about none of them
MAX_WEIGHED = 12  # the best matches of one wish; each is looked for in several releases
TIE = 0.1  # matches whose scores are this near cannot be told apart
NEWNESS = 0.3  # added to the score of what the reporter lacked, since people seldom ask for what they have
OVERLOOKED = 0.6  # the share of the title that an inexact match must account for, if the reporter already had it

_IMPORT = frozenset({"import", "imports", "imported", "importing", "importer", "importable"})
_OF_VALUES = frozenset({"additional", "kinds", "types", "value", "values"})
_OF_AN_ARGUMENT = frozenset({"argument", "attribute", "field", "import", "option", "parameter", "property"})


class _Choice(NamedTuple):
    match: Match
    alternatives: Alternatives  # the match's own item first


def wanted_by_request(report: Report, availability: Availability, baseline: Release) -> Wanted | None:
    return _Search(report, availability, baseline).wanted()


class _Search:
    def __init__(self, report: Report, availability: Availability, baseline: Release) -> None:
        self._report = report
        self._availability = availability
        self._baseline = baseline
        self._matcher = Matcher(report, availability)
        self._request = self._matcher.request
        self._had: dict[SchemaItem, bool] = {}
        self._subjects = subjects_of(self._matcher, availability, lambda subject: self._has(SchemaItem(subject)))
        self._named = [] if self._subjects.guessed else self._subjects.existing

    def wanted(self) -> Wanted | None:
        existing, later, unknown, _, guessed = self._subjects
        if max(len(existing) + len(later) + len(unknown), len(self._request.items)) > MAX_LISTED:
            return None
        if later:
            # Names in a resource that is itself new are not looked up, since its maintainers chose them.
            names = [name for name in self._whole_title.names if not any(each.name.endswith(name) for each in later)]
            return Wanted(tuple((SchemaItem(each),) for each in later), certain=not names, whole=not unknown)
        items = [each for each in self._request.items if self._matcher.beyond(each, self._named)]
        has_twin = any(self._availability.resource(Subject(each.name, not each.data_source)) for each in unknown)
        if has_twin and not (items and self._subjects.spelled):
            return None  # the data source of a resource, or the reverse, gets no other name
        if existing and not guessed and len(items) == 1:
            words = self._matcher.beyond(items[0], existing)
            if words & _IMPORT and words <= _IMPORT | {"existing", "state"}:
                return self._importing()
        if items:
            return self._listed(items)
        return self._listed([self._whole_title]) or (None if guessed else self._whole_resources())

    @cached_property
    def _whole_title(self) -> RequestItem:
        items = self._request.items
        return RequestItem(
            *(tuple(each for item in items for each in getattr(item, part)) for part in ("words", "names"))
        )

    def _importing(self) -> Wanted | None:
        items = [SchemaItem(each, importing=True) for each in self._subjects.existing]
        if all(map(self._has, items)) and not self._report.is_request:
            return None  # who cannot import what can be imported has met a bug
        return Wanted(tuple((each,) for each in items))

    def _whole_resources(self) -> Wanted | None:
        """The title names a resource that the reporter had, and nothing more. The wish may be in the prose."""
        request, subjects = self._request, self._subjects
        if (
            request.tried
            or not subjects.existing
            or not request.asks
            or "argument" in request.sought
            or not CHANGES.isdisjoint(request.words)
        ):
            return None
        says_so = bool(request.sought) and not ({"in", "on", "to"} & set(request.words))  # "Add a resource for …"
        speaks_of_arguments = _OF_AN_ARGUMENT.intersection(self._matcher.prose.words) or self._unknown_in_prose
        # One argument that does not exist is the wish. Several are a guess at a resource that was never seen.
        if not says_so and (speaks_of_arguments or len(self._unknown_in_sketch) == 1):
            return None
        certain = not subjects.unknown and (says_so or (self._report.is_request and not self._unknown_in_sketch))
        return Wanted(tuple((SchemaItem(each),) for each in subjects.existing), certain)

    def _listed(self, items: list[RequestItem]) -> Wanted | None:
        subjects = self._subjects
        chosen = [self._choose(each) for each in items]
        if len(items) > 1:  # what only the body names cannot be assigned to one of several items
            chosen = [[each for each in choices if each.match.coverage > 0] for choices in chosen]
        if not (choices := [choice for each in chosen for choice in each]):
            return None
        matches = [choice.match for choice in choices]
        # One name may answer two items, as `backup_and_restore` does.
        said = {word for match in matches for word in self._matcher.title.shares(match.words).of_text}
        whole = all(
            each or self._matcher.beyond(item, subjects.existing) <= said
            for item, each in zip(items, chosen, strict=True)
        )
        if subjects.spelled:
            whole &= all(len(each) in (0, len(subjects.existing)) or not each[0].match.item.path for each in chosen)
        is_new = not all(self._has(match.item) for match in matches)
        asks_for_more = self._asks_for_more(matches)
        if not is_new and (asks_for_more or not whole):
            return None
        certain = all(map(self._is_sure, choices)) and not asks_for_more
        certain &= is_new or self._report.is_request or (self._request.asks and not self._report.kind)
        certain &= not subjects.guessed or not any(match.item.path and not match.spelled for match in matches)
        besides = self._sketched_additions(matches) if is_new else []
        return Wanted(tuple(dict.fromkeys([*(choice.alternatives for choice in choices), *besides])), certain, whole)

    def _choose(self, asked: RequestItem) -> list[_Choice]:
        """A resource, or else an attribute or value of each resource that has one."""
        existing, _, unknown, spelled, guessed = self._subjects
        proposed = tuple(word for each in unknown for word in name_words(each.name))
        type_ = self._best(
            each for each in self._matcher.types(asked, proposed) if self._may_be_meant(each, asked, proposed)
        )
        if unknown and not spelled and (type_ or "argument" not in self._request.sought):
            return [type_] if type_ else []
        each_best = (self._best(self._matcher.attributes(asked, each, self._named)) for each in existing)
        attributes = sorted(filter(None, each_best), key=lambda choice: -self._score(choice.match))
        if type_ and (not attributes or self._score(type_.match) > self._score(attributes[0].match)):
            return [type_]
        attributes = [each for each in attributes if not self._is_about_two(each.match, asked)]
        alike = [each for each in attributes if same_words(each.match.words, attributes[0].match.words)]
        if guessed and alike:
            return [_Choice(alike[0].match, tuple(item for each in alike for item in each.alternatives))]
        return alike

    def _is_about_two(self, match: Match, asked: RequestItem) -> bool:
        """ "Allow `a` with `b`" wants neither of them added."""
        if not self._has(match.item):
            return False
        own = {letters(name) for name in (*match.item.path, match.item.value or "")}
        names = {letters(path[-1]) for path in attributes_of(self._availability, match.item.subject)}
        return any(letters(name) in names - own for name in asked.names)

    def _may_be_meant(self, match: Match, asked: RequestItem, proposed: tuple[str, ...]) -> bool:
        """Whether a resource can be the thing that is asked for, rather than what it is asked of."""
        subjects, subject = self._subjects, match.item.subject
        if self._has(match.item):
            # The reporter may have put it in the wrong family. Any other word more makes it another resource.
            if not match.unexplained <= families_of(self._availability).intersection(proposed):
                return False
            if subjects.existing and not proposed and not self._matcher.beyond(asked, self._named):
                return False  # `_whole_resources` decides
        if not subjects.spelled:
            return True
        # What is asked of a resource may ship as a resource of its own, whose name then holds the first one's.
        own = set(name_words(subject.name))
        is_beside = any(own > set(name_words(each.name)) for each in subjects.existing)
        return is_beside and bool(self._matcher.beyond(asked, subjects.existing) - match.unexplained)

    def _best(self, matches: Iterable[Match]) -> _Choice | None:
        every = sorted(matches, key=lambda each: -each.score)
        live = (
            each for each in every[: 4 * MAX_WEIGHED] if each.score > every[0].score - 1 and self._is_live(each.item)
        )
        ranked = sorted(live, key=lambda each: -self._score(each))
        if not ranked:
            return None
        best: Match | None = ranked[0]
        if not (self._has(ranked[0].item) and self._was_overlooked(ranked[0])):
            best = next(
                (each for each in ranked if not self._has(each.item) and self._is_plausible(each, ranked)), None
            )
        if not best:
            return None
        had = self._has(best.item)
        tied = (each for each in ranked if self._has(each.item) == had and _is_tied(each, best))
        renamed = (each for each in every if _is_renamed(each, best) and (had or not self._has(each.item)))
        return _Choice(best, tuple(dict.fromkeys(each.item for each in (best, *tied, *renamed)))[:MAX_WEIGHED])

    def _is_plausible(self, match: Match, ranked: list[Match]) -> bool:
        """Of something that came after the reporter's release."""
        if self._subjects.guessed and match.item.path and match.coverage < OVERLOOKED:
            return False
        if CHANGES & match.unexplained and not match.spelled:
            return False
        if (
            not match.placed
            and not match.spelled
            and match.item.value is None
            and (len(match.item.path) > 2 or match.fit == Fit.LOOSE)
        ):
            return False  # a common word, deep in a block of which the request says nothing
        if match.partly and match.item.value is None and match.partly <= self._familiar_words(match.item.subject):
            return False  # the shared word is how the request names something that was already there
        left = set(self._names_left(match))
        if left and any(left.intersection(path[:-1]) for path in attributes_of(self._availability, match.item.subject)):
            return False  # it is asked for in another block
        # Where something that they had says more of the title, the request is about that.
        above = ranked[: ranked.index(match)]
        return match.fit == Fit.EXACT or not any(each.unexplained < match.unexplained for each in above)

    def _was_overlooked(self, match: Match) -> bool:
        """Whether the request is for this, although the reporter had it."""
        item = match.item
        own = {word for name in (*item.path, item.subject.name, item.value or "") for word in name_words(name)}
        changes = (
            CHANGES.intersection(self._request.words)
            - own
            - ({"list", "all", "multiple"} if not item.path else READING)
        )
        if (
            self._request.tried
            or changes
            or any(word[-1].isdigit() for word in match.unexplained)
            or self._names_left(match)
        ):
            return False
        schema = self._availability.schema(item.subject, self._baseline.commit)
        if item.path and item.value is None and (attribute := schema and schema.at(item.path)):
            if attribute.required and len(item.path) == 1:
                return False  # nobody who uses the resource has missed it
            if attribute.read_only and not item.subject.data_source and READING.isdisjoint(self._request.words):
                return False
            if attribute.values and (self._unknown_in_prose or _OF_VALUES.intersection(self._request.words)):
                return False  # they want another value
        if match.fit == Fit.EXACT and (match.placed or item.value is None):
            return match.placed or match.spelled or len(item.path) == 2
        is_enough = match.coverage >= OVERLOOKED if match.fit == Fit.CLOSE else not match.unexplained
        if not (match.placed or item.value) or not (is_enough or (match.spelled and match.coverage > 0)):
            return False
        # Short of an exact match, it must have come later than its resource, as what people ask for does.
        before = self._availability.since((item,), self._baseline).before
        return bool(before and (not item.path or self._availability.has(before.commit, [SchemaItem(item.subject)])))

    def _is_sure(self, choice: _Choice) -> bool:
        """The match is exact, and nothing else fits as well that would give another answer."""
        match, alternatives = choice
        if self._has(match.item):
            return match.fit == Fit.EXACT and match.placed and all(_is_alike(each, match.item) for each in alternatives)
        if match.fit != Fit.EXACT and not (match.fit == Fit.CLOSE and match.spelled and match.item.path):
            return False
        if (
            CHANGES & match.unexplained
            or self._names_left(match)
            or not (match.placed or ((match.spelled or match.item.value) and len(alternatives) == 1))
        ):
            return False
        others = [each for each in alternatives if not _is_alike(each, match.item)]
        return (
            not others
            or len({self._availability.arrival((each,), self._baseline) for each in (match.item, *others)}) == 1
        )

    def _names_left(self, match: Match) -> list[str]:
        """Those that the title spells and the match does not account for."""
        return [name for name in self._whole_title.names if match.unexplained.intersection(name_words(name))]

    def _familiar_words(self, subject: Subject) -> frozenset[str]:
        """The title's words that the names in the reporter's release have."""
        schema = self._availability.schema(subject, self._baseline.commit)
        names = {path[-1] for path in schema.paths()} if schema else ()
        return frozenset().union(*(self._matcher.title.shares(name_words(name)).of_text for name in names))

    def _score(self, match: Match) -> float:
        return match.score + NEWNESS * (not self._has(match.item))

    def _has(self, item: SchemaItem) -> bool:
        """At the baseline. What cannot be told is taken to have been there."""
        if item not in self._had:
            self._had[item] = self._availability.has(self._baseline.commit, [item]) is not False
        return self._had[item]

    def _is_live(self, item: SchemaItem) -> bool:
        """Rather than gone before the reporter's release, or never there."""
        later = reversed(self._availability.later_revisions(self._baseline))
        readable = [replace(item, settable=False)]
        return self._has(item) or any(self._availability.has(each, readable) for each in later)

    @cached_property
    def _sketched(self) -> list[SchemaItem]:
        """What the sketch uses and the reporter lacked. A new block stands for its content, which maintainers name."""
        return [
            item
            for item in self._matcher.sketch
            if item.subject in self._subjects.existing and not self._has(item)
            if self._has(SchemaItem(item.subject, item.path[:-1] if item.value is None else item.path))
        ]

    def _sketched_additions(self, matches: list[Match]) -> list[Alternatives]:
        chosen = [replace(each.item, settable=False) for each in matches]
        return [(item,) for item in self._sketched if item not in chosen and self._is_live(item)]

    @cached_property
    def _known(self) -> set[str]:
        """The names and listed values that the resources ever had, in any block."""
        return {
            letters(name)
            for subject in self._subjects.existing
            for path, attribute in attributes_of(self._availability, subject).items()
            for name in (path[-1], ".".join(path[-2:]), ".".join(path), *attribute.values)
        }

    @cached_property
    def _unknown_in_sketch(self) -> list[str]:
        never = (item for item in self._sketched if not self._matcher.sketch[item] and not self._is_live(item))
        return [
            item.value or item.path[-1] for item in never if item.value or letters(item.path[-1]) not in self._known
        ]

    @cached_property
    def _unknown_in_prose(self) -> list[str]:
        """Names written as code that the title does not have, nor the provider."""
        in_title, prefix = {letters(name) for name in self._whole_title.names}, self._availability.provider.prefix
        return [
            name
            for name in self._request.names
            if name not in IMPLICIT and letters(name) not in in_title and letters(name) not in self._known
            if not self._availability.resource(Subject(prefix + name))
        ]

    def _asks_for_more(self, matches: list[Match]) -> bool:
        """Whether the sketch or the prose spells something that no release has, and that no match stands for."""
        if not any(match.item.path for match in matches):
            return False
        like_arguments = (name for name in self._unknown_in_prose if "_" in name and name.islower())
        names = [set(own_words(name_words(each))) for each in (*self._unknown_in_sketch, *like_arguments)]
        return not all(any(name <= set(each.words) or name >= set(each.words) for each in matches) for name in names)


def _is_tied(match: Match, best: Match) -> bool:
    same_kind = (match.item.value is None, bool(match.item.path)) == (best.item.value is None, bool(best.item.path))
    return same_kind and match.unexplained == best.unexplained and abs(match.score - best.score) < TIE


def _is_alike(item: SchemaItem, other: SchemaItem) -> bool:
    """The same name or value, give or take what convention adds."""
    names = (each.value or (each.path[-1] if each.path else each.subject.name) for each in (item, other))
    return same_words(*(own_words(name_words(each)) for each in names))


def _is_renamed(match: Match, best: Match) -> bool:
    """Whether one may be the other, under its name in another major version."""
    first, second = match.item, best.item
    is_attribute = bool(first.path and second.path) and first.value is None and second.value is None
    return is_attribute and first.path[:-1] == second.path[:-1] and _is_alike(first, second)
