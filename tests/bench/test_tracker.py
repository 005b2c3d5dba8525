import pytest

from bench.tracker.generator import Generator
from bot.demo.example import REPOSITORY, build_provider
from bot.github.issue_json import parse_issue
from rules.issue import Case
from rules.reading.reader import read_report

PATH = "internal/services/storage/bucket_resource.go"
HAZARD = "\trule := input[0].(map[string]interface{})"
PAGE = """```hcl
resource "nimbus_bucket" "example" {}
```

* `region` - (Required) The region in which the bucket is kept.
"""


@pytest.fixture
def history(tmp_path, open_history):
    builder = build_provider(tmp_path / "nimbus")
    for tag in ("v1.0.0", "v1.1.0", "v1.2.0"):
        builder.git("tag", "-d", tag)
    source = (builder.directory / PATH).read_text()
    for minor in (3, 4):
        source += f"\nfunc expandRule{minor}(input []interface{{}}) {{\n{HAZARD}\n}}\n"
        builder.commit("Add a rule", {PATH: source, "website/docs/r/bucket.html.markdown": PAGE}, tag=f"v1.{minor}.0")
    return open_history(builder.directory)


def test_a_seed_decides_the_issues(history):
    first, again, other = (list(Generator(REPOSITORY, history, seed).issues(30)) for seed in (1, 1, 2))
    assert first == again != other


def test_crashes_are_read_at_statements_that_their_release_has(history):
    generator = Generator(REPOSITORY, history, 1)
    reports = [read_report(Case(parse_issue(each)), generator.material.provider) for each in generator.issues(200)]
    crashes = [report for report in reports if report.provider_crash]
    assert 10 <= len(crashes) <= 30
    for report in crashes:
        source = history.read(history.releases.find(report.provider_version.value).commit, PATH)
        assert source.decode().splitlines()[report.provider_crash.site.line - 1] == HAZARD
