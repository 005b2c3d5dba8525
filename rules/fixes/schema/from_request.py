"""Which resources, arguments and values a request asks for, and whether that is all of it."""

import re
from functools import cached_property

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability
from rules.fixes.schema.choice import MOST, Choice, Chooser
from rules.fixes.schema.items import Alternatives, SchemaItem, Wanted
from rules.fixes.schema.matching import Fit, Matcher, NameMatch
from rules.fixes.schema.subjects import subjects_of
from rules.fixes.schema.vocabulary import attributes_of, families_of, own_words
from rules.language.names import letters, name_words, same_words
from rules.reading.report import Report
from rules.reading.requests import ASKING, CHANGES, FRAMING, LONGEST_PROSE, RequestItem
from rules.releases import Release
from rules.source.resources import Subject

MAX_LISTED = 8  # a judgement: a request that lists more resources or wishes is about none of them

_IMPORT = frozenset({"import", "imports", "imported", "importing", "importer", "importable"})
# A title that asks for a whole resource needs no other words than these and the resource's.
_OF_A_RESOURCE = frozenset(
    """a ability add added adding adds all allow an and as create creating creation data datasource datasources feature
    for implement list manage management managing missing need new of please provide provider request resource resources
    source sources support supporting terraform the to via with""".split()  # noqa: SIM905
)
_OF_THE_RESOURCE = re.compile(
    r"\b(?:the|this) (?:resource|data source) (?:should|can|does|has|is missing|only|lacks|needs)", re.IGNORECASE
)
_OF_AN_ARGUMENT = frozenset({"argument", "attribute", "field", "import", "option", "parameter", "property"})


def wanted_by_request(report: Report, availability: Availability, baseline: Release) -> Wanted | None:
    return _RequestSearch(report, availability, baseline).wanted()


class _RequestSearch:
    def __init__(self, report: Report, availability: Availability, baseline: Release) -> None:
        self._report = report
        self._availability = availability
        self._matcher = Matcher(report, availability)
        self._request = self._matcher.request
        self._chooser = Chooser(self._matcher, availability, baseline)
        self._had = self._chooser.had
        self._subjects = subjects_of(self._matcher, availability, lambda subject: self._had(SchemaItem(subject)))
        self._named = [] if self._subjects.guessed else self._subjects.existing
        self._proposed = tuple(word for each in self._subjects.unknown for word in name_words(each.name))
        items = self._request.items
        self._title = RequestItem(sum((each.words for each in items), ()), sum((each.names for each in items), ()))

    def wanted(self) -> Wanted | None:
        existing, later, unknown, spelled, guessed = self._subjects
        if max(len(existing) + len(later) + len(unknown), len(self._request.items)) > MAX_LISTED:
            return None
        if "other" in self._request.sought:
            return None
        if later:
            return self._new_resources()
        items = [each for each in self._request.items if self._matcher.beyond(each, self._named)]
        has_twin = any(self._availability.resource(Subject(each.name, not each.data_source)) for each in unknown)
        if has_twin and not (items and spelled):
            return None  # the data source of a resource, or the reverse, gets no other name
        if not items:
            return self._listed([self._title]) or (None if guessed else self._existing_resources())
        words = self._matcher.beyond(self._title, existing)
        if self._named and words & _IMPORT and words <= _IMPORT | {"existing", "state"}:
            return self._importing()
        return self._listed(items)

    def _new_resources(self) -> Wanted:
        """Names in a resource that is itself new are not looked up, since its maintainers chose them."""
        later = self._subjects.later
        names = [name for name in self._title.names if not any(each.name.endswith(name) for each in later)]
        certain = not names and "argument" not in self._request.sought
        return Wanted(tuple((SchemaItem(each),) for each in later), certain, whole=not self._subjects.unknown)

    def _importing(self) -> Wanted | None:
        items = [SchemaItem(each, importing=True) for each in self._subjects.existing]
        if all(map(self._had, items)) and (self._request.tried or not self._report.is_request):
            return None  # who cannot import what can be imported has met a bug
        return Wanted(tuple((each,) for each in items))

    def _existing_resources(self) -> Wanted | None:
        """The title names a resource that the reporter had, and nothing more. The wish may be in the prose."""
        request, existing = self._request, self._subjects.existing
        own = (self._matcher.title.shares(name_words(each.name)).of_text for each in existing)
        wants_more = request.tried or (FRAMING | CHANGES).intersection(request.words).difference(_OF_A_RESOURCE, *own)
        # Words beside a spelled type are about something in it, even where its name has them too.
        if not existing or not request.asks or wants_more or (request.types and request.items):
            return None
        if request.in_use or _OF_THE_RESOURCE.search(self._report.prose[:LONGEST_PROSE]):
            return None
        if "to" in request.words and {"ability", "create", "manage"}.isdisjoint(request.words):
            return None  # "Add support to …"
        says_so = bool(request.sought)
        in_prose = _OF_AN_ARGUMENT.intersection(self._matcher.prose.words) or self._chooser.unknown_in_prose(existing)
        # One argument that does not exist is the wish. Several are a guess at a resource that was never seen.
        if not says_so and (in_prose or len(self._unknown_in_sketch) == 1):
            return None
        certain = not self._subjects.unknown and (says_so or (self._report.is_request and not self._unknown_in_sketch))
        return Wanted(tuple((SchemaItem(each),) for each in existing), certain and not ASKING.isdisjoint(request.words))

    def _listed(self, items: list[RequestItem]) -> Wanted | None:
        chosen = {item: self._choose(item) for item in items}
        if len(items) > 1:  # what only the body names cannot be assigned to one of several items
            chosen = {item: [each for each in found if each.match.coverage > 0] for item, found in chosen.items()}
        if not (choices := [choice for found in chosen.values() for choice in found]):
            return None
        matches = [choice.match for choice in choices]
        whole, asks_for_more = self._is_whole(chosen, matches), self._asks_for_more(matches)
        is_new = not all(self._had(match.item) for match in matches)
        # What the reporter had is the setting of a request sooner than a part of it, unless it is spelled as one.
        is_part = len(items) > 1 and all(item.names for item in items) and not any(each.item.value for each in matches)
        if not is_new and (asks_for_more or not (whole or is_part)):
            return None
        is_request = is_new or self._report.is_request or (self._request.asks and not self._report.kind)
        on_a_guess = self._subjects.guessed and any(match.item.path and not match.spelled for match in matches)
        certain = all(choice.sure for choice in choices) and is_request and not (asks_for_more or on_a_guess)
        besides = self._sketched_additions(matches) if is_new else []
        return Wanted(tuple(dict.fromkeys([*(choice.alternatives for choice in choices), *besides])), certain, whole)

    def _is_whole(self, chosen: dict[RequestItem, list[Choice]], matches: list[NameMatch]) -> bool:
        """Whether each item of the title is found, in each resource that the request spells."""
        existing = self._subjects.existing
        # One name may answer two items, as `backup_and_restore` does.
        said = {word for match in matches for word in self._matcher.title.shares(match.words).of_text}
        return all(
            len(found) == len(existing) or not found[0].match.item.path or not self._subjects.spelled
            if found
            else self._matcher.beyond(item, existing) <= said
            for item, found in chosen.items()
        )

    def _choose(self, asked: RequestItem) -> list[Choice]:
        """A resource, or else an attribute or value of each resource that has one."""
        existing, _, unknown, spelled, guessed = self._subjects
        resource = self._resource_for(asked)
        if unknown and not spelled and (resource or "argument" not in self._request.sought):
            return [resource] if resource else []
        found = filter(None, (self._attribute_for(asked, subject) for subject in existing))
        attributes = sorted(found, key=lambda choice: -self._chooser.score(choice.match))
        if resource and all(
            self._chooser.score(resource.match) > self._chooser.score(each.match) for each in attributes
        ):
            return [resource]
        alike = [each for each in attributes if same_words(each.match.words, attributes[0].match.words)]
        if guessed and alike:
            return [alike[0]._replace(alternatives=tuple(item for each in alike for item in each.alternatives))]
        return alike

    def _attribute_for(self, asked: RequestItem, subject: Subject) -> Choice | None:
        matches = self._matcher.attributes(asked, subject, self._named)
        choice = self._chooser.best(each for each in matches if each.coverage >= MOST or not self._subjects.guessed)
        if not choice or not self._had(item := choice.match.item):
            return choice
        # "Allow `a` with `b`" wants neither of them added.
        others = {path[-1] for path in attributes_of(self._availability, subject)}.difference(item.path, [item.value])
        return choice if others.isdisjoint(asked.names) else None

    def _resource_for(self, asked: RequestItem) -> Choice | None:
        beside = self._subjects.existing if self._subjects.spelled else []
        matches = list(self._matcher.types(asked, self._proposed, beside))
        # A family is asked for as a whole, so it answers only with its first members, and a part of one never does.
        family = [each for each in matches if each.fit == Fit.LOOSE]
        first = [each for each in family if self._had(each.item)] or family
        is_family = len(family) > 2 and "argument" not in self._request.sought
        matches = [each for each in matches if each.fit > Fit.LOOSE or (is_family and each in first)]
        return self._chooser.best(each for each in matches if self._may_be_meant(each, asked))

    def _may_be_meant(self, match: NameMatch, asked: RequestItem) -> bool:
        """Whether a resource can be the thing that is asked for, rather than what it is asked of."""
        existing = self._subjects.existing
        if self._had(match.item):
            families = families_of(self._availability.source, self._availability.provider)
            # The reporter may have put it in the wrong family. Any other word more makes it another resource.
            if not match.unexplained <= families.intersection(self._proposed):
                return False
            is_its_subject = match.item.subject in self._named or not self._matcher.beyond(asked, self._named)
            if existing and is_its_subject and not self._proposed:
                return False  # `_existing_resources` decides
        return not self._subjects.spelled or bool(self._matcher.beyond(asked, existing) - match.unexplained)

    @cached_property
    def _sketched(self) -> list[SchemaItem]:
        """What the sketch uses and the reporter lacked. A new block stands for its content, which maintainers name."""
        return [
            item
            for item in self._matcher.sketch
            if item.subject in self._subjects.existing and not self._had(item)
            if self._had(SchemaItem(item.subject, item.path[:-1] if item.value is None else item.path))
        ]

    def _sketched_additions(self, matches: list[NameMatch]) -> list[Alternatives]:
        chosen = [replace(each.item, settable=False) for each in matches]
        return [(item,) for item in self._sketched if item not in chosen and self._chooser.can_be_had(item)]

    @cached_property
    def _unknown_in_sketch(self) -> list[str]:
        """Without the keys of maps, and arguments that are only in the wrong block."""
        never = [
            each for each in self._sketched if not self._matcher.sketch[each] and not self._chooser.can_be_had(each)
        ]
        known = self._chooser.known_names(self._subjects.existing) if never else set()
        return [item.value or item.path[-1] for item in never if item.value or letters(item.path[-1]) not in known]

    def _asks_for_more(self, matches: list[NameMatch]) -> bool:
        """Whether the sketch or the prose spells something that no release has, and that no match stands for."""
        if not any(match.item.path for match in matches):
            return False
        in_prose = (
            name for name in self._chooser.unknown_in_prose(self._subjects.existing) if "_" in name and name.islower()
        )
        names = [set(own_words(name_words(each))) for each in (*self._unknown_in_sketch, *in_prose)]
        return not all(any(name <= set(each.words) or name >= set(each.words) for each in matches) for name in names)
