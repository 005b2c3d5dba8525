"""Reading an issue, its comments and its logs into a Report."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from rules.issue import Case, Comment, Issue
from rules.provider.provider import Provider
from rules.reading.attributes import read_api_members, read_planned_changes
from rules.reading.diagnostics import read_diagnostics
from rules.reading.follow_ups import Reply, names_a_later_version, read_follow_ups
from rules.reading.frames import is_ours
from rules.reading.framework_errors import read_framework_errors
from rules.reading.kinds import read_kind
from rules.reading.links import log_ends, log_links
from rules.reading.panics import GO_PANIC, crashed_plugins
from rules.reading.posts import DESCRIPTION, Post, read_post
from rules.reading.report import Crash, Fact, Need, Report
from rules.reading.requests import Request, read_request
from rules.reading.resources import read_resources
from rules.reading.text import as_thread, is_by_reporter, line_before, plain
from rules.reading.traces import MAX_TRACES, read_crashes
from rules.reading.versions import Versions, read_versions, release_named

MAX_POST = 1_048_576  # characters; four times what GitHub holds, for files given to `check`
MAX_TEXT = 33_554_432  # searched for traces in one post or log; attachments reach 25 MB
MAX_ERRORS = 50
_MAX_TITLE = 1_000  # GitHub holds 256

_SAYS_IT_CRASHED = re.compile(
    r"Plugin did not respond|plugin crashed|Stack trace from the terraform-provider-|TERRAFORM CRASH"
)
# With the word before it, since what is deployed has plugins and providers too: "the CSI plugin crashes".
_CRASH_IN_WORDS = re.compile(
    r"p(?<!\wp)(?:rovider|lugin) (?:(?:version )?v?\d[\w.-]{1,20} )?(?:just |has |is )?(?:crash|panic)(?!\w*\?)"
)
_WORD_BEFORE = re.compile(r"([a-z]{1,40}) $")
_NO_NAME = frozenset({"the", "this", "your", "terraform", "tf", "and", "but", "then", "when", "latest", "causes"})


class _ThreadPart(Struct, frozen=True):
    """The description, a linked log or a person's comment."""

    text: str
    where: str
    by_reporter: bool
    crashes: list[Crash]
    comment: Comment | None
    is_log: bool = False


def read_report(case: Case, provider: Provider) -> Report:
    issue = as_thread(case.issue, plain(case.issue.body[:MAX_TEXT]))
    title = plain(issue.title[:_MAX_TITLE])
    parts = list(_thread_parts(issue, case, provider))
    own = [part for part in parts if part.by_reporter]
    crash = min((each for part in own for each in part.crashes), key=_rank, default=None)
    posts = [_post(part, provider) for part in own]
    by_relevance = _telling_the_version(own, posts, crash)
    versions = read_versions(title, by_relevance, crash, case.corrections.provider_version, provider)
    errors = _errors(posts)
    resources = read_resources(title, posts, errors, crash, provider)
    texts = [title, *(post.text for post in posts)]
    subject = next((fact.value for fact in resources.about if fact.certain), None)
    framework_errors = read_framework_errors(texts, provider, subject)
    says_it_crashed = not (crash and crash.frames) and _says_it_crashed(title, posts, provider)
    kind = read_kind(title, posts[0], errors, crash, provider)
    if says_it_crashed and (not kind or not kind.certain):
        kind = Fact("bug", "the crash")
    elif framework_errors and not (kind and kind.certain):
        kind = Fact("bug", "the error")
    needs = () if _is_elsewhere(crash, posts, provider) else tuple(_needs(kind, versions, crash, says_it_crashed, case))
    report = Report(
        kind=kind,
        terraform_version=versions.terraform,
        provider_version=versions.provider,
        worked_on=versions.worked_on,
        unknown_version=versions.unknown,
        resources=resources.about,
        data_sources=resources.data_sources,
        configured=resources.configured,
        crash=crash,
        other_crashes=_other_crashes((each for part in parts for each in part.crashes), crash),
        needs=needs,
        notes=tuple(dict.fromkeys(_notes(case, parts))),
        prose="\n".join(post.prose for post in posts if post.prose),
        errors=errors,
        configuration="\n".join(post.configuration for post in posts if post.configuration),
        framework_errors=framework_errors,
        planned_changes=read_planned_changes(texts),
        api_members=read_api_members(errors),
        request=Request() if crash else read_request(title, posts[0].prose, provider.prefix),
    )
    replies = (Reply(part.comment, part.text, part.crashes, part.by_reporter) for part in parts if part.comment)
    return replace(report, follow_ups=tuple(read_follow_ups(replies, report, provider)))


def _thread_parts(issue: Issue, case: Case, provider: Provider) -> Iterator[_ThreadPart]:
    def part(text: str, where: str, by_reporter: bool, comment: Comment | None = None) -> _ThreadPart:
        return _ThreadPart(text, where, by_reporter, read_crashes(text, provider, where), comment)

    yield part(issue.body, DESCRIPTION, True)
    for log in case.logs:
        where = "a linked log" if log.by_reporter else "a log that someone else linked"
        yield replace(part(plain(log.text[:MAX_TEXT]), where, log.by_reporter), is_log=True)
    said_by_others: set[str] = set()
    for comment in issue.comments:
        text = plain(comment.body[:MAX_TEXT])
        if is_by_reporter(comment, issue) and not comment.by_bot:
            yield part(_without_quotes(text, said_by_others), "the reporter's comment", True, comment)
            continue
        said_by_others.update(map(str.strip, text.split("\n")))
        if not comment.by_bot:
            other = part(text, "someone else's comment", False, comment)
            version = release_named(text, provider) if other.crashes else None
            yield replace(other, crashes=[replace(crash, commenter_version=version) for crash in other.crashes])


def _telling_the_version(parts: list[_ThreadPart], posts: list[Post], crash: Crash | None) -> list[Post]:
    """The versions beside the crash outrank those elsewhere, and what a log printed outranks what was typed."""
    telling = [
        (part, post)
        for part, post in zip(parts, posts, strict=True)
        if part.crashes or not (part.comment and names_a_later_version(post))
    ]
    telling.sort(key=lambda pair: (all(each is not crash for each in pair[0].crashes), not pair[0].is_log))
    return [post for _, post in telling]


def _without_quotes(text: str, said_by_others: set[str]) -> str:
    """A reply that quotes someone else's trace or version does not make it the reporter's."""
    lines = text.split("\n")
    return "\n".join(line for line in lines if line[:1] != ">" or line.lstrip("> ").strip() not in said_by_others)


def _post(part: _ThreadPart, provider: Provider) -> Post:
    text = part.text
    if not part.is_log:
        return read_post(text[:MAX_POST], part.where, provider)
    ends = log_ends(text)
    return Post(ends, part.where, [], "", "", list(read_diagnostics(ends, is_output=True)))


def _rank(crash: Crash) -> tuple[bool, ...]:
    """Lower is better: this provider's, with a site, with frames, and whole rather than quoted in part."""
    return crash.site is None, crash.origin != "provider", not crash.frames, crash.message is None


def _other_crashes(crashes: Iterable[Crash], reporters: Crash | None) -> tuple[Crash, ...]:
    by_place = {(reporters.site or reporters.frames[:1]): reporters} if reporters else {}
    for crash in sorted(crashes, key=_rank):
        if crash.frames:
            by_place.setdefault(crash.site or crash.frames[:1], crash)
    return tuple(crash for crash in by_place.values() if crash is not reporters)[:MAX_TRACES]


def _errors(posts: list[Post]) -> tuple[str, ...]:
    """A log's ERROR lines repeat the diagnostics, so they count only where there are none."""
    found = [each for post in posts for each in post.diagnostics]
    found = [each for each in found if not each.is_log_line] or found
    return tuple(dict.fromkeys(each.text for each in found if not each.is_bystander))[:MAX_ERRORS]


def _says_it_crashed(title: str, posts: list[Post], provider: Provider) -> bool:
    if GO_PANIC.search(title) or any(map(_SAYS_IT_CRASHED.search, (title, *(post.text for post in posts)))):
        return True
    words = f"{title}\n{posts[0].prose}".lower()
    whose = (_WORD_BEFORE.search(line_before(words, found.start(), 40)) for found in _CRASH_IN_WORDS.finditer(words))
    return any(not word or word[1] in _NO_NAME or provider.name.startswith(word[1]) for word in whose)


def _is_elsewhere(crash: Crash | None, posts: list[Post], provider: Provider) -> bool:
    if crash and crash.origin:
        return crash.origin != "provider"
    crashed = [plugin for post in posts for plugin in crashed_plugins(post.text)]
    return bool(crashed) and not any(is_ours(plugin.name, provider) for plugin in crashed)


def _needs(
    kind: Fact | None, versions: Versions, crash: Crash | None, says_it_crashed: bool, case: Case
) -> Iterator[Need]:
    if not kind or kind.value != "bug" or not kind.certain:
        return
    if not case.logs and any(link.by_reporter for link in log_links(case.issue)):
        return  # the log that was not followed may hold both
    if not versions.is_given:
        yield "provider_version"
    if (says_it_crashed or crash) and not (crash and crash.frames):
        yield "panic_output"


def _notes(case: Case, parts: list[_ThreadPart]) -> Iterator[str]:
    yield from (log.problem for log in case.logs if log.problem)
    texts = (case.issue.body, *(log.text for log in case.logs), *(comment.body for comment in case.issue.comments))
    if any(len(text) > MAX_TEXT for text in texts):
        yield f"Only the first {MAX_TEXT:,} characters of a text were read."
    if any(len(part.text) > MAX_POST and not part.is_log for part in parts):
        yield f"Past its first {MAX_POST:,} characters, a post was searched for stack traces only."
    if any(len(part.crashes) >= MAX_TRACES for part in parts):
        yield f"Only the first {MAX_TRACES} stack traces of a text were read."
