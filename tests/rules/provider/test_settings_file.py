import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.provider.settings import SETTINGS_PATH, Behaviours, Settings
from rules.provider.settings_file import SettingsFile, settings_in_force

GOOD = "labels:\n  bug: defect\nservices:\nwaiting_labels: []\nbehaviours:\n  comment: no\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize("content", [GOOD.encode(), GOOD.replace("\n", "\r\n").encode("utf-8-sig")])
def test_entries_are_laid_over_the_base(content):
    base = Settings(labels={"crash": "panic"}, behaviours=Behaviours(fixes=False))
    assert SettingsFile(content).over(base) == Settings(
        labels={"crash": "panic", "bug": "defect"}, waiting_labels=(), behaviours=Behaviours(fixes=False, comment=False)
    )


@pytest.mark.parametrize("content", [b"", b"# nothing yet\n", b"---\n"])
def test_an_empty_file_is_good(content):
    assert SettingsFile(content).problems == []


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"labels:\n\tbug: x", 2, "cannot start any token"),
        (b"labels: {}\nbehaviors: {}", 2, "did you mean `behaviours`?"),
        (b"behaviours:\n  fixes: true\n  comments: false", 3, "did you mean `comment`?"),
        (b"behaviours:\n  comment: maybe", 2, "`behaviours.comment` must be true or false"),
        (b"labels:\n  bug: a\n  crash: " + b"x" * 51, 3, "1 to 50 characters"),
        (b"labels:\n  bug:", 2, "1 to 50 characters"),
        (b"labels:\n  bug: 2024-13-45", 2, "1 to 50 characters"),
        (b"labels:\n  bug: !!python/name:len", 2, "1 to 50 characters"),
        (b"labels:\n  bug: a\n  bug: b", 3, "already set on line 2"),
        (b"labels: [bug]", 1, "`name: new name` entries"),
        (b"waiting_labels: waiting", 1, "a list of label names"),
        (b"waiting_labels: {}", 1, "a list of label names"),
        (b"- labels", 1, "`setting: value` entries"),
        (b"labels:\n  bug: caf\xe9 noir", 2, "UTF-8"),
        (BOMB.encode(), 14, "expands to more than"),
        (b"labels: &a [*a]", 1, "expands to more than"),
        (b"[" * 100 + b"]" * 100, 1, "nested more than"),
        (b"#" * 600_000, 1, "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_line(content, line, cause):
    [problem] = SettingsFile(content).problems
    assert problem.line == line
    assert cause in problem.cause


PIECES = ["labels", "behaviours", "comment", "waiting_labels", ": ", "\n", "  ", "- ", "[", "]", "{", "}", "&a ", "*a"]
PIECES += ["<<", "!!int ", "!!bool ", "!!timestamp ", "!!set ", "? ", "x", "1", "no", "~", "---"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_file_gives_settings_and_problems_on_its_own_lines(pieces):
    text = "".join(pieces)
    file = SettingsFile(text.encode())
    assert isinstance(file.over(Settings()), Settings)
    assert all(1 <= problem.line <= text.count("\n") + 2 for problem in file.problems)


@pytest.mark.parametrize(
    "content",
    [
        "behaviours:\n  comment: false\nlables:\n  bug: defect\n",
        "behaviours:\n\tcomment: false\n",
        "behaviors:\n  comment: false\n",
        "behaviours:\n  comments: no\n  # labels: false\n",
        "behaviours: {comment: 'false'",
        "behaviours:\n  comment:false\n",
        "comment: Off\n",
        "comment: disabled\n",
        "behaviours:\n  comment: flase\n",
        "behaviours:\n  comment: 0\n",
    ],
)
def test_an_off_switch_holds_in_a_broken_file_that_has_no_good_revision(builder, open_history, content):
    builder.commit("Add settings", {SETTINGS_PATH: content})
    in_force, problem = settings_in_force(open_history(), Settings())
    assert in_force.behaviours == Behaviours(comment=False)
    assert problem.startswith(f"{SETTINGS_PATH}:")


def test_what_a_broken_file_says_clearly_is_laid_over_its_last_good_revision(builder, open_history):
    builder.commit("Add settings", {SETTINGS_PATH: "labels: {bug: defect}\nbehaviours: {fixes: false}"})
    builder.commit("Break them", {SETTINGS_PATH: "labels: {crash: panic}\nbehaviours: {fixes: ture}"})
    in_force, _ = settings_in_force(open_history(), Settings())
    assert in_force == Settings(labels={"bug": "defect", "crash": "panic"}, behaviours=Behaviours(fixes=False))


def test_the_file_may_end_in_yaml(builder, open_history):
    builder.commit("Add settings", {".github/tftriage.yaml": "behaviours: {comment: false}"})
    assert settings_in_force(open_history(), Settings()) == (Settings(behaviours=Behaviours(comment=False)), None)
