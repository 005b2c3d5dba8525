"""Templates, and the filters by which other people's text stays text in them."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from aiohttp import web
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from yarl import URL

from rules.actions.markers import text_of
from rules.backtest import UNRELEASED
from rules.comment.details import DETAILS_START
from rules.fixes.verdict import Verdict
from rules.labels.panic import site_scope
from rules.markup import counted, one_line, spans
from rules.queries.listing import site_name
from rules.queries.parser import quoted
from rules.queries.qualifiers import QUALIFIERS, SORT_KEYS
from rules.queries.worklists import WORKLISTS

_HERE = Path(__file__).parent
_ASSET_TYPES = {"dashboard.css": "text/css", "dashboard.js": "text/javascript", "icon.svg": "image/svg+xml"}
ASSETS = {name: ((_HERE / "static" / name).read_bytes(), kind) for name, kind in _ASSET_TYPES.items()}

# Each verdict's words without a release, and with one.
_VERDICTS: dict[Verdict, tuple[str, str]] = {
    "fixed": ("Fixed", "Fixed in v{}"),
    "fixed_unreleased": ("Fixed, not yet released", "Fixed, not yet released"),
    "possibly_fixed": ("Possibly fixed", "Possibly fixed in v{}"),
    "regression": ("Regression", "Regression of v{}’s fix"),
    "present": ("Still present", "Still present"),
    "unknown": ("No verdict", "No verdict"),
}
_REFERENCE = re.compile(r"(?<![\w&])#([0-9]{1,10})\b")


def html(template: str, status: int = 200, **values: Any) -> web.Response:
    return web.Response(status=status, text=_templates.get_template(template).render(values), content_type="text/html")


def json(value: object, status: int = 200) -> web.Response:
    return web.Response(status=status, body=msgspec.json.encode(value), content_type="application/json")


def _sentence(text: str) -> Markup:
    return Markup().join(Markup("<code>{}</code>").format(part) if is_code else part for part, is_code in spans(text))


def _headline(text: str) -> Markup:
    """With code spans, as GitHub shows a title."""
    text = one_line(text).strip() or "(no title)"
    return escape(text) if text.count("`") % 2 else _sentence(text)


def _change_title(subject: str) -> Markup:
    """Without the number that GitHub adds when it squashes, since that is shown as a link."""
    return _headline(re.sub(r" \(#\d+\)$", "", subject)) if subject else Markup()


def _comment(body: str, github: str) -> Markup:
    """One of our comments, much as GitHub shows it. Its folded part is the only HTML that gets through."""
    shown, _, folded = text_of(body).partition(DETAILS_START)
    rendered = _markdown.render(shown, {"github": github})
    if folded:
        inside = _markdown.render(folded.removesuffix("</details>"), {"github": github})
        rendered += f"{DETAILS_START}{inside}</details>"
    return Markup(rendered)


def _text_with_references(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: Any) -> str:
    text = str(escape(tokens[index].content))
    if index and tokens[index - 1].type == "link_open":
        return text
    return _REFERENCE.sub(lambda found: f'<a href="{escape(env["github"])}/issues/{found[1]}">{found[0]}</a>', text)


def _verdict(verdict: Verdict, release: str | None = None) -> str:
    return _VERDICTS[verdict][bool(release)].format(release)


def _asset(name: str) -> str:
    """The address changes with the content, so browsers may keep it."""
    return f"/static/{name}?v={hashlib.sha256(ASSETS[name][0]).hexdigest()[:10]}"


_markdown = MarkdownIt("js-default").disable("image")
_markdown.add_render_rule("text", _text_with_references)

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    sentence=_sentence,
    headline=_headline,
    comment=_comment,
    verdict=_verdict,
    counted=counted,
    one_line=one_line,
    quoted=quoted,
    change_title=_change_title,
    site_name=lambda frame: site_name(site_scope(frame), frame.function),
    thousands="{:,}".format,
    moment=lambda at: f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC",
)
_templates.globals.update(
    asset=_asset, URL=URL, WORKLISTS=WORKLISTS, QUALIFIERS=QUALIFIERS, SORT_KEYS=SORT_KEYS, UNRELEASED=UNRELEASED
)
