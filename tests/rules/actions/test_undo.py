from rules.actions.actions import AddLabels, DeleteComment, Done, EditComment, PostComment, RemoveLabel, SetType
from rules.actions.markers import TRIAGE, marked
from rules.actions.undo import plan_undo
from rules.issue import Comment, Issue

OLD, NEW = (marked(TRIAGE, text, Issue(title="")) for text in ("old", "new"))


def undo(*actions, labels=(), body=None, existing=("bug", "v/3.x")):
    comments = (Comment(id=5, author="bot", body=body),) if body else ()
    done = [Done(action=action, login="bot", comment_id=5) for action in actions]
    return plan_undo(Issue(title="", labels=labels, comments=comments), done, done, existing)


def test_a_removed_label_comes_back_if_it_still_exists():
    assert undo(RemoveLabel("v/3.x")) == [AddLabels(("v/3.x",))]
    assert undo(RemoveLabel("v/3.x"), existing=()) == []


def test_a_label_that_came_and_went_needs_nothing():
    assert undo(AddLabels(("bug", "v/3.x")), RemoveLabel("v/3.x"), labels=("bug",)) == [RemoveLabel("bug")]


def test_an_edit_is_reversed_unless_a_later_one_followed():
    assert undo(EditComment(5, NEW, OLD), body=NEW) == [EditComment(5, OLD, NEW)]
    assert undo(EditComment(5, NEW, OLD), body=NEW.replace("new", "newer")) == []


def test_a_comment_that_was_posted_and_edited_is_deleted():
    assert undo(PostComment(OLD), EditComment(5, NEW, OLD), body=NEW) == [DeleteComment(5, NEW)]


def test_a_deleted_comment_comes_back_unless_it_was_a_double():
    assert undo(DeleteComment(4, OLD)) == [PostComment(OLD)]
    assert undo(DeleteComment(4, OLD), body=OLD) == []


def test_a_type_is_taken_off_unless_a_person_has_changed_it():
    done = [Done(action=SetType("Bug"), login="bot")]
    assert plan_undo(Issue(title="", type="Bug"), done, done, ()) == [SetType(None)]
    assert plan_undo(Issue(title="", type="Task"), done, done, ()) == []
    assert plan_undo(Issue(title="", type="Bug"), done, done, (), paused=True) == []
