"""What a report wants the provider to accept, as exact keys that a bug report and a feature request share."""

from collections.abc import Iterator

from rules.language.words import identifiers, says, words
from rules.reading.arguments import Argument, rejected_values, unsupported
from rules.reading.report import Report

MAX_VALUES = 20  # of one list; a judgement, which bounds the time that a request can take

# A title made of these and a name asks for that name and nothing else.
ASKING = frozenset(
    words(
        """accept add allow argument attribute block data enhancement feature field missing new option parameter
        property request set source support value version"""
    )
)


def subject(resource: str, data_source: bool) -> str:
    return f"data.{resource}" if data_source else resource


def asks(title: str, report: Report, subjects: tuple[str, ...], arguments: list[Argument]) -> list[str]:
    """Each is `resource`, `resource argument` or `resource argument value`."""
    found = [
        _key(subject(each.resource, each.data_source), each.path[-1], each.value) for each in rejected_values(report)
    ]
    found += [_key(subject(each.resource, each.data_source), each.name) for each in unsupported(report)]
    if report.is_request:
        found += _requested(title, subjects, arguments)
    return list(dict.fromkeys(found))


def _requested(title: str, subjects: tuple[str, ...], arguments: list[Argument]) -> Iterator[str]:
    """A request's configuration is full of what has always worked, so the title picks from it."""
    for resource in subjects:
        name = resource.removeprefix("data.")
        bare = title
        for each in sorted(subjects, key=len, reverse=True):
            bare = bare.replace(each.removeprefix("data."), " ")
        said = words(bare)
        sentence, wanted = " ".join(said), set(said) - ASKING - set(words(name))
        if not wanted and name in title and "new" in said:
            yield _key(resource)
        own = [each for each in arguments if subject(each.resource, each.data_source) == resource]
        values = {
            _key(resource, each.path[-1], value)
            for each in own
            for value in each.values[:MAX_VALUES]
            if value not in ("true", "false")
            and wanted & set(words(value))
            and says(sentence, value)
            and wanted <= set(words(" ".join((*each.path, value))))
        }
        paths = [each.path for each in own] + [(each,) for each in identifiers(bare)]
        names = {
            _key(resource, path[-1])
            for path in paths
            if wanted & set(words(path[-1])) and says(sentence, path[-1]) and wanted <= set(words(" ".join(path)))
        }
        if len(keys := values or names) == 1:
            yield from keys


def _key(*parts: str | None) -> str:
    return " ".join(part for part in parts if part)
