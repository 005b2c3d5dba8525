"""Version numbers as people type them, each with what it is the version of."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from rules.reading.text import line_after, line_before
from rules.releases import version_key

Subject = Literal["terraform", "provider", "other", "unknown", "unnamed"]

_MAX_MENTIONS = 200
_REACH = 120
# Starts at the first dot, which a search finds far faster than a digit.
_AFTER_MAJOR = re.compile(
    r"\.(?<=[0-9]\.)([0-9]{1,4})(?:\.([0-9]{1,4}))?(?:[- ]?((?ai:alpha|beta|rc|pre))[.-]?([0-9]{0,8})(?![a-z]))?"
    r"(?![0-9]|\.[0-9xX*])"
)
_MAJOR = re.compile(r"(?<![0-9])(?<![0-9]\.)[0-9]{1,3}$")
_WORD = re.compile(r"[a-z][a-z0-9_./-]*")
_TRAILING_NAME = re.compile(r"^ ?\([a-z/]{2,40}(?: provider)?\)")
_BLOCK_NAME = re.compile(r'[ ="]*+([\w-]+)')  # read backwards from the brace
_TO_NEXT_VERSION = re.compile(r"\b(?:in|on|with|at|to|for|since) (?:[a-z]+ ){0,2}v?\d+\.\d")
_LIST = re.compile(r"[\s,/&v-]*+(?:(?:and|or|to|through)[ v]*+)?")
_CONSTRAINT = re.compile(
    r"(?:[~<>^]=?|=[<>]|!=|[≥≤]|\b(?:(?:greater|higher|newer|later|less|lower|older) than|above|below|at least"
    r"|before|prior to|after|over"
    r"|latest (?:version )?is|(?:not|n't) (?:tested|tried)(?: on| with)?))[ \"'`]*(?:v|version )?$"
)
# What is said of a release's content tells nothing of what the reporter runs.
_HISTORY = re.compile(
    r"\b(?:added|introduced|released|shipped|implemented|deprecated|removed|renamed|changelog|notes|guide)"
    r" (?:in|with|for|of|since) (?:[\w`/]+ ){0,4}v?$"
)
_OF_THE_PROVIDER = re.compile(r"`? (?:version |release )?of (?:the|this|your) ((?:[\w/]+ )?(?:provider|plugin))\b")
_SAYS_PROVIDER = re.compile(
    r"\b(?:the|this|your|my|our|to|from|for|with|using|on|in|of|and|since|after|latest|new|current|up\w+ing) provider\b"
)
# What stands before these words is the complaint, not the name of what was upgraded.
_UPGRADE = re.compile(r"(?<!terraform )(?<!tofu )\b(?:up(?:grad|dat)(?:e|ed|ing)|bump(?:ed|ing)?) (?=to |from )")
_CLAUSE_END = re.compile(r"[;()]|[.,!] |\b(?:but|while|whereas|however|until|and (?!v?\d))")
_WORKS = re.compile(
    r"\b(?:work(?:s|ed|ing)?|fine|ok(?:ay)?|good|succe\w+|unaffected|not affected|no (?:issue|problem|error)s?"
    r"|fix(?:es|ed)|(?:re)?solve[sd](?! to)|help(?:s|ed)|(?:goes|went) away"
    r"|(?:not|n't) (?:happen|occur|present|reproduc|crash|fail)\w*)\b"
)
_FAILS = re.compile(
    r"(?:\bnot|n't|\bnt|never|no longer|stop\w*|\bnon)[ -](?:\w+ )?(?:work|fix|help|solve|resolve|ok|fine|succe)"
    r"|\b(?:broke\w*|breaks?|should|would|expected|still|work ?around)\b"
)
_UPGRADED_FROM = re.compile(
    r"\b(?:up(?:grad|dat)|bump|mov|migrat|went|switch)\w* (?:[\w`/]+ ){0,4}\(?from (?:\w+ ){0,3}[`'\"]?v?$"
    r"|^[` ]*from (?:version )?`?v?$"  # "to 3.2 from 3.1"
)
_AFTER_PREPOSITION = re.compile(r"\b(?:in|since|moving to) (?:version |release )?`?v?$")  # "a regression in v2.1.0"
_SENTENCE_END = re.compile(r"(?<!\bv)(?<!\bver)(?<!e\.g)[.!?;] ")
_SAYS_WHOSE = re.compile(r"provider|terraform")
_OUT_OF_DATE = re.compile(r"The latest version\s+is [\d.]+")

_TERRAFORM_WORDS = frozenset({"terraform", "tf", "opentofu", "tofu", "terraform-cli", "terraform_version", "core"})
# Words that may stand between a name and its version, or before a version with no name.
_FILLERS = frozenset(
    """v v. ver ver. version versions release cli is was are am i i'm we my the a of on in at to from with and or
    also both using use used tried tested latest newest current currently now since as well through up installed
    running it this that happens fails still same issue for but works worked fine broken broke upgraded upgrading
    downgrading upgrade update updated updating bump bumped bumping downgraded back reverting reverted rolling
    pinning pinned after before until than stable plugin resolves resolved locked actually crash crashes crashed
    crashing panics failing""".split()  # noqa: SIM905
)


class Mention(Struct, frozen=True):
    version: str
    subject: Subject  # "unknown" follows a word that may name something else; "unnamed" follows no name
    is_constraint: bool
    worked: bool  # said to be free of the problem
    is_complete: bool  # has all three numbers
    is_explicit: bool  # says "provider", or spells the name as code does; "Vault 1.9.0" may be the server


def read_mentions(text: str, provider_name: str, *, names_a_product: bool = False) -> Iterator[Mention]:
    """`names_a_product` says that something else goes by the provider's name and has versions: Vault's server."""
    text = _OUT_OF_DATE.sub("", text)
    previous_end = -1
    subject: Subject = "unnamed"
    for found in islice(_AFTER_MAJOR.finditer(text), _MAX_MENTIONS):
        major = _MAJOR.search(text, max(0, found.start() - 3), found.start())
        if not major:
            continue
        as_typed = line_before(text, major.start(), _REACH)
        line = as_typed.lower()
        if "://" in line.rpartition(" ")[2]:
            continue  # the version of a page that is linked to
        after = line_after(text, found.end(), _REACH).lower()
        gap = major.start() - previous_end
        follows_another = gap <= len(line) and previous_end >= 0
        label = line[len(line) - gap :] if follows_another else line
        trailing = _TRAILING_NAME.match(after)
        if _SAYS_WHOSE.search(sentence := _SENTENCE_END.split(label)[-1]):
            label = sentence
        elif upgrade := _UPGRADE.search(label):
            label = label[upgrade.start() :]
        named = _subject(_TRAILING_NAME.sub("", label) if follows_another else label, provider_name)
        if named == "unnamed" and not follows_another:
            named = _subject(_name_above(text, major.start() - len(as_typed), label), provider_name)
        if named == "unnamed" and trailing and (follows_another or _subject(trailing[0], provider_name) != "unknown"):
            named = _subject(trailing[0], provider_name)
        if owner := _OF_THE_PROVIDER.match(after):
            named = _subject(owner[1].replace("plugin", "provider"), provider_name)
        elif named == "unknown" and " " in (clause := label.rpartition(", ")[2].strip()):
            named = _subject(clause, provider_name)  # "Sorry, it is 3.1.0"
        # "1.2.0, 1.3.0" are versions of one thing; "1.2.0 with 3.1.0" are not.
        subject = subject if named == "unnamed" and follows_another and " with " not in label else named
        previous_end = found.end()
        minor, patch, stage, serial = found.groups()
        version = f"{int(major[0])}.{int(minor)}.{int(patch or 0)}" + (f"-{stage.lower()}{serial}" if stage else "")
        is_constraint = _CONSTRAINT.search(_without_arrows(label, follows_another)[-30:]) is not None
        is_constraint |= _HISTORY.search(label[-70:]) is not None
        in_code = f"/{provider_name}" if names_a_product else provider_name
        is_explicit = "provider" in line or in_code in as_typed or owner is not None
        yield Mention(
            version,
            subject,
            is_constraint,
            _worked(line if _LIST.fullmatch(label) else label, after),
            patch is not None,
            is_explicit,
        )


def could_be_terraform(version: str) -> bool:
    major, minor, *_ = version_key(version)
    return (major == 0 and minor <= 15) or (major == 1 and minor < 25)  # 0.15 led to 1.0; two minors come a year


def _name_above(text: str, line_start: int, label: str) -> str:
    """The block that a `version = ` is in, or a name alone on the line above."""
    above = text[max(0, line_start - _REACH) : max(0, line_start)].lower()
    if label.lstrip().startswith("version") and "=" in label:
        block = _BLOCK_NAME.match(above.rpartition("{")[0][::-1])
        return f"providers/{block[1][::-1]}" if block else ""
    line = above.removesuffix("\n").rpartition("\n")[2]
    return line if len(line.split()) <= 3 and not any(map(str.isdigit, line)) else ""


def _without_arrows(label: str, follows_another: bool) -> str:
    """Neither a quotation's `>` nor the arrow in "3.1 -> 3.2" is a constraint."""
    if follows_another:
        return "" if label.strip(" v") in (">", "->", "=>", "-->") else label
    return label.replace("->", "")


def _subject(label: str, provider_name: str) -> Subject:
    words = [word.rstrip("./-_").removesuffix("_v").removesuffix("-v") for word in _WORD.findall(label)]
    names = [word for word in words if word not in _FILLERS]
    if not names:
        return "terraform" if "cli" in words else "provider" if words[:1] == ["plugin"] else "unnamed"
    says_provider = names[-1] in ("provider", "providers")
    if says_provider and "and provider" in label and "terraform" in names:
        return "unnamed"  # both at once
    if says_provider and _SAYS_PROVIDER.search(label[max(0, label.rfind("provider") - 12) :]):
        return "provider"  # no name stands before the word
    if says_provider:
        names.pop()
    name = names[-1] if names else ""
    last = re.split(r"[/.]|provider-", name)[-1]
    if "cli" in words[words.index(name) if name else 0 :] and name not in _TERRAFORM_WORDS:
        return "other"
    if last.removesuffix("-beta").removesuffix("_provider").removesuffix("-provider") == provider_name:
        return "provider"
    if name in _TERRAFORM_WORDS or not name:
        return "provider" if says_provider else "terraform"
    if last != name:
        return "other"  # "hashicorp/random"
    letters = iter(provider_name)
    is_short_for_it = name[0] == provider_name[:1] and all(letter in letters for letter in name)  # "AZ", "ARM"
    is_ours = (is_short_for_it and len(name) > 1 and name != "go") or "".join(names[-2:]) == provider_name
    if is_ours or (says_provider and provider_name in names[-2:]):  # "ibm cloud provider"
        return "provider"
    return "unnamed" if _AFTER_PREPOSITION.search(label) else "unknown"


def _worked(before: str, after: str) -> bool:
    before = _CLAUSE_END.split(before)[-1]
    if _UPGRADED_FROM.search(before):
        return True
    clause, *later = _CLAUSE_END.split(after, maxsplit=2)
    if later and after.startswith(" (") and not any(map(str.isdigit, later[0])):
        clause = later[0]  # "3.87 (works)"
    if _TO_NEXT_VERSION.search(clause):
        clause = ""  # "3.2 - worked on 3.1"
    clause = f"{before} {clause}"
    return _WORKS.search(clause) is not None and _FAILS.search(clause) is None
