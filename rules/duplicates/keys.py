"""The keys by which reports are compared exactly: what an error says, and what the provider should accept."""

import re
from collections.abc import Iterator

from rules.language.words import MAX_CHARACTERS, compounds, says, words
from rules.provider.provider import Provider
from rules.reading.arguments import Argument, rejected_values, unsupported
from rules.reading.report import Report
from rules.reading.requests import FRAMING

MAX_VALUES = 20  # of one list; a judgement, which bounds the time that a request can take
MIN_WORDS = 3  # a judgement: fewer is a bare status, such as "invalid parameter"

_GENERIC = {
    r"inconsistent (?:result|final plan)|produced an? (?:invalid|unexpected)": "Terraform's check of any provider",
    r"value conversion error|invalid result object": "compared by its fingerprint",
    r"plugin did not respond|plugin crashed|request cancelled": "every resource in flight when a plugin dies",
    r"deadline exceeded|context canceled|timeout while waiting|timed out|i/o timeout": "any slow operation",
    r"\b404\b|not ?found|does not exist": "anything deleted, or not yet visible",
    r"\b40[13]\b|forbidden|unauthori[sz]ed|authorization ?failed": "the reporter's own permissions",
    r"\b(?:429|50[0234])\b|internal ?server ?error|too ?many ?requests|quota": "the service's state that day",
    r"connection (?:reset|refused)|no such host|tls handshake": "the reporter's network",
    r"already exists|needs to be imported|operation ?in ?progress": "the reporter's own infrastructure",
    r"unsupported (?:argument|block|attribute)|invalid (?:resource type|data source)|be one of": "compared exactly",
    r"invalid (?:for_each|count|index|reference|function)|cycle:|undeclared": "a mistake in the configuration",
}
_IS_GENERIC = re.compile("|".join(_GENERIC).replace(" ", r"\s"))

# What SDKs and providers wrap around any cause.
_WRAPPING = frozenset(
    words(
        """bad checking client code completion creating creation deleting deletion details finish http id invalid making
        message name null original performing polling reading received request responding response retrieving returned
        sending service status target unexpected updating waiting"""
    )
)
_FRAMING = frozenset(words(" ".join(FRAMING)))
# The address, the file and the line that Terraform quotes, all between an error's summary and its detail.
_PLACE = re.compile(
    r"\bwith [\w.\[\]\"-]++,|\bon \S++ line \d++(?:, in [^:]{0,200}+)?:?"
    r"(?:\s++\d++:\s++(?:\w++\s++=\s++\S++|[^{]{0,200}+\{))?"
)
_QUOTED = re.compile(r"""(?<![\w=])\\?["']([^\s"'\\]++)\\?["']""")
_PROPERTY = re.compile(r"[A-Za-z.]*[a-z][A-Z_][A-Za-z_.]*+")
_VERSION = re.compile(r"v?(\d{1,4}(?:\.\d{1,4})?)")  # of a runtime or an engine; with three parts it is the provider's
_AROUND_A_VERSION = frozenset(words("version lts longer runtime"))
_MISSES_SUPPORT = re.compile(
    r"(?:\bnot|n't|\bno|\bno longer|doesnot|\blacks?|\bmissing) (?:yet )?(?:ha(?:s|ve) )?support|\bunsupported\b"
    r"|^\W*(?:add )?support\b",
    re.IGNORECASE,
)
_OWN_NAME = re.compile(r"[-/#@]|\d\d")  # a path, an SDK's method, a generated name or a number


def cause(error: str, known_words: set[str]) -> str | None:
    """Its words beyond `known_words` and the usual wrapping, sorted. None for an error that unrelated bugs share."""
    error = error[:MAX_CHARACTERS]
    unquoted = _QUOTED.sub(_property, _PLACE.sub(" ", error))
    if is_generic(unquoted):
        return None
    kept = " ".join(token for token in re.split(r"[\s=\"]", unquoted) if not _OWN_NAME.search(token))
    telling = set(words(kept)) - _WRAPPING - known_words
    return " ".join(sorted(telling)) if len(telling) >= MIN_WORDS else None


def is_generic(text: str) -> bool:
    return _IS_GENERIC.search(text.lower()) is not None


def _property(quoted: re.Match[str]) -> str:
    """One word in quotes is the reporter's name for something, unless it is spelled like a property."""
    return quoted[1] if len(quoted[1]) < 100 and _PROPERTY.fullmatch(quoted[1]) else " "


def subject(resource: str, data_source: bool) -> str:
    return f"data.{resource}" if data_source else resource


def asks(
    title: str, report: Report, subjects: tuple[str, ...], arguments: list[Argument], provider: Provider
) -> list[str]:
    """Each is `resource`, `resource argument` or `resource argument value`."""
    found = [
        _value_key(subject(each.resource, each.data_source), each.path[-1], each.value)
        for each in rejected_values(report)
    ]
    found += [_key(subject(each.resource, each.data_source), each.name) for each in unsupported(report)]
    # Many wishes are filed on the form for bugs. One that quotes an error is compared by that.
    if report.is_request or (_MISSES_SUPPORT.search(title) and not report.errors and not report.crash):
        found += _requested(title, report, subjects, arguments, provider)
    return list(dict.fromkeys(found))


def _requested(
    title: str, report: Report, subjects: tuple[str, ...], arguments: list[Argument], provider: Provider
) -> Iterator[str]:
    """A request's configuration is full of what has always worked, so the title picks from it."""
    request = report.request
    for name in sorted(request.types, key=len, reverse=True):
        title = title.replace(name, " ")
    sentence = " ".join(words(title))
    named = [compound for item in request.items for name in item.names for compound in compounds(name) or [name]]
    for resource in subjects:
        name = resource.removeprefix("data.")
        wanted = asked_for(title) - set(words(name))
        existing = provider.resources if name == resource else provider.data_sources
        is_new = "new" in request.words or (bool(provider.resources) and name not in existing)
        if not wanted and name in request.types and is_new:
            yield _key(resource)
        if version := _version_key(resource, wanted):
            yield version
        own = [each for each in arguments if subject(each.resource, each.data_source) == resource]
        values = {
            _value_key(resource, each.path[-1], value)
            for each in own
            for value in each.values[:MAX_VALUES]
            if value not in ("true", "false")
            and wanted & set(words(value))
            and says(sentence, value)
            and wanted <= set(words(" ".join((*each.path, value))))
        }
        paths = [each.path for each in own] + [(each,) for each in named]
        names = {
            _key(resource, path[-1])
            for path in paths
            if wanted & set(words(path[-1])) and says(sentence, path[-1]) and wanted <= set(words(" ".join(path)))
        }
        if len(keys := values or names) == 1:
            yield from keys


def _value_key(resource: str, argument: str, value: str) -> str:
    return _version_key(resource, asked_for(f"{argument} {value}")) or _key(resource, argument, value)


def _version_key(resource: str, wanted: set[str]) -> str | None:
    """One key for "Node v22" and `node_version = "22-lts"`. `wanted` must be one number and at most one other word."""
    numbers = {word: found[1].removesuffix(".0") for word in wanted if (found := _VERSION.fullmatch(word))}
    # A title shortens the resource's name, as in "postgres".
    in_name = words(resource)
    others = [word for word in wanted - numbers.keys() - _AROUND_A_VERSION if not _starts_any(word, in_name)]
    if len(numbers) != 1 or len(others) > 1:
        return None
    return _key(resource, others[0] if others else "version", *numbers.values())


def _starts_any(word: str, names: list[str]) -> bool:
    return any(name.startswith(word) for name in names)


def asked_for(title: str) -> set[str]:
    """The words of the title that say what is wanted, without "support for" and the like."""
    return set(words(title)) - _FRAMING


def _key(*parts: str | None) -> str:
    return " ".join(part for part in parts if part)
