"""A repository's issue templates, forms and Markdown alike."""

import re
from collections.abc import Iterable
from posixpath import basename

import msgspec
from markdown_it import MarkdownIt
from msgspec import Struct

from rules.history import History
from rules.provider.bounded_yaml import MAX_BYTES, load_as_text
from rules.provider.provider import Template, TemplateField

_TEMPLATE_PATH = re.compile(r"(?:\.github/)?issue_template(?:\.md|/[^/]+\.(?:md|ya?ml))", re.IGNORECASE)
_PLACES = (
    *(".github/ISSUE_TEMPLATE/", ".github/ISSUE_TEMPLATE.md", "ISSUE_TEMPLATE.md"),
    *(".github/issue_template/", ".github/issue_template.md", "issue_template.md"),
)
_FRONT_MATTER = re.compile(r"---\n(.*?\n)---(?:\n|$)", re.DOTALL)
_BOLD_LINE = re.compile(r"\*\*([^*]+)\*\*:?")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
MAX_FORMER = 100  # a judgement: azurerm has had some thirty revisions in nine years


class _Option(Struct):
    label: str = ""


class _Attributes(Struct):
    label: str = ""
    placeholder: str = ""
    value: str = ""
    options: tuple[_Option | str, ...] = ()


class _Element(Struct):
    type: str
    attributes: _Attributes = msgspec.field(default_factory=_Attributes)


class _Header(Struct):
    """An issue form, or a Markdown template's front matter."""

    name: str = ""
    labels: tuple[str | tuple[str, ...], ...] | str = ()  # vsphere nests its list in another
    body: tuple[_Element, ...] = ()


def is_template(path: str) -> bool:
    return _TEMPLATE_PATH.fullmatch(path) is not None


def former_templates(history: History, current: Iterable[Template]) -> tuple[Template, ...]:
    revisions = [
        (file.path, file.old_blob)
        for change in reversed(history.changes(_PLACES))
        for file in history.touched(change)
        if file.old_blob and is_template(file.path)
    ]
    parsed = dict.fromkeys(parse_template(path, history.blob(blob)) for path, blob in revisions[:MAX_FORMER])
    return tuple(template for template in parsed if template and template not in current)


def parse_template(path: str, content: bytes) -> Template | None:
    """None for what GitHub would not offer either: the chooser's config.yml, or a broken form."""
    if path.lower().endswith(".md"):
        return _markdown(path, "\n".join(content[:MAX_BYTES].decode("utf-8-sig", errors="replace").splitlines()))
    form = _header(content)
    if not form.body:
        return None
    submitted = [element for element in form.body if element.type != "markdown"]
    fields = [
        TemplateField(
            heading=element.attributes.label.strip(),
            placeholder=(element.attributes.value or element.attributes.placeholder).strip(),
        )
        for element in submitted
    ]
    lines = [line for element in submitted for line in element.attributes.value.split("\n")]
    ticks = [option for element in submitted for option in element.attributes.options if isinstance(option, _Option)]
    return _template(path, form, fields, lines + [option.label for option in ticks])


def _markdown(path: str, text: str) -> Template:
    front = _FRONT_MATTER.match(text)
    body = text[front.end() :] if front else text
    lines = body.split("\n")
    headings = []
    for token in MarkdownIt().disable("inline").parse(body):
        if token.type == "inline" and token.map:
            first = token.map[0]
            if lines[first].startswith("#"):
                headings.append((first, token.content))
            elif bold := _BOLD_LINE.fullmatch(lines[first].strip()):
                headings.append((first, bold[1]))
    starts = [start for start, _ in headings]
    fields = [
        TemplateField(heading=heading, placeholder=_COMMENT.sub("", "\n".join(lines[start + 1 : end])).strip())
        for (start, heading), end in zip(headings, [*starts[1:], len(lines)], strict=False)
    ]
    for start in starts:
        lines[start] = ""
    prose = [line for line in lines if not line.lstrip().startswith("```")]
    return _template(path, _header(front[1].encode()) if front else _Header(), fields, prose)


def _header(content: bytes) -> _Header:
    try:
        return msgspec.convert(load_as_text(content), _Header)
    except msgspec.ValidationError:
        return _Header()


def _template(path: str, header: _Header, fields: list[TemplateField], lines: list[str]) -> Template:
    listed = header.labels.split(",") if isinstance(header.labels, str) else header.labels
    labels = [label for each in listed for label in ((each,) if isinstance(each, str) else each)]
    return Template(
        name=header.name or basename(path).rpartition(".")[0],
        labels=_stripped(labels),
        fields=tuple(fields),
        boilerplate=_stripped(lines),
    )


def _stripped(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))
