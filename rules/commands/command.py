"""What a command is, what it is decided from, and what comes of it."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from rules.actions.actions import Action
from rules.comment.links import RepositoryPages
from rules.issue import Corrections, Issue
from rules.label import Conventions
from rules.provider.provider import Provider
from rules.queries.catalog import Answer
from rules.triage import Triage

Result = Literal["done", "mistake", "not_allowed", "refused_by_github", "switched_off"]


class Mistake(Exception):
    """A sentence for whoever typed the command, in which `backticks` mark code."""


class Target(Struct, frozen=True, kw_only=True):
    """What a number in a command turned out to be."""

    number: int
    kind: Literal["issue", "merged pull request", "unmerged pull request", "nothing"]
    id: int = 0
    corrections: Corrections = Corrections()


class Context(Struct, frozen=True, kw_only=True):
    issue: Issue  # as the commands before this one left it
    corrections: Corrections
    provider: Provider
    conventions: Conventions
    pages: RepositoryPages
    is_triager: bool
    written_at: datetime | None = None
    triage: Callable[[], Triage]  # with the corrections so far
    answer: Callable[[str], Answer]  # from this repository's issues alone
    targets: tuple[Target, ...] = ()  # what the argument names, then each issue that it is a duplicate of in turn


class Outcome(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It is stored before any of it is sent, so that a command that is cut short goes on and is not decided anew."""

    result: Result = "done"
    corrections: Corrections | None = None  # this issue's, where they change
    other_corrections: dict[int, Corrections] = field(default_factory=dict)
    actions: tuple[Action, ...] = ()
    reply: str | None = None  # Markdown
    # From now on the bot looks after the issue, however old it is. Stored outcomes have the older name.
    manages: bool = field(default=False, name="tends")
    insists: bool = False  # the comment is written even where a person deleted or rewrote it


class Command(Struct, frozen=True, kw_only=True):
    name: str  # one word or two
    argument: str = ""  # as the help shows it
    for_author: bool = False  # triagers may run every command
    help: str
    undo: str = ""  # empty where there is nothing to take back
    decide: Callable[[str, Context], Outcome]  # takes the argument, and raises Mistake
    looks_up: bool = False  # it needs `Context.targets`
    corrects: bool = False  # it counts as a correction of the bot
    switches: bool = False  # it starts or stops the bot's writing on the issue
    survives_transfer: bool = False  # it still makes sense in another repository

    @property
    def lasts(self) -> bool:
        """Whether the bot must remember it."""
        return self.corrects or self.switches

    @property
    def syntax(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()

    @property
    def who(self) -> str:
        return "author, triager" if self.for_author else "triager"
