"""Sentences about wants. Every name in them was found in the provider's source first."""

from collections.abc import Sequence

from rules.fixes.schema.shape import Want

MAX_NAMED = 3  # a judgement: a longer list buries the version


def named(wants: Sequence[Want]) -> str:
    """As the subject of a sentence, with its verb: "`a` and `b` are". A path stands for its blocks too."""
    blocks = {(want.subject, want.path[:depth]) for want in wants for depth in range(1, len(want.path))}
    names = list(dict.fromkeys(_name(want) for want in wants if (want.subject, want.path) not in blocks))
    if len(names) > MAX_NAMED:
        names[MAX_NAMED - 1 :] = [f"{len(names) - MAX_NAMED + 1} more"]
    listed = f"{', '.join(names[:-1])} and {names[-1]} are" if names[1:] else f"{names[0]} is"
    return _capital(listed)


def owners(wants: Sequence[Want]) -> str:
    subjects = {want.subject for want in wants}
    return _capital(_name(Want(subjects.pop()))) if len(subjects) == 1 and wants[0].path else "The provider"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _name(want: Want) -> str:
    if not want.path:
        return f"the data source `{want.subject.name}`" if want.subject.data_source else f"`{want.subject.name}`"
    path = ".".join(want.path)
    if want.value is None:
        return f"`{path}`"
    return f"`{want.value}` for `{path}`" if want.value else f"this value of `{path}`"
