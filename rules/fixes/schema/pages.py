"""A provider's documentation: a resource's page, and the section of an upgrade guide that concerns it."""

import re

from cachetools import LRUCache, cached

from rules.fixes.schema.shape import ABSENT, ARGUMENT, Shape, Want
from rules.fixes.verdict import Link
from rules.history import History
from rules.provider.pages import LAYOUTS
from rules.provider.provider import Subject
from rules.releases import Release, major_of

_LISTED = re.compile(r"^[*|-] *`(\w+)`", re.MULTILINE)
_NESTED = re.compile(r"^(?![*|-] *`).*(?:\bblock\b|Nested Schema)", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(r"(#{1,6}) +(.+)")
_GUIDE = re.compile(r"upgrad|migrat", re.IGNORECASE)

_Section = tuple[list[str], list[str], str]


@cached(LRUCache(2048), key=lambda _, revision, subject: (revision, subject))
def _page_of(history: History, revision: str, subject: Subject) -> tuple[str | None, bool]:
    """The page's path, and whether the revision documents anything at all."""
    pages = [path for layout in LAYOUTS for path in history.files(revision, layout[subject.data_source])]
    stems = (subject.name, subject.name.partition("_")[2])
    return next((path for path in pages if path.rpartition("/")[2].partition(".")[0] in stems), None), bool(pages)


@cached(LRUCache(64), key=lambda _, revision, subject: (revision, subject))
def documented_shape(history: History, revision: str, subject: Subject) -> Shape | None:
    """Only the names listed before the first nested block: after it, pages do not show what belongs where."""
    path, documents = _page_of(history, revision, subject)
    if not path:
        return ABSENT if documents else None
    page = _text(history, revision, path)
    top = _NESTED.split(page.partition("\n## Argument")[2] or page, maxsplit=1)[0]
    unplaced = frozenset(re.findall(r"\w+", page))
    return Shape(dict.fromkeys(_LISTED.findall(top), ARGUMENT), unplaced=unplaced)


def page_link(history: History, subject: Subject, release: Release | None) -> tuple[Link, ...]:
    path, _ = _page_of(history, release.commit if release else history.head, subject)
    text = f"documentation of {subject.name}"
    return (Link(text, release.tag if release else history.head, path),) if path else ()


@cached(LRUCache(1024), key=lambda history, gone, release: (history.head, gone, release))
def guide_link(history: History, gone: Want, release: Release) -> tuple[Link, ...]:
    """The section of that major version's guide, on the default branch since guides are corrected later."""
    for path in (path for layout in LAYOUTS for path in history.files(history.head, layout[2])):
        name = path.rpartition("/")[2]
        if _GUIDE.search(name) and re.findall(r"\d+", name)[:1] == [str(major_of(release.version))]:
            for headings, body, anchor in _sections(_text(history, history.head, path)):
                if _concerns(headings, body, gone):
                    return (Link("upgrade guide", history.head, path, anchor=anchor),)
    return ()


def _text(history: History, revision: str, path: str) -> str:
    return (history.read(revision, path) or b"").decode(errors="replace")


def _concerns(headings: list[str], body: list[str], gone: Want) -> bool:
    if gone.subject.name not in re.findall(r"\w+", headings[-1]):
        return False
    nearest = next(
        (each for each in map(str.lower, reversed(headings)) if re.search(r"\b(resource|data.source)", each)), ""
    )
    if bool(re.search(r"\bdata.source", nearest)) != gone.subject.data_source:
        return False
    return not gone.path or gone.path[-1] in re.findall(r"\w+", " ".join(body))


def _sections(page: str) -> list[_Section]:
    """Each heading under those above it, its lines, and its anchor as GitHub makes it: repeats get -1, -2 and so on."""
    sections: list[_Section] = []
    above: dict[int, str] = {}
    seen: dict[str, int] = {}
    fenced = False
    for line in page.splitlines():
        fenced ^= line.lstrip().startswith("```")
        if not fenced and (heading := _HEADING.match(line)):
            above = {level: text for level, text in above.items() if level < len(heading[1])}
            above[len(heading[1])] = heading[2]
            slug = re.sub(r"[^\w -]", "", heading[2].strip().lower()).replace(" ", "-")
            seen[slug] = seen.get(slug, -1) + 1
            sections.append((list(above.values()), [], f"{slug}-{seen[slug]}" if seen[slug] else slug))
        elif sections:
            sections[-1][1].append(line)
    return sections
