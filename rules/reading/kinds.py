"""Telling a bug report from a request, a remark on the documentation and a question, whichever form it came on."""

import re
from collections.abc import Sequence

from rules.provider.provider import Provider
from rules.reading.posts import Post, is_blank
from rules.reading.report import Crash, Fact, Kind
from rules.reading.sections import normal_heading

_LONGEST_PROSE = 3_000  # people say what they want at the start
_TAG = re.compile(r"\W{0,3}([a-z ]{3,25}?) ?(?:[\]:)]|- )")
# Any other word makes the tag a subject: "Feature registration: times out".
_TAG_PADDING = re.compile(
    r"\b(?:request|report|issue|new|suggestion|improvement|update|fix|error|needed|wanted|provider)\b"
)
# The words of title tags, template names and the labels that templates add.
_KIND_WORDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("documentation", re.compile(r"\b(?:docs?|documentation)\b")),
    ("question", re.compile(r"\b(?:question|help)\b")),
    ("feature", re.compile(r"\b(?:feat|feature|enhancement|fr|rfe|proposal|new (?:resource|data ?source|service))\b")),
    ("bug", re.compile(r"\b(?:bug|crash|regression)\b")),
)
_DOCUMENTATION_TITLE = re.compile(
    r"^(?:docs?|documentation|document)\b(?! ?(?:db|intelligence))|\bundocumented\b|\bnot documented\b"
    r"|\btypos?\b(?!.{0,40}\b(?:error|message|code|schema|validation)\b)"
    r"|\b(?:docs|documentation|doc page) (?:for|of|on|is|are|says?|has|missing|lacks?|error|issue|wrong|incorrect)\b"
    r"|\b(?:in|from|update|improve|fix|clarify|wrong|incorrect|missing|outdated|misleading) "
    r"(?:the )?(?:docs|documentation)\b(?! (?:url|link|field|block|part))"
)
_QUESTION_TITLE = re.compile(
    r"^(?:how (?:to|do|does|can|should)|is (?:it possible|there (?:a|any) way)|can (?:i|we|you)|what(?:'s| is| are))\b"
)
_FEATURE_TITLE = re.compile(
    r"(?:^|[:-] )(?:please )?(?:(?:support|add|allow|expose|implement)(?![\w-])|ability to|option to|request for)"
    r"|^(?:let|manage|provide) |^(?:new )?(?:resources?|data[ _-]?sources?) (?:for|to) "
    r"|\bfeature request\b|\b(?:add|missing|needs?) support\b|\bsupport for\b"
)
_STATEMENT = re.compile(
    r"\b(?:is|are|was|were|gets?|keeps?|has|does|causes|returns|not|no longer|never|lost|removed|dropped)\b|n't\b"
)
_CLAUSE = re.compile(r" (?:that|which|when|where|if|so|as|because|since|whether|while|after|before) |[(,]")
# Said both of what was never built and of what is broken.
_LACKS = re.compile(r"(?:not|n't|no) support|\bmissing (?:argument|attribute|property|option|field)|^please\b")
_MISSES = re.compile(r"^missing (?!required)|\blacks\b|\bmissing (?:from|in) the provider")
_FEATURE_PROSE = re.compile(
    r"would be (?:\w+ )?(?:nice|great|useful|helpful)|please add|(?:is|as) (?:more of )?a feature request"
    r"|add support for|could (?:it|this|that) be added"
    r"|(?:would|'d) (?:like|love) to (?:be able|see|request|have|manage|control|configure|set)"
)
_QUESTION_PROSE = re.compile(r"\bhow (?:do|can|should) (?:i|we)\b|is there (?:a|any) way|(?:just|is) a question")
_FAILURE = re.compile(
    r"\b(?:fail|error|crash|panic|bug\b|broke|unexpected|incorrect|regression|inconsistent|perpetual|drift|hang[si]"
    r"|time[sd]? ?out|re-?creat|(?:always|gets?) replaced"
    r"|forces? (?:a )?(?:new|replace)|not work|n't work|ignored|unable to|exception)"
)
_NOT_SUPPORTED_YET = re.compile(
    r"Unsupported (?:argument|block type|attribute)|to be one of"
    r"|Invalid (?:resource type|data)"
)
_FORM_HEADINGS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("feature", re.compile(r"^potential terraform|^new or affected|use.cases?|^proposal|feature|solution you")),
    ("bug", re.compile(r"^actual |to reproduce|^(?:debug|panic) output|describe the bug|what happened")),
)


def read_kind(title: str, post: Post, errors: Sequence[str], crash: Crash | None, provider: Provider) -> Fact | None:
    if crash:
        return Fact("bug", "the crash")
    title = title.lower().strip()
    tag = _TAG.match(title)
    tagged = _tagged(tag[1]) if tag else None
    if tagged and tagged != "bug":  # the bug form writes its own tag, whatever is filed on it
        is_a_cry = tagged == "question" and "help" in title[:8] and bool(errors or _FAILURE.search(title))
        return Fact(tagged, "the title", certain=not is_a_cry)
    title = title[tag.end() :].lstrip(": ") if tag and tagged else title
    form = _form(post, provider)
    fails = any(not _NOT_SUPPORTED_YET.search(error) for error in errors)
    if _DOCUMENTATION_TITLE.search(title) and not fails:
        return Fact("documentation", "the title")
    if form and form != "bug":
        return Fact(form, "the template")
    says_it_fails = _FAILURE.search(title) is not None
    prose = post.prose[:_LONGEST_PROSE].lower()
    if not fails and not says_it_fails:
        tells_of_failure = _FAILURE.search(prose) is not None
        if _FEATURE_TITLE.search(title) and _is_an_order(title):
            return Fact("feature", "the title", certain=not tells_of_failure)
        if _QUESTION_TITLE.match(title):
            return Fact("question", "the title", certain=not tells_of_failure)
        if not tells_of_failure:
            if _FEATURE_PROSE.search(prose):
                return Fact("feature", "the description", certain=False)
            if not form and _MISSES.search(title):
                return Fact("feature", "the title", certain=False)
            if title.endswith("?") or _QUESTION_PROSE.search(prose):
                return Fact("question", "the description", certain=False)
    if form:
        could_be_a_request = not (fails or says_it_fails) and (_LACKS.search(title) or _FEATURE_TITLE.search(title))
        return Fact("bug", "the template", certain=not could_be_a_request)
    if tagged:
        return Fact("bug", "the title")
    if errors:
        return Fact("bug", "the error", certain=fails and any(error.startswith("Error: ") for error in errors))
    is_about_terraform = any(word in title + prose for word in (provider.name, "terraform"))
    if is_about_terraform and (says_it_fails or _FAILURE.search(prose)):
        return Fact("bug", "the description", certain=False)
    return None


def _kind_named(words: str) -> Kind | None:
    return next((kind for kind, pattern in _KIND_WORDS if pattern.search(words)), None)


def _is_an_order(title: str) -> bool:
    """With a verb of its own, the title's first word was a noun: "Allow rules are deleted"."""
    return _STATEMENT.search(_CLAUSE.split(title.removesuffix(" is missing"))[0]) is None


def _tagged(tag: str) -> Kind | None:
    rest = tag
    for _, pattern in _KIND_WORDS:
        rest = pattern.sub("", rest)
    return None if _TAG_PADDING.sub("", rest).strip() else _kind_named(tag)


def _form(post: Post, provider: Provider) -> Kind | None:
    """The kind of the form that was filled in. One sent in blank says nothing."""
    if is_blank(post, provider):
        return None
    headings = {block.heading for block in post.blocks}
    shared = sorted(
        (len(headings & {normal_heading(field.heading) for field in template.fields}), index)
        for index, template in enumerate(provider.templates)
    )
    if shared and shared[-1][0] > 1 and (len(shared) == 1 or shared[-1][0] > shared[-2][0]):
        template = provider.templates[shared[-1][1]]
        if kind := _kind_named(" ".join((template.name, *template.labels)).lower()):
            return kind
    return next((kind for kind, pattern in _FORM_HEADINGS if any(map(pattern.search, headings))), None)
