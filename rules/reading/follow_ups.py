"""What a later comment says: that the problem still happens, or that it is solved, and on which release.

A wrong reading withdraws good advice or closes a live bug. So whatever is quoted, asked, planned or doubted says
nothing, and neither does the outcome of anything but a change of the provider's version.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from rules.issue import Comment
from rules.provider.provider import Provider
from rules.reading.posts import Post, read_post
from rules.reading.report import Crash, FollowUp, Report
from rules.reading.version_mentions import Mention, could_be_terraform, read_mentions
from rules.reading.versions import printed_versions
from rules.releases import is_prerelease, version_key

Outcome = Literal["still_happens", "solved"]

_LONGEST = 20_000  # characters of a comment; the answer comes before any long paste
_LONGEST_PROSE = 3_000
# Words in an answer that names no version. In public threads, longer comments used these phrases of other things.
_LONGEST_ANSWER = 20
_LONGEST_AFTER_UPGRADE = 60

# Markdown's quotations and struck text, and the mail that an e-mail reply repeats.
_QUOTED = re.compile(r"^ {0,3}>.*|(?<!~)~~[^~\n]{1,500}~~|^On .{5,200}wrote:(?s:.*)", re.MULTILINE)
# A line such as `/fixed 4.17.0` counts as a command or not at all: its writer may not be allowed to use it.
_COMMAND = re.compile(r"^ {0,3}/[a-z-]+(?![^\s#:]).*", re.IGNORECASE | re.MULTILINE)
_IN_QUOTES = re.compile(r'["“][^"“”\n]{0,200} [^"“”\n]{0,200}["”]')
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\S))++[.!?]*+")
_CLAUSE_END = re.compile(r"[;,]| [-\u2013\u2014] |\b(?:but|however|though|although|whereas|while)\b")
_ANSWER_THEN_QUESTION = re.compile(r", (?:so |and )?(?:any|can|could|is|what|should|do|does|how)\b[^,]*\?$")

# From here to the end of its sentence, nothing is a report of what happened.
_DOUBT = re.compile(
    r"\b(?:if|whether|unless|once|in case|will|won't|would|should|might|may|maybe|perhaps|probably|possibly|hope\w*"
    r"|going to|gonna|plan(?:ning)? to|about to|need to|have to|want to|let me|let's|let you know|please|not sure"
    r"|unsure|no idea|don't know|guess|assum\w+|suppos\w+|wonder\w*|expect\w*(?= (?:it|this|that|to))|waiting|until"
    r"|think|believe|thought|says?|said|claims?|heard|apparently"
    r"|(?:can't|cannot|can not) (?:confirm|tell|verify|test|check))\b"
    r"|'ll\b"
)
_HEARSAY = re.compile(r"\b(?:according to|changelog|release notes)\b")
_NOT_TRIED = re.compile(
    r"(?:n't|\bnot|\bcannot|\bunable|\byet) (?:\w+ ){0,5}?(?:upgrad|update (?:the provider|to|yet)|tried|tested|try\b)"
    r"|\b(?:still|stuck) (?:on|using|running|pinned)\b|\bbefore (?:\w+ )?upgrad"
)

_PROBLEM = r"(?:error|issue|problem|crash|panic|bug|failure|result|behaviou?r|diff|drift|thing(?!s)|outcome|trace)s?"
_GO_WRONG = r"(?:happen|occur|crash|panic|fail|reproduc|appear|throw|error|break|hang)\w*"
_MEET = r"(?:see|seen|seeing|get|getting|got|hit|hitting|have|having|fac\w+|experienc\w+|encounter\w*|receiv\w+)"
_MEET_IT = rf"{_MEET} (?:it|this|that|(?:\w+ ){{0,3}}{_PROBLEM})"
_SOLVED = re.compile(
    rf"(?:n't|\bnot|\bcannot) (?:seem to |able to )?(?:{_GO_WRONG}|{_MEET_IT}).{{0,40}}\b(?:any ?more|now)\b"
    rf"|no longer (?:able to )?(?:{_GO_WRONG}|{_MEET}|an? {_PROBLEM}|present|there)|no more {_PROBLEM}"
    r"|\b(?:fix(?:ed|es)|(?:re)?solve[sd]|cured) (?:it|this|that|the|my|our)\b|did the trick|that (?:worked|helped)"
    rf"|\b(?:upgrad\w+|update) (?:\S+ ){{0,4}}(?:worked|helped)"
    rf"|(?:it|this|{_PROBLEM})(?: is|'s| has| are)? (?:now )?gone"
    r"|went away|disappeared|\bnow (?:it |everything )?work(?:s|ing)|\bwork(?:s|ed|ing) (?:\w+ ){0,3}(?:now|again)\b"
    r"|(?:\bis|'s|\bbeen|\bseems|\blooks|\bappears|\bconfirmed|^)\W*"
    r"(?:now |indeed |to be |all )?(?:fixed|(?:re)?solved)\b"
    r"(?! (?:by|in|via|with) (?:#|pr\b|http))|\bthe fix work(?:s|ed)|\b(?:all good|fine) now"
)
# These say that it is solved only beside an upgrade: "it works in the portal" does not.
_WORKS = re.compile(
    rf"\b(?:work(?:s|ed|ing)|(?:to|does) work|succe\w+|fine|all good|looks good)\b"
    rf"|\b(?:no|without(?: any)?) {_PROBLEM}\b"
    rf"|(?:n't|\bnot|\bcannot|\bunable to) (?:{_GO_WRONG}|{_MEET} (?:\w+ ){{0,2}}{_PROBLEM})"
)
_STILL = re.compile(
    rf"\bstill (?:\w+ ){{0,2}}?(?:{_GO_WRONG}|broken|present|there|exists?|persist\w*|affected|unable|can'?not|can't"
    rf"|{_MEET_IT}|(?:an?|the) {_PROBLEM}|the (?:same|case)|valid|relevant"
    r"|(?:not|\w+n't) (?:\w+ )?(?:work|support|accept)\w*|shows? (?:an? |the )?(?:diff|change|drift)|wants to|forces"
    r"|missing|rejected)\b"
    rf"|(?<!not the )(?<!by the )(?<!had the )\b(?:same|identical) (?:\w+ )?{_PROBLEM}\b(?! as (?:in )?(?:#|http))"
    rf"|\bsame here\b|\bpersist(?:s|ing)\b|{_PROBLEM} (?:remains|continues|(?:is|came) back|has returned|reappeared)"
    rf"|\b(?:continues? to|keeps) {_GO_WRONG}|\b{_GO_WRONG} again\b|\bno (?:luck|difference|joy|improvement)\b"
    r"|(?:n't|\bnot) (?:\w+ ){0,2}?(?:help|fix(?:ed)?|(?:re)?solved?|gone|change anything)\b|\bnothing (?:has )?changed"
)
# Likewise only beside an upgrade or a version.
_FAILS = re.compile(
    rf"\b(?:{_GO_WRONG}|broken|affected|no change|{_MEET} (?:it|this|the {_PROBLEM}))\b|(?:n't|\bnot) (?:\w+ )?work"
)
_NEGATED = re.compile(r"(?:n't|\bnot|\bnever|\bno longer|\bwithout) (?:\w+ ){0,3}$")
_NEW_PROBLEM = re.compile(rf"\b(?:different|another|new|other|unrelated|separate) (?:\w+ )?{_PROBLEM}\b")
_AFTER_ALL = re.compile(r"\b(?:now|after all|never ?mind|turns out|edit|update:|my (?:bad|mistake))")
_CORRECTION = re.compile(r"\b(?:i meant|correction|(?:actually|already) (?:on|using|running|was|it's|v?\d))")
_QUESTION_OR_SENTENCE = re.compile(r"\?|\b(?!v?\d|provider|version)[a-z]{2}", re.IGNORECASE)

_LATEST = re.compile(r"\b(?:latest|newest|most recent)\b(?! (?:version of )?(?:terraform(?! provider)|tf|opentofu))")
_UPGRADED = re.compile(
    r"\b(?:upgrad(?:ed|ing|e)|bump(?:ed|ing))\b"
    r"(?! (?:to |the |my |our )?(?:latest )?(?:terraform(?! provider)|tf|opentofu))"
    r"|\bupdat(?:ed|ing) (?:the |my |our )?(?:\w+ )?provider|\bafter (?:the )?updat(?:e|ing)(?! \w)"
    r"|\bnew(?:er)? (?:provider|version|release)\b"
)
_OTHER_REMEDY = re.compile(
    r"work.?around|downgrad|roll(?:ed|ing)? ?back|revert|going back|went back|ignore_changes|manually|by hand|portal"
    r"|\b(?:by|after|when) (?!upgrad|updat|bump|us|runn|mov|switch|test|try|apply)\w+ing\b|local build|your branch|#\d"
)
_OTHER_ATTEMPT = re.compile(
    r"\b(?:tried|changed|removed|added|deleted|updated|upgraded|(?:re)?set|another|different|with|i (?:fixed|solved))\b"
    r"|`|http|(?:^|, )(?!nothing|everything|working|seeing|getting|having|happening)\w+ing "
)
_ADVISES_A_RELEASE = re.compile(r"upgrad|latest|release|version|\d\.\d", re.IGNORECASE)


class _Clause(Struct, frozen=True):
    text: str
    mentions: list[Mention]


class Reply(Struct, frozen=True):
    """A person's comment, as plain text, with the traces in it."""

    comment: Comment
    text: str
    crashes: list[Crash]
    by_reporter: bool


def read_follow_ups(replies: Iterable[Reply], first: Report, provider: Provider) -> Iterator[FollowUp]:
    """`first` is the report that they follow."""
    other_advice = False
    for reply in replies:
        found = _follow_up(reply, first, provider)
        # After "try it without the tags", a bare "it still fails" is about the tags.
        if found and (found.version or found.upgraded or not (reply.by_reporter and other_advice)):
            yield found
        if not reply.by_reporter:
            other_advice = not (found or _ADVISES_A_RELEASE.search(reply.text, 0, _LONGEST_PROSE))


def _follow_up(reply: Reply, first: Report, provider: Provider) -> FollowUp | None:
    comment, crashes, by_reporter = reply.comment, reply.crashes, reply.by_reporter
    text = _COMMAND.sub("", _QUOTED.sub("", reply.text[:_LONGEST]))
    if not (by_reporter or crashes or _STILL.search(text.lower()) or _FAILS.search(text.lower())):
        return None
    post = read_post(text, "a comment", provider)
    clauses = list(_clauses(post.prose, provider))
    said = " , ".join(clause.text for clause in clauses)
    upgraded = bool(_UPGRADED.search(said) or _LATEST.search(said)) and not _NOT_TRIED.search(said)
    printed = printed_versions(post, provider)
    named = [each for clause in clauses for each in _tried(clause, first, provider)] + sorted(printed)
    outcome, version = _in_words(clauses, upgraded or bool(named), first, provider)
    version = version or max(named, key=version_key, default=None)

    if traces := [each for each in crashes if each.site and each is not first.crash and "+0x" in text]:
        same = [each for each in traces if _is_same_crash(each, first.crash)]
        if first.crash and first.crash.site and not same:
            return None
        if same and outcome != "solved":
            version = same[0].plugin_version or version
            outcome = outcome or ("still_happens" if version or upgraded else None)
    elif not outcome and version and _is_later(version, first) and _only_gives_a_version(post, said, first):
        outcome = "still_happens"

    if not outcome:
        return None
    is_brief = len(post.prose.split()) <= (_LONGEST_AFTER_UPGRADE if upgraded else _LONGEST_ANSWER)
    if by_reporter and not ((version or is_brief) and _is_about_a_release(outcome, version, upgraded, clauses, first)):
        return None
    if not version and upgraded and _LATEST.search(said) and comment.created_at:
        released = (each for each in provider.releases if each.date <= comment.created_at)
        version = max((it.version for it in released if not is_prerelease(it.version)), key=version_key, default=None)
    return FollowUp(outcome=outcome, version=version, upgraded=upgraded, by_reporter=by_reporter, at=comment.created_at)


def names_a_later_version(post: Post) -> bool:
    """Whether a version in this comment may be one that cured the problem, or that is yet to be tried."""
    prose = post.prose[:_LONGEST_PROSE].lower()
    tells = (_SOLVED.search(prose), _UPGRADED.search(prose), _DOUBT.search(prose) and "try" in prose)
    return any(tells) and not (_STILL.search(prose) or post.diagnostics)


def _clauses(prose: str, provider: Provider) -> Iterator[_Clause]:
    """Those that tell what happened."""
    prose = _IN_QUOTES.sub(" ", prose[:_LONGEST_PROSE]).lower().replace("\u2019", "'").replace("*", "")
    for sentence in _SENTENCE.findall(re.sub(r"\b(do|did|does|is|ca|have|has)nt\b", r"\1n't", prose)):
        sentence = _ANSWER_THEN_QUESTION.sub("", sentence)
        if sentence.rstrip("!").endswith("?") or _HEARSAY.search(sentence):
            continue
        for part in re.split(r"\bbut\b|;", sentence):
            told = part[: doubt.start()] if (doubt := _DOUBT.search(part)) else part
            if doubt and doubt[0] in ("if", "unless", "once"):  # "it works if …" has a condition
                told = told.rpartition(",")[0]
            for text in filter(str.strip, _CLAUSE_END.split(told)):
                yield _Clause(text.strip(), list(read_mentions(text, provider.name)))


def _tried(clause: _Clause, first: Report, provider: Provider) -> Iterator[str]:
    """The provider's versions that a clause names. One too new for the clone's tags counts if it may be the next."""
    newest = provider.releases.newest
    for mention in clause.mentions:
        if mention.is_constraint or mention.subject in ("terraform", "other"):
            continue
        release = provider.releases.find(mention.version)
        is_next = not newest or version_key(newest.version) < version_key(mention.version)
        if mention.subject == "provider":
            is_ours = bool(release) or is_next
        elif could_be_terraform(mention.version):
            is_ours = bool(release) and _major(mention.version) == _major(first.certain_version)
        else:
            is_ours = bool(release) or (is_next and _major(mention.version) == _major(first.certain_version))
        if is_ours and not re.search(rf"from v?{re.escape(mention.version.removesuffix('.0'))}\b", clause.text):
            yield release.version if release else mention.version


def _in_words(
    clauses: list[_Clause], tried_a_release: bool, first: Report, provider: Provider
) -> tuple[Outcome | None, str | None]:
    """With the version that the same clause names. Where a comment says both, the later release decides."""
    found: dict[Outcome, str | None] = {}
    has_last_word = False
    for clause in clauses:
        if outcome := _outcome(clause.text, tried_a_release):
            versions = [*_tried(clause, first, provider), found.get(outcome)]
            found[outcome] = max(filter(None, versions), key=version_key, default=None)
            has_last_word = outcome == "solved" and _AFTER_ALL.search(clause.text) is not None
    if len(found) < 2:
        return next(iter(found.items()), (None, None))
    works, fails = found["solved"], found["still_happens"]
    if works and fails and works != fails:
        has_last_word = version_key(works) > version_key(fails)
    elif works and not fails and first.certain_version and not _is_later(works, first):
        return None, None
    return ("solved", works) if has_last_word else ("still_happens", fails)


def _outcome(clause: str, tried_a_release: bool) -> Outcome | None:
    def says(pattern: re.Pattern[str]) -> bool:
        return any(not _NEGATED.search(clause, 0, found.start()) for found in pattern.finditer(clause))

    if _NEW_PROBLEM.search(clause):
        return None
    if says(_STILL):
        return "still_happens"
    if says(_SOLVED) or (tried_a_release and says(_WORKS)):
        return "solved"
    return "still_happens" if tried_a_release and says(_FAILS) else None


def _is_about_a_release(
    outcome: Outcome, version: str | None, upgraded: bool, clauses: list[_Clause], first: Report
) -> bool:
    """Rather than about a workaround, another program's version, an older release or a new problem."""
    said = " , ".join(clause.text for clause in clauses)
    if _NEW_PROBLEM.search(said) and (outcome == "solved" or not _STILL.search(said)):
        return False
    if version and first.certain_version and version_key(version) < version_key(first.certain_version):
        return False
    if outcome == "solved" and _OTHER_REMEDY.search(said):
        return False
    if version or upgraded:
        return True
    names_something_else = any(clause.mentions for clause in clauses)
    return not (names_something_else or any(each.search(said) for each in (_NOT_TRIED, _OTHER_REMEDY, _OTHER_ATTEMPT)))


def _only_gives_a_version(post: Post, said: str, first: Report) -> bool:
    """It corrects the report's version, or repeats the report's error under another."""
    repeats_the_error = any(each.text in first.errors[:1] for each in post.diagnostics)
    is_bare = not _QUESTION_OR_SENTENCE.search(post.prose)
    return repeats_the_error or is_bare or (bool(_CORRECTION.search(said)) and not _NOT_TRIED.search(said))


def _is_same_crash(crash: Crash, other: Crash | None) -> bool:
    """Lines move between releases, so the function and the kind of panic decide."""
    if not (other and other.site and crash.site):
        return False
    return crash.site.function == other.site.function and (
        crash.kind == other.kind or "unknown" in (crash.kind, other.kind)
    )


def _is_later(version: str, first: Report) -> bool:
    return first.certain_version is not None and version_key(version) > version_key(first.certain_version)


def _major(version: str | None) -> str | None:
    return version and version.partition(".")[0]
