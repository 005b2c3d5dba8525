"""The things that a report can want of a provider, and how sentences name them."""

from collections.abc import Sequence

from msgspec import Struct

from rules.source.resources import Subject
from rules.source.schema.attribute import AttributePath

MAX_NAMED = 3  # a judgement: a longer list buries the version


class SchemaItem(Struct, frozen=True):
    """With no path, the resource itself; with a value, that the argument accepts it."""

    subject: Subject
    path: AttributePath = ()
    value: str | None = None
    settable: bool = False  # an attribute that can only be read will not do
    importing: bool = False  # that the resource can be imported


# Any one of these will do: an argument under each name that it has had, or in each block that has it.
Alternatives = tuple[SchemaItem, ...]


class Wanted(Struct, frozen=True):
    """All that a report wants, as far as the provider has ever had it."""

    items: tuple[Alternatives, ...]
    certain: bool = True  # False when the report may mean something else
    whole: bool = True  # False when it asks for more than these
    error: int | None = None  # which of the report's errors shows it


def named(items: Sequence[SchemaItem]) -> str:
    """As the subject of a sentence, with its verb: "`a` and `b` are". A path stands for its blocks too.

    Every name was found in the provider's source first.
    """
    blocks = {(item.subject, item.path[:depth]) for item in items for depth in range(1, len(item.path))}
    names = list(dict.fromkeys(_name(item) for item in items if (item.subject, item.path) not in blocks))
    if len(names) > MAX_NAMED:
        names[MAX_NAMED - 1 :] = [f"{len(names) - MAX_NAMED + 1} more"]
    return _capital(f"{listed(names)} {'are' if names[1:] else 'is'}")


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else names[0]


def owners(items: Sequence[SchemaItem]) -> str:
    subjects = {item.subject for item in items}
    return _capital(_name(SchemaItem(subjects.pop()))) if len(subjects) == 1 and items[0].path else "The provider"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _name(item: SchemaItem) -> str:
    if item.importing:
        return f"importing `{item.subject.name}`"
    if not item.path:
        return f"the data source `{item.subject.name}`" if item.subject.data_source else f"`{item.subject.name}`"
    path = ".".join(item.path)
    if item.value is None:
        return f"`{path}`"
    return f"`{item.value}` for `{path}`" if item.value else f"this value of `{path}`"
