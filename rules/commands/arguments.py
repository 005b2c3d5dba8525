"""Reading arguments as people type them."""

import re

from rules.commands.command import Mistake
from rules.comment.links import RepositoryPages
from rules.provider.provider import Provider
from rules.releases import is_version
from rules.suggestions import nearest

AUTO = "auto"  # takes a correction back

_FILLER = re.compile(r"\A(?:of|in|by) ", re.IGNORECASE)
_NUMBER = re.compile(r"(?:#|gh-|pr #?)?([1-9][0-9]{0,8})")  # GraphQL's numbers have 32 bits
_PAGE = re.compile(r"/(?:issues|pull)/([1-9][0-9]{0,8})(?:[/#?]\S*)?")


def bare(argument: str) -> str:
    """`of #12.` is `#12`."""
    return _FILLER.sub("", argument).strip("`\"'“”.,! ")


def quoted(typed: str) -> str:
    """For a Mistake's sentence."""
    return f"`{typed.replace('`', '')[:100] or ' '}`"


def is_auto(argument: str) -> bool:
    return bare(argument).casefold() == AUTO


def number_in(argument: str, pages: RepositoryPages) -> int | None:
    """`#12`, `12`, `owner/name#12` or a URL, when it is of this repository."""
    text, repository = bare(argument).casefold(), pages.repository.casefold()
    home = f"{pages.web_url.casefold()}/{repository}"
    if text.startswith(home):
        found = _PAGE.fullmatch(text.removeprefix(home))
    else:
        found = _NUMBER.fullmatch(text.replace(f"{repository}#", "#"))
    return int(found[1]) if found else None


def release_in(argument: str, provider: Provider) -> str | None:
    """None when it is no version at all."""
    typed = bare(argument)
    if not is_version(typed):
        return None
    if release := provider.releases.find(typed):
        return release.version
    if not (newest := provider.releases.newest):
        raise Mistake("The provider's releases cannot be read just now, so that version cannot be checked.")
    earlier = provider.releases.up_to(typed)
    neighbours = (each.version for each in (*earlier[-1:], *provider.releases.after(typed)[:1]))
    digits = typed.lower().removeprefix("v").replace(".", "")
    dot_missed = (each.version for each in provider.releases if each.version.replace(".", "") == digits)
    guess = next(dot_missed, None) or nearest(typed, neighbours)
    advice = f"Did you mean `{guess}`?" if guess and guess != newest.version else f"The newest is `{newest.version}`."
    raise Mistake(f"The {provider.name} provider has no release `{typed}`. {advice}")
