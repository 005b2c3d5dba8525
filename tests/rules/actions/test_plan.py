from datetime import UTC, datetime

import pytest

from rules.actions.actions import (
    MANAGED_PARTS,
    AddLabels,
    CreateLabel,
    DeleteComment,
    Done,
    EditComment,
    PostComment,
    RemoveLabel,
)
from rules.actions.labels import MAX_CREATED_DAILY
from rules.actions.markers import TRIAGE, marked
from rules.actions.plan import plan
from rules.actions.situation import Situation
from rules.fixes.verdict import Fix
from rules.issue import Comment, Issue, LabelChange
from rules.label import Label, RepositoryLabels
from rules.provider.provider import Provider
from rules.provider.settings import Behaviours, Settings
from rules.reading.report import Report
from rules.triage import Triage

US = "tftriage[bot]"
STOCK = RepositoryLabels(existing=("Bug", "crash"))
OLD, NEW = (marked(TRIAGE, text, Issue(title="")) for text in ("Old", "New"))


def planned(
    issue=None, labels=(), comment=None, fix=None, source="c0ffee", repository_labels=STOCK, switches=None, **situation
):
    wanted = tuple(Label(name=it, why="") if isinstance(it, str) else it for it in labels)
    triage = Triage(report=Report(), labels=wanted, comment=comment, fix=fix or Fix(), source_commit=source)
    settings = Settings(behaviours=Behaviours(**switches or {}))
    provider = Provider(repository="a/b", name="b", prefix="b_", settings=settings)
    issue = Issue(number=1, title="", **issue or {})
    situation = Situation(
        issue=issue, triage=triage, provider=provider, login=US, repository_labels=repository_labels, **situation
    )
    return plan(situation, MANAGED_PARTS)


def did(*actions, **details):
    return tuple(Done(action=action, login=US, **details) for action in actions)


def changed(name, added, actor):
    return {"labels": (name,) if added else (), "label_changes": (LabelChange(name=name, added=added, actor=actor),)}


def ours(body=OLD, **details):
    return {"comments": (Comment(id=5, author=US, body=body, **details),)}


def test_labels_take_the_repositorys_case_and_are_not_added_twice():
    assert planned({"labels": ("CRASH",)}, ["bug", "crash"]) == [AddLabels(("Bug",))]


def test_creation_is_capped_and_needs_leave():
    nearly_spent = RepositoryLabels(created_today=MAX_CREATED_DAILY - 1)
    wanted = [Label(name="unchecked", why="", may_create=False), "first", "second"]
    assert planned(labels=wanted, repository_labels=nearly_spent) == [
        CreateLabel("first", "ededed", ""),
        AddLabels(("first",)),
    ]


def test_a_full_issue_gets_no_more_labels():
    assert planned({"labels": tuple(map(str, range(99)))}, ["bug", "crash"]) == [AddLabels(("Bug",))]


@pytest.mark.parametrize(
    ("issue", "done", "added"),
    [
        (changed("crash", False, "mona"), (), False),  # whoever had put it there
        ({}, did(AddLabels(("crash",))), False),
        (changed("crash", False, US), did(RemoveLabel("crash")), True),
        (changed("crash", False, "mona"), did(RemoveLabel("crash")), False),
        (changed("crash", False, US), did(RemoveLabel("crash"), asked_by="mona"), False),
    ],
)
def test_a_label_comes_back_only_if_we_chose_to_remove_it(issue, done, added):
    assert planned(issue, ["crash"], done=done) == [AddLabels(("crash",))] * added


@pytest.mark.parametrize(
    ("actor", "situation", "removed"),
    [
        (US, {"done": did(AddLabels(("crash",)))}, True),
        (US, {}, False),  # a person who shares our token
        ("mona", {"done": did(AddLabels(("crash",)))}, False),
        (US, {"done": did(AddLabels(("crash",)), asked_by="mona")}, False),
        (US, {"done": did(AddLabels(("crash",))), "source": None}, False),
        (US, {"done": did(AddLabels(("crash",))), "incomplete": True}, False),
        (US, {"done": did(AddLabels(("crash",))), "fix": Fix(problem="shallow")}, False),
    ],
)
def test_a_label_is_removed_only_if_it_is_ours_and_we_are_sure(actor, situation, removed):
    assert planned(changed("crash", True, actor), **situation) == [RemoveLabel("crash")] * removed


@pytest.mark.parametrize(
    ("issue", "done", "unasked", "asked"),
    [
        ({}, (), True, True),
        ({"state": "closed"}, (), False, False),
        ({"labels": ("Waiting-Response",)}, (), False, True),
        ({}, did(PostComment(OLD), comment_id=5), False, True),
        ({}, did(PostComment(OLD), comment_id=5) + did(DeleteComment(5, OLD)), True, True),
        ({"comments": (Comment(author="forger", body="<!-- tftriage:triage -->\nOld"),)}, (), True, True),
        (ours("Said by a person who shares our token"), (), True, True),
    ],
)
def test_when_a_comment_is_posted(issue, done, unasked, asked):
    assert planned(issue, comment="New", done=done) == [PostComment(NEW)] * unasked
    assert planned(issue, comment="New", done=done, asked=True) == [PostComment(NEW)] * asked


def test_a_comment_is_edited_only_when_it_differs_and_nobody_has_rewritten_it():
    assert planned(ours() | {"state": "closed"}, comment="New") == [EditComment(5, NEW, OLD)]
    assert planned(ours(NEW.replace("\n", "\r\n")), comment="New") == []
    assert planned(ours(), comment="New", source=None) == planned(ours(), source=None) == []
    rewritten = ours(edited_at=datetime(2024, 1, 1, tzinfo=UTC), editor="mona")
    assert planned(rewritten, comment="New") == []
    assert planned(rewritten, comment="New", asked=True) == [EditComment(5, NEW, OLD)]
