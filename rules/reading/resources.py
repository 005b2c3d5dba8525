"""Which resources a report is about, in whatever spelling."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from posixpath import basename

from msgspec import Struct

from rules.provider.layout import resource_named, resource_of_file
from rules.provider.provider import Provider
from rules.reading.posts import Post
from rules.reading.report import Crash, Fact
from rules.reading.text import line_before
from rules.source.resources import Resource

_MAX_NAMES = 200  # in one place; far more than the three services that can be labelled
_LONGEST_FIELD = 10_000
_MAX_GUESSES = 20
_DECLARED = re.compile(r'"(?:(?<=resource ")|(?<=data ")|(?<=ephemeral "))([a-z0-9]{1,40}_\w{1,120})"')
_ADDRESSED = re.compile(
    r"(?:with |changes to |(?:plan|value) for |^|Error: )"
    r'(?:module\.[\w-]+(?:\[[^\]]{0,99}\])?\.){0,9}(?:data\.)?\w{1,120}\.|in \w+ "\w+"'
)
_PLANNED = re.compile(r"# ([\w.\[\]\"-]{1,300}+) (?:must be replaced|will be (?:updated|replaced)|has changed)")
_AS_DATA_SOURCE = re.compile(r"(?:\bdata|data[ _-]?sources?|\bd/)[\s.:/`'\"*(-]{0,6}$")
_DATA_SOURCE_AFTER = re.compile(r"[\s`'\"*(-]{0,5}data[ _-]?source")
_ITEM = re.compile(r"[^\n,;&|()]+")
_SNAKE_CASE = re.compile(r"\b[a-z][a-z0-9]{0,30}(?:_[a-z0-9]{1,30}){1,12}\b")
_NOT_IN_A_NAME = re.compile(r"[^a-z0-9]")
_ROUND_A_NAME = re.compile(
    r"\b(?:resources?|data[ _-]?sources?)\W*$|^\W*(?:resources?:|data[ _-]?sources?|data\.|[rd]/)"
)
_DOCUMENTATION_LINK = re.compile(r"/docs/(?:providers/\w+/)?(resources|data-sources|r|d)/(\w{1,120})")
_PLACEHOLDER = re.compile(r"x{3,}")
_NOT_AFFECTED = ("var.", "local.", "module.", "terraform-provider-", "not ", "not `", "unlike ", "unlike `")
_NO_WHOLE_NAME = re.compile(r"\*|\.\d")  # a wildcard, or a binary's version


class Resources(Struct, frozen=True):
    about: tuple[Fact, ...]
    data_sources: tuple[str, ...]
    configured: tuple[str, ...]


class _NamedType(Struct, frozen=True):
    name: str
    is_data_source: bool


def read_resources(
    title: str, posts: Sequence[Post], errors: Sequence[str], crash: Crash | None, provider: Provider
) -> Resources:
    declared = [each for post in posts for each in _declared(post.configuration, provider)]
    configured = tuple(dict.fromkeys(each.name for each in declared))
    found: dict[str, tuple[_NamedType, Fact]] = {}
    for place in _places(title.lower(), posts, errors, crash, provider):
        for named, where in place:
            found.setdefault(named.name, (named, Fact(named.name, where)))
        if any(_is_known(name, provider) for name in found) or (found and not provider.resources):
            break
    if not found:
        # Every resource in flight reports a dead plugin, so even the only one that was pasted is a guess.
        alone = [each for each in _if_alone(_in_flight(posts, provider)) if each.name in configured or not configured]
        where = "the error" if alone else "the configuration"
        found = {each.name: (each, Fact(each.name, where, certain=False)) for each in alone or declared}
    as_resources = {each.name for each in declared if not each.is_data_source}
    data_sources = tuple(
        name
        for name, (named, _) in found.items()
        if named.is_data_source
        or (name in provider.data_sources and name not in provider.resources)
        or (name in configured and name not in as_resources)
    )
    return Resources(tuple(fact for _, fact in found.values()), data_sources, configured)


def _places(
    title: str, posts: Sequence[Post], errors: Sequence[str], crash: Crash | None, provider: Provider
) -> Iterator[list[tuple[_NamedType, str]]]:
    """Where to look, in order. Only the field and the title may name a resource that does not exist yet."""
    field = "\n".join(post.answer("resources") for post in posts)[:_LONGEST_FIELD].lower()
    in_field = list(_in_field(field, provider))
    examples = _examples_left_in(field, {each.name for each in in_field}, provider)
    yield [(each, "the affected resources field") for each in in_field if each.name not in examples]
    in_errors = [(each, "the error") for each in _addressed(errors, provider)]
    yield [(each, "the title") for each in _prefixed(title, provider)] + in_errors
    yield [(each, "the title") for each in _unprefixed(title, provider)]
    yield [(each, "the stack trace") for each in _in_frames(crash, posts, provider)]
    prose = posts[0].prose.lower()
    yield [(each, "the description") for each in _prefixed(prose, provider) if _may_exist(each.name, provider)]
    # A plan lists all that changes, so it tells only when that is one type.
    planned = (found[1] for post in posts for found in islice(_PLANNED.finditer(post.text), _MAX_NAMES))
    yield [(each, "the plan") for each in _if_alone(_addressed(planned, provider))]


def _addressed(texts: Iterable[str], provider: Provider) -> list[_NamedType]:
    """The types in Terraform's own addresses, such as `with module.a.acme_disk.b,`."""
    addresses = "\n".join(found[0] for text in texts for found in _ADDRESSED.finditer(text))
    return [each for each in _prefixed(addresses, provider) if _may_exist(each.name, provider)]


def _if_alone(named: list[_NamedType]) -> list[_NamedType]:
    return named if len({each.name for each in named}) == 1 else []


def _in_flight(posts: Sequence[Post], provider: Provider) -> list[_NamedType]:
    """Those that say "Plugin did not respond"."""
    return _addressed((each.text for post in posts for each in post.diagnostics if each.is_bystander), provider)


def _in_frames(crash: Crash | None, posts: Sequence[Post], provider: Provider) -> list[_NamedType]:
    """The outermost frame in a resource's own code is the one that Terraform called; inner ones may be borrowed."""
    for frame in reversed(crash.frames if crash else ()):
        if frame.owner == "provider" and (resource := resource_of_file(provider, frame.file)):
            # A file that only lies near the resource's may be another's, which has moved since.
            in_flight = {each.name for each in _in_flight(posts, provider)}
            if in_flight and resource.name not in in_flight and not _is_named_after(frame.file, resource, provider):
                continue
            return [_NamedType(resource.name, resource is provider.data_sources.get(resource.name))]
    return []


def _is_named_after(path: str, resource: Resource, provider: Provider) -> bool:
    return path == resource.file or resource.name.removeprefix(provider.prefix) in basename(path)


def _examples_left_in(field: str, named: set[str], provider: Provider) -> set[str]:
    """A template's examples, where all of them still stand under its "for example"."""
    if "for example" not in field:
        return set()
    placeholders = (each.placeholder for form in provider.all_templates for each in form.fields)
    examples = ({each.name for each in _prefixed(text, provider)} for text in placeholders if "for example" in text)
    return {name for names in examples if names <= named for name in names}


def _in_field(field: str, provider: Provider) -> Iterator[_NamedType]:
    for item in islice(_ITEM.finditer(field), _MAX_NAMES):
        text = item[0]
        if named := list(_prefixed(text, provider)):
            is_data_source = field.startswith("(data", item.end())
            yield from (_NamedType(each.name, each.is_data_source or is_data_source) for each in named)
        elif link := _DOCUMENTATION_LINK.search(text):
            if name := _respelt(link[2], provider):
                yield _NamedType(name, link[1][0] == "d")
        elif name := _respelt(text, provider) or _respelt(_ROUND_A_NAME.sub("", text), provider):
            yield _NamedType(name, "source" in text.replace("resource", "") or "data." in text or "d/" in text)
        elif provider.prefix not in text:
            yield from _unprefixed(text, provider)


def _prefixed(text: str, provider: Provider) -> Iterator[_NamedType]:
    prefix = re.escape(provider.prefix)
    guesses = 0
    for found in islice(re.finditer(rf"{prefix}(?<![a-z0-9]{prefix})[a-z0-9][a-z0-9_]{{0,120}}", text), _MAX_NAMES):
        name = found[0].rstrip("_")
        before = line_before(text, found.start(), 30)
        if _PLACEHOLDER.search(name) or before.endswith(_NOT_AFFECTED):
            continue
        if _NO_WHOLE_NAME.match(text, found.end()) and not _is_known(name, provider):
            continue
        if provider.resources and not _is_known(name, provider) and (guesses := guesses + 1) <= _MAX_GUESSES:
            name = _respelt(name, provider) or _mistyped(name, provider) or name
        yield _NamedType(name, bool(_AS_DATA_SOURCE.search(before) or _DATA_SOURCE_AFTER.match(text, found.end())))


def _unprefixed(text: str, provider: Provider) -> Iterator[_NamedType]:
    for found in islice(_SNAKE_CASE.finditer(text), _MAX_NAMES):
        first, _, rest = found[0].partition("_")
        is_garbled_prefix = len(first) > 3 and len(set(first) ^ set(provider.name)) <= 1  # azure_, azurem_
        if name := _respelt(found[0], provider) or (_respelt(rest, provider) if is_garbled_prefix else None):
            yield _NamedType(name, _AS_DATA_SOURCE.search(line_before(text, found.start(), 30)) is not None)


def _declared(configuration: str, provider: Provider) -> Iterator[_NamedType]:
    for found in _DECLARED.finditer(configuration):
        if found[1].startswith(provider.prefix):
            yield _NamedType(found[1], configuration.endswith("data ", 0, found.start()))


def _is_known(name: str, provider: Provider) -> bool:
    return resource_named(provider, name) is not None


def _may_exist(name: str, provider: Provider) -> bool:
    return not provider.resources or _is_known(name, provider)


def _respelt(text: str, provider: Provider) -> str | None:
    """The name that has these letters, give or take its prefix, its underscores and a plural."""
    letters = _NOT_IN_A_NAME.sub("", text)
    names = _by_letters(provider)
    short = letters.removeprefix(_NOT_IN_A_NAME.sub("", provider.prefix))
    return names.get(short) or names.get(letters) or names.get(short.removesuffix("s"))


def _mistyped(name: str, provider: Provider) -> str | None:
    """The one name that is a slip of the finger away. A real word is no slip: mysql is not a mistyped mssql."""
    from rapidfuzz.distance import OSA  # slow to import, and seldom needed

    words = name.split("_")
    known = [*provider.resources, *provider.data_sources]
    if set(words) <= _vocabulary(provider):
        near = {each for each in known if len(each) == len(name) and sorted(each.split("_")) == sorted(words)}
    else:
        slips = 1 if len(name) < len(provider.prefix) + 15 else 2
        near = {each for each in known if abs(len(each) - len(name)) <= slips and OSA.distance(each, name) <= slips}
        near = {each for each in near if re.findall(r"\d", each) == re.findall(r"\d", name)}  # _v2 is another resource
    return near.pop() if len(near) == 1 else None


@lru_cache(maxsize=16)
def _by_letters(provider: Provider) -> dict[str, str]:
    names = (*provider.data_sources, *provider.resources)
    return {name.removeprefix(provider.prefix).replace("_", ""): name for name in names}


@lru_cache(maxsize=16)
def _vocabulary(provider: Provider) -> frozenset[str]:
    return frozenset(word for name in (*provider.resources, *provider.data_sources) for word in name.split("_"))
