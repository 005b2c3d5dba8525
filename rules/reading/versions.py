"""Which Terraform and which provider the reporter ran: evidence in order of rank, checked against the tags."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice

from msgspec import Struct

from rules.provider.provider import Provider
from rules.reading.frames import is_ours
from rules.reading.panics import BINARY, PRINTED_VERSION, crashed_plugins
from rules.reading.posts import DESCRIPTION, UNANSWERED, Post
from rules.reading.report import Crash, Fact
from rules.reading.sections import Role, may_mean_product, normal_heading
from rules.reading.text import line_before
from rules.reading.version_mentions import Mention, could_be_terraform, read_mentions
from rules.releases import is_version, major_of, version_key

_MAX_HITS = 200  # a log names its plugins on every line, and the same ones each time
_LONGEST_FIELD = 5_000
_LONGEST_ANSWER = 30  # characters; a longer comment may speak of any version
_NUMBER = rf"({PRINTED_VERSION})(?![0-9]|\.[0-9])"
_PRINTED_TERRAFORM = (
    re.compile(rf"Terraform(?: v|(?<=\[INFO\] Terraform) version: |(?<=\[INFO\]  Terraform) version: ){_NUMBER}"),
    re.compile(rf"OpenTofu(?: v| version: ){_NUMBER}"),
)
_PRINTED_BY = re.compile(r"(?:provider[ .](?:registry\.|$)|Install(?:ing|ed) |installed |Using |provider \")\S*$")
_USER_AGENT = re.compile(rf"terraform-provider-(?<= terraform-provider-)([\w-]{{1,60}}+)/{_NUMBER}(?!/)")
_CRASHED = "the crashed plugin's name"
_FRAMES = "the stack trace"
_FIELDS: tuple[Role, ...] = ("terraform_version", "provider_version", "versions")


class Versions(Struct, frozen=True):
    terraform: Fact | None
    provider: Fact | None
    worked_on: Fact | None
    unknown: str | None
    is_given: bool  # perhaps only in words that could be about something else; enough not to ask for it


class _Typed(Struct):
    """What one post says in its fields and sentences."""

    terraform: list[Mention]
    provider: list[Mention]
    sentences: list[Mention]
    loose: list[Mention]  # the sentences, unless a field was answered and so has the last word
    placeholders: set[str]
    doubted: set[str]  # those, and others that may not mean what their field says


def read_versions(
    title: str, posts: Sequence[Post], crash: Crash | None, correction: str | None, provider: Provider
) -> Versions:
    """`posts` are the reporter's, the one that holds the crash first."""
    typed = [_typed(post, title if post.where == DESCRIPTION else "", provider) for post in posts]
    mentions = [each for post in typed for each in (*post.provider, *post.sentences)]
    worked = {each.version for each in mentions if each.worked and each.subject in ("provider", "unnamed", "unknown")}
    found, unknown = _first_released(_provider_evidence(posts, typed, crash, correction, worked, provider), provider)
    terraform = next(_terraform_evidence(posts, typed), None)
    is_given = bool(found or unknown) or any(_may_be_ours(each, provider) for post in typed for each in post.loose)
    return Versions(terraform, found, _worked_on(worked, found, terraform, provider), unknown, is_given)


def _may_be_ours(mention: Mention, provider: Provider) -> bool:
    is_a_release = mention.is_complete and provider.releases.find(mention.version) is not None
    is_nameless = mention.subject in ("unnamed", "unknown") and not could_be_terraform(mention.version)
    return is_a_release and is_nameless and not (mention.is_constraint or mention.worked)


def _is_nameless_release(mention: Mention, provider: Provider) -> bool:
    is_a_release = mention.is_complete and provider.releases.find(mention.version) is not None
    return is_a_release and mention.subject == "unnamed" and not mention.is_constraint


@lru_cache(maxsize=16)
def _names_a_product(provider: Provider) -> bool:
    """A template that asks about "Vault Server Version" shows that "Vault 1.9.0" need not be the provider."""
    headings = (normal_heading(field.heading) for template in provider.templates for field in template.fields)
    lines = (normal_heading(line) for template in provider.templates for line in template.boilerplate)
    labels = (*headings, *(line for line in lines if "version" in line))
    return any(provider.name in label.split() and "provider" not in label for label in labels)


def _typed(post: Post, title: str, provider: Provider) -> _Typed:
    names_a_product = _names_a_product(provider)
    mentions_in = partial(read_mentions, provider_name=provider.name.lower(), names_a_product=names_a_product)
    in_terraform, in_provider, in_both = (list(mentions_in(post.answer(role)[:_LONGEST_FIELD])) for role in _FIELDS)
    fields = [each for each in post.blocks if each.role == "provider_version"]
    if explicit := [each.text for each in fields if not may_mean_product(each.heading, provider.name)]:
        in_provider = list(mentions_in("\n".join(explicit)[:_LONGEST_FIELD]))  # "Grafana Version" is then the server's
    everything = (*in_terraform, *in_provider, *in_both)
    terraform = [each for each in everything if each.subject == "terraform"]
    ours = [each for each in everything if each.subject == "provider"]
    if "provider" in (elsewhere := post.answer("other_version")[:_LONGEST_FIELD]):  # "SDK Version"
        ours += [each for each in mentions_in(elsewhere) if each.subject == "provider" and each.is_explicit]
    ours = [each for each in ours if each.is_explicit] or ours
    bare_terraform, bare_provider = _bare(in_terraform), _bare(in_provider)
    misplaced = [each for each in bare_terraform if not could_be_terraform(each.version)]
    if misplaced and bare_provider and all(could_be_terraform(each.version) for each in bare_provider):
        bare_terraform, bare_provider = bare_provider, bare_terraform  # the two fields were swapped
    for each in in_both:
        if each.subject == "unnamed":
            is_terraform = could_be_terraform(each.version) and not terraform and not bare_terraform
            (bare_terraform if is_terraform else bare_provider).append(each)
    ours += [each for each in terraform if not could_be_terraform(each.version) and each not in in_terraform]
    placeholders = _placeholders(post, provider)
    twice = {each.version for each in bare_terraform} & {each.version for each in bare_provider}
    doubted = placeholders | set(filter(could_be_terraform, twice))
    if names_a_product:
        doubted |= {each.version for each in ours if not each.is_explicit and each not in in_provider}
    if not explicit:
        doubted |= {each.version for each in in_provider}
    if not ours and not bare_provider:
        bare_provider = [each for each in misplaced if each.subject == "unnamed"]
        doubted |= {each.version for each in bare_provider}
    sentences = list(mentions_in(f"{title}\n{post.prose}"))
    loose = sentences if post.answer("provider_version") in UNANSWERED else []
    return _Typed(terraform + bare_terraform, ours + bare_provider, sentences, loose, placeholders, doubted)


def _bare(mentions: list[Mention]) -> list[Mention]:
    """Those that take their meaning from the field's heading."""
    if unnamed := [each for each in mentions if each.subject == "unnamed"]:
        return unnamed
    is_named = any(each.subject in ("terraform", "provider") for each in mentions)
    return [] if is_named else [each for each in mentions if each.subject == "unknown"]


def _placeholders(post: Post, provider: Provider) -> set[str]:
    """The versions that the form itself suggests, where they were left as the answer."""
    answers = {block.heading: block.text for block in post.blocks if block.role in _FIELDS}
    return {version for heading, version in _suggested(provider) if version in answers.get(heading, "")}


@lru_cache(maxsize=16)
def _suggested(provider: Provider) -> frozenset[tuple[str, str]]:
    return frozenset(
        (normal_heading(field.heading), mention.version)
        for template in provider.templates
        for field in template.fields
        for mention in read_mentions(field.placeholder, provider.name)
    )


def _terraform_evidence(posts: Sequence[Post], typed: list[_Typed]) -> Iterator[Fact]:
    for post, said in zip(posts, typed, strict=True):
        in_field = _exact(said.terraform)
        printed = [
            found[1]
            for pattern in _PRINTED_TERRAFORM
            for found in islice(pattern.finditer(post.text), _MAX_HITS)
            if not line_before(post.text, found.start(), 40).rstrip()[-1:].isalpha()
        ]
        in_sentences = _exact(each for each in said.sentences if each.subject == "terraform")
        for versions, where in (
            ([] if set(printed) <= set(in_field) else printed, "Terraform's own output"),
            (in_field, "the Terraform version field"),
            (in_sentences, post.where),
        ):
            if possible := [each for each in versions if could_be_terraform(each)]:
                newest = max(possible, key=version_key)
                yield Fact(newest, where, certain=newest not in said.doubted)


def _exact(mentions: Iterable[Mention]) -> list[str]:
    return [each.version for each in mentions if not (each.is_constraint or each.worked)]


def _provider_evidence(
    posts: Sequence[Post],
    typed: list[_Typed],
    crash: Crash | None,
    correction: str | None,
    worked: set[str],
    provider: Provider,
) -> Iterator[list[Fact]]:
    """Groups of equal rank, the best first."""
    if correction and is_version(correction):
        yield [Fact(correction.lstrip("vV"), "a correction")]
    if crash and crash.origin == "provider" and crash.plugin_version:
        yield [Fact(crash.plugin_version, _FRAMES if crash.version_in_frames else _CRASHED)]
    # Both editions may be installed, each at its own version.
    plugins = sorted((provider.name, *provider.aliases), key=lambda name: not crash or name != crash.plugin)
    for post, said in zip(posts, typed, strict=True):
        crashed = [each for each in crashed_plugins(post.text) if is_ours(each.name, provider)]
        yield [Fact(each.version, _CRASHED) for each in crashed if each.version]
        for plugin in plugins:
            printed = {*_loaded(post.text, plugin), *_printed(post.text, plugin)} - worked
            yield [Fact(each, "Terraform's own output", each not in said.placeholders) for each in printed]
        doubted = said.doubted | worked  # some fill in the version that they came from
        yield [Fact(each, "the provider version field", each not in doubted) for each in _exact(said.provider)]
        named = [each for each in said.sentences if each.subject == "provider"]
        named = [each for each in named if each.is_explicit] or named
        is_plain = all(each.is_complete and each.is_explicit for each in named)
        if not named and post.where != DESCRIPTION:  # a reply needs no name, as the question had it
            named = [each for each in said.sentences if each.subject == "unnamed" and each.is_complete]
            named = [each for each in named if not could_be_terraform(each.version)]
            is_plain = len(post.prose) < _LONGEST_ANSWER
        pinned, in_sentences = _pinned(post.configuration, provider), set(_exact(named))
        agreed = len({*in_sentences, *pinned}) == 1
        yield [Fact(each, post.where, agreed and is_plain) for each in in_sentences]
        yield [Fact(each, "the configuration's version constraint", agreed) for each in pinned - worked]
    # "Still happens in 5.5.0" names nothing, so it is a guess, and only where no other number competes.
    nameless = {each.version for said in typed for each in said.loose if _is_nameless_release(each, provider)}
    nameless -= {each.value for each in _terraform_evidence(posts, typed)}
    if len(nameless - worked) == 1:
        yield [Fact(each, DESCRIPTION, certain=False) for each in nameless - worked]


def release_named(text: str, provider: Provider) -> str | None:
    """The one release of the provider that a comment names, as in "same here on 3.24.0"."""
    mentions = read_mentions(text[:_LONGEST_FIELD].partition("goroutine ")[0], provider.name)
    ours = (each for each in mentions if each.subject not in ("terraform", "other"))
    releases = {release.version for version in _exact(ours) if (release := provider.releases.find(version))}
    return releases.pop() if len(releases) == 1 else None


def printed_versions(post: Post, provider: Provider) -> set[str]:
    """Those that Terraform printed, or that stand in a field for the provider's version."""
    in_field = read_mentions(post.answer("provider_version")[:_LONGEST_FIELD], provider.name)
    return {*_loaded(post.text, provider.name), *_printed(post.text, provider.name), *_exact(in_field)}


def _loaded(text: str, plugin: str) -> set[str]:
    """From the binaries and the User-Agent headers that a log names."""
    names = {found.groups() for pattern in (BINARY, _USER_AGENT) for found in islice(pattern.finditer(text), _MAX_HITS)}
    return {version for name, version in names if version and name.lower() == plugin}


def _printed(text: str, plugin: str) -> Iterator[str]:
    """From `terraform -v`, `terraform init` and lock files."""
    name = re.escape(plugin)
    printed = rf'{name}(?<=[/.]{name})(?: v|\) |(?<=/{name})" \{{\s{{1,40}}version {{1,20}}= "){_NUMBER}'
    for found in islice(re.finditer(printed, text), _MAX_HITS):
        before = line_before(text, found.start(), 120)
        if _PRINTED_BY.search(before) or "plugin for provider" in before:
            yield found[1]


def _pinned(configuration: str, provider: Provider) -> set[str]:
    """Exact constraints, in `required_providers` or the older `provider` block."""
    name = re.escape(provider.name)
    pinned = (
        rf'{name}(?<![\w-]{name})(?:(?:"? {{0,20}}=? {{0,20}}\{{)(?:[^{{}}]|\{{\s{{0,9}}\}}){{0,300}}?(?<![\w#] )'
        rf'\bversion)? {{0,20}}= {{0,9}}"=? ?v?([0-9]{{1,6}}\.[0-9]{{1,6}}(?:\.[0-9]{{1,6}})?(?:-rc[0-9]{{1,8}})?)"'
    )
    found = islice(re.finditer(pinned, configuration), _MAX_HITS)
    return {each[1] if each[1].count(".") > 1 or "-" in each[1] else f"{each[1]}.0" for each in found}


def _first_released(evidence: Iterable[list[Fact]], provider: Provider) -> tuple[Fact | None, str | None]:
    """The newest version of the best rank that gives one, and any version that only a fetch can confirm."""
    newest = provider.releases.newest
    guess: Fact | None = None
    is_own_build = False
    for facts in evidence:
        for fact in sorted(facts, key=lambda each: (each.certain, version_key(each.value)), reverse=True):
            release = provider.releases.find(fact.value)
            if release or not newest:
                version = release.version if release else fact.value
                is_disputed = is_own_build or (guess is not None and guess.value != version)
                if fact.certain:
                    return Fact(version, fact.where, not is_disputed), None
                guess = guess or Fact(version, fact.where, certain=False)
                break
            is_next = major_of(fact.value) <= major_of(newest.version) + 1
            if is_next and fact.certain and version_key(fact.value) > version_key(newest.version):
                return guess, fact.value
            is_own_build |= fact.where in (_CRASHED, _FRAMES)
    return guess, None


def _worked_on(worked: set[str], failing: Fact | None, terraform: Fact | None, provider: Provider) -> Fact | None:
    versions = [
        release.version if release else version
        for version in worked
        if (release := provider.releases.find(version)) or not provider.releases
        if not failing or version_key(version) < version_key(failing.value)
        # With no name beside it, a 1.x among a provider's 4.x is Terraform's.
        if not (terraform and failing and major_of(version) <= 1 and major_of(failing.value) > 2)
    ]
    return Fact(max(versions, key=version_key), DESCRIPTION) if versions else None
