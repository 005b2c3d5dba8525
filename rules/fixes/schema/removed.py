"""Removed or renamed on purpose: an earlier release had what the reporter's lacks."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from msgspec.structs import replace

from rules.fixes.schema.availability import Availability, Turn
from rules.fixes.schema.from_errors import Rejection, error_with, items_behind
from rules.fixes.schema.items import MAX_NAMED, SchemaItem, listed, named, owners
from rules.fixes.verdict import Evidence, Link
from rules.language.names import name_words, same_words
from rules.reading.report import Report
from rules.releases import Release, major_of
from rules.source.pages import GUIDES, page_text
from rules.source.resources import Subject
from rules.source.source import Source, cached

_GUIDE = re.compile(r"upgrad|migrat", re.IGNORECASE)
_POINTS_ON = re.compile(
    r"(?:in favou?r of|(?:renamed|moved|changed) to|(?:replaced|superseded) (?:by|with)|is now|\buse)"
    r"(?: the)?(?: new)?(?: property| argument| attribute| block| field)? [`'\"]?([a-z][a-z0-9_.]*[a-z0-9])",
    re.IGNORECASE,
)


class _Section(NamedTuple):
    link: Link
    headings: list[str]  # those above it, then its own
    lines: list[str]


def removed(availability: Availability, rejection: Rejection, report: Report, baseline: Release) -> Evidence | None:
    items = items_behind(rejection, report, availability, baseline, availability.earlier_revisions(baseline))[:1]
    if not items or availability.proves(baseline.commit, items) is not False:
        return None
    (gone,) = items
    resource = availability.resource(gone.subject)
    if not resource or not (gone.path or resource.removed_in):
        return None  # a resource whose code and page were not found at some release may only have moved
    turn = availability.removal(gone, baseline)
    if not turn or not turn.release or not turn.before:
        return None
    if gone.path and not availability.proves(turn.release.commit, [SchemaItem(gone.subject)]):
        return None  # the whole resource went, and Terraform would have said that instead
    section = next(_guide_sections(availability.source, gone, turn.release), None)
    if gone.value is not None and not section:
        return None  # values are also lost by mistake, and then the report is right
    if gone.path:
        successors = _successors(availability, gone, turn, baseline, section)
    else:
        successors = _succeeding_resources(availability, gone.subject, resource.successors, baseline, section)
    read_only = gone.settable and availability.proves(turn.release.commit, [replace(gone, settable=False)])
    # A validator that took anything vouches for no value, so the reporter's is not repeated.
    subject = named([gone if gone.value is None else replace(gone, value="")]).removesuffix(" is")
    instead = f" Use {listed([f'`{each}`' for each in successors[:MAX_NAMED]], 'or')} instead." if successors else ""
    return Evidence(
        kind="removed",
        headline=f"{subject} {'became read-only' if read_only else 'was removed'} in v{turn.release.version}.{instead}",
        why=f"{owners(items)} last had it in v{turn.before.version}.",
        release=turn.release.version,
        links=(section.link,) if section else (),
        error=error_with(report, rejection),
    )


def _succeeding_resources(
    availability: Availability, gone: Subject, known: tuple[str, ...], baseline: Release, section: _Section | None
) -> tuple[str, ...]:
    """Those that its own page named, or else the guide, as far as the reporter has them."""
    has_own_section = section and gone.name in re.findall(r"\w+", section.headings[-1])
    lines = (line for line in (section.lines if section else ()) if has_own_section or f"`{gone.name}`" in line)
    named = known or [found[1] for line in lines for found in _POINTS_ON.finditer(line)]
    items = (SchemaItem(Subject(name, gone.data_source)) for name in dict.fromkeys(named))
    return tuple(item.subject.name for item in items if availability.has(baseline.commit, [item]))


def _successors(
    availability: Availability, gone: SchemaItem, turn: Turn, baseline: Release, section: _Section | None
) -> tuple[str, ...]:
    """What its deprecation or the guide points to, or a new sibling with the same words, if the reporter has that."""
    before = turn.before and availability.schema(gone.subject, turn.before.commit)
    now = availability.schema(gone.subject, baseline.commit)
    if not before or not now or gone.value is not None:
        return ()
    *blocks, name = gone.path
    old = before.at(gone.path)
    # A guide's line may list several renames, so only what follows this name in its sentence counts.
    sentences = (
        re.search(rf"`(?:[\w.]+\.)?{name}`(.*?)(?:\. |$)", line) for line in (section.lines if section else ())
    )
    notes = [old and old.deprecation, *(each[1] for each in sentences if each)]
    for pointed in (found[1] for note in notes if note and (found := _POINTS_ON.search(note))):
        steps = tuple(step for step in pointed.split(".") if not step.isdigit())
        if path := next((each for each in ((*blocks, *steps), steps) if now.has(each, settable=True)), None):
            return (".".join(path),)
        if (other := availability.provider.resources.get(pointed)) and not other.removed_in:
            return (pointed,)
    block = now.at(tuple(blocks))
    renamed = (each for each in (block.children if block else ()) if same_words(name_words(each), name_words(name)))
    return tuple(".".join((*blocks, each)) for each in renamed if each != name and not before.has((*blocks, each)))


def _guide_sections(source: Source, gone: SchemaItem, release: Release) -> Iterator[_Section]:
    """Of that major version's guides, on the default branch since guides are corrected later."""
    paths = [path for directory in GUIDES for path in source.history.files_in(source.history.head, directory)]
    for path in sorted(paths, key=lambda path: "upgrad" not in path):
        name = path.rpartition("/")[2]
        if _GUIDE.search(name) and re.findall(r"\d+", name)[:1] == [str(major_of(release.version))]:
            sections = _sections(source, path)
            yield from (each for each in sections if _is_about(each, gone))
            if not gone.path:
                yield from (each for each in sections if f"`{gone.subject.name}`" in " ".join(each.lines))


def _is_about(section: _Section, gone: SchemaItem) -> bool:
    if gone.subject.name not in re.findall(r"\w+", section.headings[-1]):
        return False
    headings = map(str.lower, reversed(section.headings))
    nearest = next((each for each in headings if re.search(r"\b(resource|data.source)", each)), "")
    if bool(re.search(r"\bdata.source", nearest)) != gone.subject.data_source:
        return False
    return not gone.path or gone.path[-1] in re.findall(r"\w+", " ".join(section.lines))


@cached(8)
def _sections(source: Source, path: str) -> list[_Section]:
    """With anchors as GitHub makes them: a repeated heading gets -1, -2 and so on."""
    head = source.history.head
    page = page_text(source, head, path)
    lines, tokens = page.split("\n"), MarkdownIt().disable("inline").parse(page)
    headings = [
        (int(opening.tag[1]), text.content, opening.map)
        for opening, text in pairwise(tokens)
        if opening.type == "heading_open" and opening.map
    ]
    ends = [*(span[0] for _, _, span in headings[1:]), len(lines)]
    sections = []
    above: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for (level, heading, span), end in zip(headings, ends, strict=False):
        above = {each: text for each, text in above.items() if each < level} | {level: heading}
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        link = Link("upgrade guide", head, path, anchor=f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1
        sections.append(_Section(link, list(above.values()), lines[span[1] : end]))
    return sections
