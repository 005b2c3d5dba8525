"""Each file in `cases/` is a made-up provider's history, a report, and the answer that `check --json` must give.

A file starts with a sentence on what it holds. Then come sections, each under a line `-- NAME ARGUMENT --`:

    commit [TAG]       The message of a new commit, which holds the sections that follow.
    file PATH          The file's whole content. In Go, four spaces are a tab, and `// crash` marks lines for `trace`.
    edit PATH          Lines that start with `-`, `+` or a space, as in a diff. `@@` starts another hunk.
    delete PATH
    git                One git command a line, for branches, merges and tags.
    use NAME           The sections of `providers/NAME.txt`.
    report             A title and a body. `{trace VERSION}` stands for the frames of the lines that the release marks
                       `// crash`, `// crash 2` (its caller) and so on.
    expect             YAML that the answer must contain. Under `comment_has` and `comment_lacks` go lists of phrases.

A file may hold several reports, each with its `expect`. Each sees the commits above it.
"""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from bot.common.environment import read_environment
from bot.triage.analyst import Analyst
from bot.triage.snapshot import take_snapshot
from rules.fixes.verdict import Question
from rules.issue import Case, Issue
from rules.label import Conventions
from rules.triage_json import triage_json

HERE = Path(__file__).parent
REPOSITORY = "example/terraform-provider-garden"
MODULE = f"github.com/{REPOSITORY}"


def sections(path):
    _, *parts = re.split(r"^-- (\w+) ?(.*?) --\n", path.read_text(), flags=re.MULTILINE)
    for name, argument, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if name == "use":
            yield from sections(HERE / "providers" / f"{argument}.txt")
        else:
            yield name, argument, text.rstrip("\n") + "\n"


def indented(path, text):
    return re.sub(r"(?m)^(    )+", lambda spaces: "\t" * (len(spaces[0]) // 4), text) if path.endswith(".go") else text


def edited(path, content, diff):
    for hunk in re.split(r"(?m)^@@.*\n", diff):
        lines = [line or " " for line in hunk.splitlines()]
        old, new = (
            indented(path, "".join(f"{line[1:]}\n" for line in lines if line[0] in (" ", sign))) for sign in "-+"
        )
        assert not old or content.count(old) == 1, f"{path} must hold this exactly once:\n{old}"
        content = content.replace(old, new) if old else content + new
    return content


def trace(builder, version):
    frames = []
    for row in builder.git("grep", "-nE", "// crash( [0-9]+)?$", f"v{version}").splitlines():
        _, path, number, text = row.split(":", 3)
        above = builder.git("show", f"v{version}:{path}").split("\n")[: int(number)]
        header = next(line for line in reversed(above) if line.startswith("func "))
        pointer, receiver, name = re.match(r"func (?:\((?:\w+ )?(\*?)(\w+)\) )?(\w+)", header).groups()
        function = f"(*{receiver}).{name}" if pointer else f"{receiver}.{name}" if receiver else name
        depth = int(text.rpartition("// crash")[2] or 1)
        package = f"{MODULE}/{path.rpartition('/')[0]}"
        frames.append((depth, f"{package}.{function}(0xc000100000)\n\t{MODULE}/{path}:{number} +0x1d"))
    return "\n".join(["goroutine 1 [running]:", *(frame for _, frame in sorted(frames))])


def answer(builder, text):
    title, _, body = re.sub(r"\{trace (\S+)\}", lambda found: trace(builder, found[1]), text).partition("\n")
    analyst = Analyst(take_snapshot(read_environment(), REPOSITORY, builder.directory))
    reading = analyst.read(Case(Issue(title=title, body=body)))
    question = Question(issue=reading.case.issue, report=reading.report)
    return triage_json(None, analyst.conclude(question, Conventions()))


def narrowed(got, expected):
    """What was got, without the keys that the case says nothing of."""
    if isinstance(got, dict) and isinstance(expected, dict):
        return {key: narrowed(got[key], each) for key, each in expected.items()}
    if isinstance(got, list) and isinstance(expected, list) and expected and isinstance(expected[0], dict):
        return [narrowed(*pair) for pair in zip(got, expected, strict=False)]
    return got


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("cases/**/*.txt")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_case(path, builder):
    commit, files, got, checked = None, {}, None, 0
    for name, argument, text in sections(path):
        if commit and name in ("commit", "git", "report"):
            builder.commit(commit[0], files, commit[1])
            commit, files = None, {}
        match name:
            case "commit":
                commit = text, argument or None
            case "file":
                files[argument] = indented(argument, text)
            case "edit":
                content = files.get(argument) or (builder.directory / argument).read_text()
                files[argument] = edited(argument, content, text)
            case "delete":
                files[argument] = None
            case "git":
                for line in text.splitlines():
                    builder.git(*shlex.split(line))
            case "report":
                got = answer(builder, text)
            case "expect":
                expected, comment = yaml.safe_load(text), got["comment"] or ""
                has, lacks = expected.pop("comment_has", []), expected.pop("comment_lacks", [])
                assert narrowed(got, expected) == expected, got
                assert [phrase for phrase in has if phrase not in comment] == [], comment
                assert [phrase for phrase in lacks if phrase in comment] == [], comment
                checked += 1
            case _:
                pytest.fail(f"unknown section {name}")
    assert checked
