"""Reading and labelling a crash report, beside github/issue-labeler's matching with the provider's own patterns."""

import subprocess
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import msgspec
import yaml

from bench.figures import Figure, growth, milliseconds
from bench.lab import Lab
from bench.tracker.phrases import LOG_LINE
from rules.fixes.verdict import Fix
from rules.issue import Case, Issue
from rules.label import Conventions
from rules.labels.choose import choose_labels
from rules.reading.reader import read_report

REPORTS = 21  # different ones, so that no cache of a text can help
_OUTPUT = "```shell\n"


def measure(lab: Lab) -> Iterator[Figure]:
    provider, conventions = lab.generator.material.provider, Conventions()

    def label(issue: Issue) -> None:
        case = Case(issue)
        labels = choose_labels(case, read_report(case, provider), Fix(), provider, conventions)
        assert any(each.name == "crash" for each in labels)

    crashes = [lab.generator.issue(number, "crash", 1, lab.generator.site()) for number in range(REPORTS + 1)]
    label(Issue(title="", body=crashes.pop()["body"]))  # builds the provider's tables
    times, peaks = {}, {}
    for kilobytes in (12, 26, 260):
        issues = [Issue(title=each["title"], body=_padded(each["body"], kilobytes * 1000)) for each in crashes]
        ours = times[kilobytes] = median(milliseconds(label, issue) for issue in issues)
        tracemalloc.start()
        label(Issue(title="", body=f"{issues[0].body}\n"))
        peaks[kilobytes] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        if kilobytes != 26:
            theirs, what = _labeler(lab, issues), f"read and label {kilobytes} KB"
            yield Figure(what, ours, "ms")
            yield Figure(f"{what}: issue-labeler", theirs, "ms")
            yield Figure(f"{what}: against it", theirs / ours, "times as fast", at_least=2)
    yield from growth("the report", (times[26], times[260]), (peaks[26], peaks[260]))


def _padded(body: str, size: int) -> str:
    """With the debug log that comes before a panic."""
    count = (size - len(body)) // len(LOG_LINE.format(minute=0, uuid=f"{0:032x}\n"))
    log = "".join(LOG_LINE.format(minute=line % 60, uuid=f"{line:032x}") + "\n" for line in range(count))
    return body.replace(_OUTPUT, _OUTPUT + log)


def _labeler(lab: Lab, issues: list[Issue]) -> float:
    patterns: dict[str, list[str]] = {}
    for path, blob in lab.history.files(lab.history.head, ".github/").items():
        if "labeler-issue" in path:
            patterns |= yaml.safe_load(lab.history.blob(blob))
    given = msgspec.json.encode({"labels": patterns, "bodies": [issue.body for issue in issues]})
    node = subprocess.run(
        ["node", Path(__file__).with_name("labeler.js")], input=given, stdout=subprocess.PIPE, check=True
    )
    results = msgspec.json.decode(node.stdout, type=list[tuple[float, list[str]]])
    assert all(labels for _, labels in results), "the provider has no issue-labeler patterns that match a crash"
    return median(taken for taken, _ in results)
