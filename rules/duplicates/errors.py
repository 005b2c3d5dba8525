"""What a diagnostic says, once the reporter's own names and the wording common to all errors are gone."""

import re

from rules.language.words import MAX_CHARACTERS, words

MIN_WORDS = 3  # a judgement: fewer is a bare status, such as "invalid parameter"

_GENERIC = {
    r"inconsistent (?:result|final plan)|produced an? (?:invalid|unexpected)": "Terraform's check of any provider",
    r"plugin did not respond|plugin crashed|request cancelled": "every resource in flight when a plugin dies",
    r"deadline exceeded|context canceled|timeout while waiting|timed out|i/o timeout": "any slow operation",
    r"\b404\b|not ?found|does not exist": "anything deleted, or not yet visible",
    r"\b40[13]\b|forbidden|unauthori[sz]ed|authorization ?failed": "the reporter's own permissions",
    r"\b(?:429|50[0234])\b|internal ?server ?error|too ?many ?requests|quota": "the service's state that day",
    r"connection (?:reset|refused)|no such host|tls handshake": "the reporter's network",
    r"already exists|needs to be imported|operation ?in ?progress": "the reporter's own infrastructure",
    r"unsupported (?:argument|block|attribute)|invalid (?:resource type|data source)|be one of": "compared exactly",
    r"invalid (?:for_each|count|index|reference|function)|cycle:|undeclared": "a mistake in the configuration",
}
_IS_GENERIC = re.compile("|".join(_GENERIC).replace(" ", r"\s"))

# What SDKs and providers wrap around any cause.
_WRAPPING = frozenset(
    words(
        """autorest azure bad checking client code completion creating creation deleting deletion details finish group
        http id invalid making message name null original performing polling reading received request responding
        response retrieving returned sending service status subscription target unexpected updating waiting"""
    )
)
_PLACE = re.compile(r"\bwith [\w.\[\]\"-]++,|\bon \S++ line \d++[^\n]{0,200}+|^[ \t]*+\d++: [^\n]*+", re.MULTILINE)
_QUOTED = re.compile(r"""(?<![\w=])\\?["']([^\s"'\\]++)\\?["']""")
_PROPERTY = re.compile(r"[A-Za-z.]*[a-z][A-Z_][A-Za-z_.]*+")
_OWN_NAME = re.compile(r"[-/#@]|\d\d")  # a path, an SDK's method, a generated name or a number


def cause(error: str, resource_words: set[str]) -> str | None:
    """The words that set a diagnostic apart, sorted; None for one that unrelated bugs share."""
    error = error[:MAX_CHARACTERS]
    unquoted = _QUOTED.sub(_property, _PLACE.sub(" ", error))
    if is_generic(unquoted):
        return None
    kept = " ".join(token for token in re.split(r"[\s=\"]", unquoted) if not _OWN_NAME.search(token))
    telling = set(words(kept)) - _WRAPPING - resource_words
    return " ".join(sorted(telling)) if len(telling) >= MIN_WORDS else None


def is_generic(text: str) -> bool:
    return _IS_GENERIC.search(text.lower()) is not None


def _property(quoted: re.Match[str]) -> str:
    """One word in quotes is the reporter's name for something, unless it is spelled like a property."""
    return quoted[1] if len(quoted[1]) < 100 and _PROPERTY.fullmatch(quoted[1]) else " "
