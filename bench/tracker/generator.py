"""Issues in the order of their filing, as `tftriage sync --from` and `tftriage check` read them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import Any
from uuid import UUID

from bench.tracker import phrases
from bench.tracker.crashes import Site, panic_output, pick_site, same_site
from bench.tracker.material import Material, Page
from rules.history import History
from rules.provider.layout import path_of, service_of
from rules.releases import Release

# Judgements of a large provider's tracker.
KINDS = {"crash": 10, "bug": 52, "request": 32, "question": 6}
REPEATED_CRASHES = 0.4
OPEN_AT_FIRST, OPEN_AT_LAST = 0.02, 0.45  # of the oldest issues and the newest, which leaves a fifth open
RELEASES = 300  # the newest so many; a provider's first releases had few reporters

Fields = dict[str, Any]


class Generator:
    """The same seed and clone give the same issues."""

    def __init__(self, repository: str, history: History, seed: int) -> None:
        self._random = Random(seed)
        self.material = Material(repository, history, self._random)
        self._releases = self.material.releases[-RELEASES:]
        self._sites: list[Site] = []

    def issues(self, count: int) -> Iterator[Fields]:
        for index in range(count):
            [kind] = self._random.choices(list(KINDS), list(KINDS.values()))
            yield self.issue(index + 1, kind, index / count)

    def site(self) -> Site:
        return pick_site(self.material, self._random.choice(self._releases), self._random)

    def issue(self, number: int, kind: str, age: float, site: Site | None = None) -> Fields:
        """`age` runs from 0 at the first release to 1 at the last. A crash is at `site`, if one is given."""
        random, newest = self._random, min(int(age * len(self._releases)), len(self._releases) - 1)
        release = self._releases[max(0, newest - int(random.expovariate(0.4)))]
        if kind == "crash":
            site = site or self._site_at(release)
            release = site.release
        page = (site and self.material.page(release.commit, site.resource)) or self.material.popular_page(release)
        blanks = self._blanks(page, release)
        titles = {"crash": phrases.CRASH_TITLES, "request": phrases.REQUEST_TITLES, "question": phrases.QUESTION_TITLES}
        if kind == "request":
            blanks |= {"argument": blanks["later"], "words": blanks["later"].replace("_", " ")}
        sections = self._request(page, blanks) if kind == "request" else self._report(kind, page, blanks, site)
        form = "\n\n".join(f"### {heading}\n\n{text}" for heading, text in sections.items())
        created = self._releases[newest].date + timedelta(hours=1, seconds=number)
        is_open = random.random() < OPEN_AT_FIRST + (OPEN_AT_LAST - OPEN_AT_FIRST) * age**1.4
        comments = [self._comment(number, index, created, blanks) for index in range(int(random.expovariate(0.3)))]
        updated = comments[-1]["created_at"] if comments else created.isoformat()
        fields = {
            "number": number,
            "title": random.choice(titles.get(kind, phrases.BUG_TITLES)).format_map(blanks),
            "body": self._prose(blanks) if kind == "question" else form,
            "user": {"login": self._login()},
            "state": "open" if is_open else "closed",
            "labels": self._labels(kind, page, release),
            "reactions": {"+1": int(random.paretovariate(1.1)) - 1},
            "created_at": created.isoformat(),
            "updated_at": updated,
            "comments": comments,
        }
        if not is_open:
            fields |= {"closed_at": updated, "state_reason": random.choice(("completed", "completed", "not_planned"))}
        elif random.random() < 0.03:
            fields["closedByPullRequestsReferences"] = [{"number": 900_000 + number, "state": "OPEN"}]
        return fields

    def _site_at(self, release: Release) -> Site:
        if self._sites and self._random.random() < REPEATED_CRASHES:
            site = same_site(self.material, self._random.choice(self._sites[-30:]), release)
        else:
            site = pick_site(self.material, release, self._random)
        self._sites.append(site)
        return site

    def _blanks(self, page: Page, release: Release) -> Fields:
        random = self._random
        (argument, description), (other, _) = random.choices(page.arguments, k=2)
        today = self.material.page(self._releases[-1].commit, page.resource) or page
        added = sorted(dict(today.arguments).keys() - dict(page.arguments).keys())
        return {
            "resource": page.resource,
            "title": page.resource.partition("_")[2].replace("_", " ").title(),
            "argument": argument,
            "words": argument.replace("_", " "),
            "description": description,
            "other": other,
            # Half of what people ask for is added later.
            "later": random.choice(added) if added and random.random() < 0.5 else f"{other}_{argument}",
            "version": release.version,
            "earlier": self.material.history.releases.up_to(release.version)[-3:][0].version,
            "count": random.randint(3, 60),
            "name": f"rg-{random.getrandbits(24):x}",
            "uuid": UUID(int=random.getrandbits(128)),
            "code": "".join(map(random.choice, phrases.CODE_PARTS)),
            "value": random.choice(phrases.VALUES),
        }

    def _report(self, kind: str, page: Page, blanks: Fields, site: Site | None) -> dict[str, str]:
        random = self._random
        [error] = random.choices(list(phrases.ERRORS), list(phrases.ERRORS.values()))
        if kind == "framework error":
            error = phrases.INCONSISTENT_RESULT
        log_length = int(random.expovariate(0.05)) if random.random() < 0.3 else 0
        output = [phrases.LOG_LINE.format(minute=line % 60, **blanks) for line in range(log_length)]
        output.append(panic_output(self.material, site, random) if site else error.format_map(blanks))
        history = phrases.HISTORY.format_map(blanks) if random.random() < 0.06 else ""
        return {
            "Community Note": phrases.COMMUNITY_NOTE,
            "Terraform Version": f"1.{random.randrange(11)}.{random.randrange(6)}",
            f"{self.material.provider.name} Provider Version": random.choice(("", "", "", "v", "= ", "~> "))
            + blanks["version"],
            "Affected Resource(s)/Data Source(s)": page.resource,
            "Terraform Configuration Files": f"```hcl\n{page.example}```",
            "Debug Output/Panic Output": "```shell\n{}\n```".format("\n".join(output)),
            "Expected Behaviour": self._prose(blanks),
            "Actual Behaviour": f"{self._prose(blanks)} {history}",
            "Steps to Reproduce": "1. `terraform apply`",
        }

    def _request(self, page: Page, blanks: Fields) -> dict[str, str]:
        wanted = f'resource "{page.resource}" "example" {{\n  name = "example"\n  {blanks["later"]} = true\n}}'
        return {
            "Community Note": phrases.COMMUNITY_NOTE,
            "Description": f"Please add `{blanks['later']}`. {self._prose(blanks)}",
            "New or Affected Resource(s)/Data Source(s)": page.resource,
            "Potential Terraform Configuration": f"```hcl\n{wanted}\n```",
        }

    def _prose(self, blanks: Fields) -> str:
        return " ".join(self._random.sample(phrases.SENTENCES, self._random.randint(1, 4))).format_map(blanks)

    def _comment(self, number: int, index: int, created: datetime, blanks: Fields) -> Fields:
        return {
            "id": number * 1000 + index,
            "user": {"login": self._login()},
            "body": self._random.choice(phrases.COMMENTS).format(sentence=self._prose(blanks), **blanks),
            "created_at": (created + timedelta(days=index + 1)).isoformat(),
        }

    def _labels(self, kind: str, page: Page, release: Release) -> list[str]:
        """People get round to three in four."""
        labels = [{"request": "enhancement", "question": "question"}.get(kind, "bug")]
        labels += ["crash"] * (kind == "crash")
        if service := service_of(path_of(self.material.provider.resources[page.resource])):
            labels.append(f"service/{service}")
        if kind in ("bug", "crash"):
            major = f"v/{release.version.partition('.')[0]}.x"
            labels += (name for name in self.material.provider.label_names if name.startswith(major))
        return [label for label in labels if self._random.random() < 0.75]

    def _login(self) -> str:
        return f"user{self._random.randrange(5000)}"
