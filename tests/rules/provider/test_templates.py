import pytest

from rules.provider.provider import Template, TemplateField
from rules.provider.templates import parse_template

FORM = """name: Bug
title: "[Bug]: "
labels: bug, needs triage
body:
  - type: markdown
    attributes: {value: Never submitted}
  - type: checkboxes
    attributes:
      label: Searched?
      options: [{label: I searched, required: true}]
  - type: dropdown
    attributes: {label: Cloud, options: [public, private]}
  - type: input
    attributes: {label: Provider Version, placeholder: 3.10}
    validations: {required: true}
  - type: textarea
    attributes: {label: Note, value: "Please vote\\n\\nThank you"}
"""
MARKDOWN = """---
name: Report
labels: [bug]
---
Hello there.

### Configuration
<!-- No secrets -->
```hcl
# Paste it here
```

**Steps**
1. apply
"""


def test_a_form():
    assert parse_template("bug.yml", FORM.encode()) == Template(
        name="Bug",
        labels=("bug", "needs triage"),
        fields=(
            TemplateField(heading="Searched?"),
            TemplateField(heading="Cloud"),
            TemplateField(heading="Provider Version", placeholder="3.10"),
            TemplateField(heading="Note", placeholder="Please vote\n\nThank you"),
        ),
        boilerplate=("Please vote", "Thank you", "I searched"),
    )


@pytest.mark.parametrize("content", [MARKDOWN.encode(), MARKDOWN.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_markdown_template(content):
    assert parse_template("bug.md", content) == Template(
        name="Report",
        labels=("bug",),
        fields=(
            TemplateField(heading="Configuration", placeholder="```hcl\n# Paste it here\n```"),
            TemplateField(heading="Steps", placeholder="1. apply"),
        ),
        boilerplate=("Hello there.", "<!-- No secrets -->", "# Paste it here", "1. apply"),
    )


def test_a_markdown_template_without_headings_or_with_bare_carriage_returns():
    assert parse_template("bug.md", b"Hello").fields == ()
    assert parse_template("bug.md", b"Hello\r\r# Version").fields == (TemplateField(heading="Version"),)


@pytest.mark.parametrize("content", [b"", b"blank_issues_enabled: false", b"body: [", b"body: 3", b"\xff", b"[a]: b"])
def test_what_is_no_form(content):
    assert parse_template("config.yml", content) is None


def test_labels_in_a_nested_list():
    form = FORM.replace("labels: bug, needs triage", "labels: [[bug, needs triage]]")
    assert parse_template("bug.yml", form.encode()) == parse_template("bug.yml", FORM.encode())
