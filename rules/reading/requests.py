"""What a request asks for, as far as its own words show it. What those words name is for the schema to say."""

import re
from typing import Literal

from msgspec import Struct

from rules.language.names import split_words

LONGEST_TITLE = 256  # characters; GitHub's limit
LONGEST_PROSE = 2_000  # characters; people say what they want at the start
MAX_NAMES = 30  # in the prose; a text with more is a paste

Sought = Literal["resource", "data_source", "argument", "other"]  # the last is an ephemeral resource or the like


class RequestItem(Struct, frozen=True, omit_defaults=True):
    """One of the things that a title lists. All of it is the reporter's text."""

    words: tuple[str, ...]  # those that say something, in lower case, with those of `names`
    names: tuple[str, ...] = ()  # written as code: in backticks, in snake_case or camelCase, or as a --flag


class Request(Struct, frozen=True, kw_only=True, omit_defaults=True):
    words: tuple[str, ...] = ()  # every word of the title but those of `types`
    items: tuple[RequestItem, ...] = ()
    sought: tuple[Sought, ...] = ()  # what the title calls the thing
    types: tuple[str, ...] = ()  # the provider's resource types in the title, which need not exist
    other_types: tuple[str, ...] = ()  # likewise in the prose
    names: tuple[str, ...] = ()  # written as code in the prose
    asks: bool = False  # the title asks for something or misses it, rather than only naming it
    tried: bool = False  # the prose says that something is accepted and does not work
    in_use: bool = False  # the prose speaks of something that the reporter has, and of its limits


# Words that frame a request without saying what it is for.
FRAMING = frozenset(
    """a ability able about accept accepted add added adding addition additional adds allow allowed allowing allows
    also an and any are argument arguments as at attribute attributes available be block blocks bool boolean by can
    cannot capability choose choosing code config configurable configuration configure configured configuring
    control controlling could create created creating creation currently data datasource datasources define defining
    do does doesn enable enabled enabling enhancement expose exposed exposing feat feature features field fields
    flag for fr from functionality get has have how i idea implement implementation in include including into is it
    its kind kinds lack lacks let like manage management managing missed missing my need needed needs new no not of
    offer on option optional options or our parameter parameters pass please possibility possible product properties
    property proposal provide provided provider request requesting resource resources return returning rfe s set
    setting settings should so source sources specify specifying suggestion support supported supporting supports
    switching t terraform tf that the their there this through to turn type types unable unsupported up us use using
    value values via want way we with within would yet you""".split()  # noqa: SIM905
)
# With one of these, a title that names something that exists asks for it to work differently.
CHANGES = frozenset(
    """after all always automatic automatically before better but case change changed changes changing check clear
    computed consistent default defaults delete deleting deletion deprecate deprecated destroy destroying diff disable
    disabling docs document documentation drift drop dynamic dynamically each edit empty error example existing export
    extend fail fails force ignore import importing improve improved increase instead larger limit list longer make
    many map mark migrate migrating migration modify more move moving multiple null only optional other output override
    place rather recreate recreating recreation relax remove removing rename renaming replace replacement required
    sensitive separate several than unset update updated updates updating upgrade upgrading validate validation wait
    when without""".split()  # noqa: SIM905
)

# With one of these, a title asks for what it names. Without, that may be only what the prose is about.
ASKING = frozenset(
    """ability accept add added adding adds allow argument attribute block create enable expose field for implement
    lacks let manage missing need new no option parameter property provide set support supporting supports""".split()  # noqa: SIM905
)
# With one of these, a title is content with an attribute that can only be read.
READING = frozenset(
    """attribute attributes computed export exported exporting expose exposed exposing get missing output outputs read
    retrieve return returning""".split()  # noqa: SIM905
)

# "[Feature]", "[ABC-123]" or "Feature request:", but not "[acme_disk]".
_TAG = re.compile(
    r"^(?:\W{0,3}(?:\[[a-z0-9 /-]{1,25}\]|(?:[a-z]{1,20} request|feat|feature|enhancement|proposal)\s*[:-]))+",
    re.IGNORECASE,
)
# Remarks, reasons and comparisons, which are not among the things asked for.
_ASIDE = re.compile(
    r"\([^()_`]*\)|(?:, (?:for|to|so|which|as)| so that| because| since| such as| similar to| like in| as in)\b.*",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r",|&|\band\b|\bor\b|\s\+\s|`/`", re.IGNORECASE)
_CODE = re.compile(
    r"`([^`\n]{1,120}+)`"
    r"|(?<!\w)[\"“']([\w~][\w.~-]{0,80}+)[\"”']"
    r"|(?<![\w/.:=?&#-])(--[a-z][a-z0-9-]{2,60}+|[A-Za-z][A-Za-z0-9.]*+_[\w.]*\w|[a-z]{2,}+[A-Z][a-z]\w*+)"
)
_NAME = re.compile(r"[\w.~-]++")
_KEYWORDS = ("true", "false", "null", "data", "resource", "terraform")
_LINK = re.compile(r"https?://\S++")
_SOUGHT: dict[Sought, re.Pattern[str]] = {
    "data_source": re.compile(r"\bdata[ _-]?(?:sources?|resources?|lookups?|blocks?)\b|\bdata\.|\bd/", re.IGNORECASE),
    "resource": re.compile(r"(?<!data )\bresources?\b(?! group)", re.IGNORECASE),
    "other": re.compile(
        r"\bephemeral\b(?! (?!resource)[a-z]+\b(?!_))"
        r"|\blist resource|\b(?:new|provider) (?:action|function)s?\b(?! \w)",
        re.IGNORECASE,
    ),
    "argument": re.compile(
        r"\b(?:argument|attribute|block|field|flag|option|parameter|propert(?:y|ie)|value)s?\b", re.IGNORECASE
    ),
}
_ASKS = re.compile(
    r"\b(?:support|add|allow|accept|new|missing|lacks?|no|need|expose|implement|manage|provide|enable|let|ability"
    r"|request|feature|resources?|data ?sources?)",
    re.IGNORECASE,
)
_TRIED = re.compile(
    r"(?:\bnot|n't) (?:being |get(?:ting)? )?(?:appl[iy]|work|honou?r|sent|send|persist|sav[ei]|take effect)"
    r"|\b(?:is|are|gets?|silently|simply|just) ignored|\bno effect",
    re.IGNORECASE,
)
_IN_USE = re.compile(
    r"\b(?:is there|exists),? but|\b(?:I|we) (?:already )?use it|\b(?:just|only) (?:one|a single)\b|\bin.place\b"
    r"|\bchanging (?:it|this)\b|\bonly\b[^.]{0,60} (?:is|are) (?:accepted|allowed|valid)|\bit only (?:accepts|takes)",
    re.IGNORECASE,
)


def read_request(title: str, prose: str, prefix: str) -> Request:
    """`prefix` is how the provider's resource types begin."""
    type_name = re.compile(
        rf"(?:\b(?:data\.|[rd]/|resource_|data_source_)|\b)({re.escape(prefix)}[a-z0-9_]*[a-z0-9])\.?"
    )
    title, prose = title[:LONGEST_TITLE], _LINK.sub(" ", prose[:LONGEST_PROSE])
    bare = re.sub(r"\b[rd]/", " ", type_name.sub(" ", _TAG.sub("", title)))
    items = (_item(part) for part in _SEPARATOR.split(_ASIDE.sub(" ", bare)))
    # Its tag may say "[New data source]", and `data_source` is some resources' argument.
    unquoted = _CODE.sub(lambda name: " data." * name[0].strip("`").startswith(("data.", "d/")), title)
    return Request(
        words=split_words(bare),
        items=tuple(item for item in items if item.words or item.names),
        sought=tuple(sought for sought, pattern in _SOUGHT.items() if pattern.search(unquoted)),
        types=tuple(dict.fromkeys(type_name.findall(title))),
        other_types=tuple(dict.fromkeys(type_name.findall(prose)))[:MAX_NAMES],
        names=_names(type_name.sub(" ", prose))[:MAX_NAMES],
        tried=_TRIED.search(prose) is not None,
        in_use=_IN_USE.search(prose) is not None,
        asks=_ASKS.search(title) is not None,
    )


def _item(text: str) -> RequestItem:
    return RequestItem(tuple(word for word in split_words(text) if word not in FRAMING), _names(text))


def _names(text: str) -> tuple[str, ...]:
    """`size = "large"` holds two. Several words in backticks are a label in some user interface, not a name."""
    written = ("".join(groups) for groups in _CODE.findall(text))
    sides = (side.strip(" .\"'[]{}") for each in written for side in each.split("="))
    return tuple(dict.fromkeys(side for side in sides if _NAME.fullmatch(side) and side not in _KEYWORDS))
