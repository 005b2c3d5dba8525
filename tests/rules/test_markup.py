import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rules.markup import code, escape, sentence
from rules.tables import IssueNumber, Table, as_csv, as_markdown

HOSTILE = st.text(alphabet="ab1 \n`*_[]()<>!|~&#@/\\:-.$", max_size=40)


def inline_kinds(markdown):
    [paragraph] = MarkdownIt().enable("strikethrough").parseInline(markdown)
    return {token.type for token in paragraph.children}


@given(HOSTILE)
def test_escaped_text_is_only_text(text):
    assert inline_kinds(f"x {escape(text)}") == {"text"}


@given(HOSTILE)
def test_text_cannot_leave_a_code_span(text):
    assert inline_kinds(code(f"x{text}")) == {"code_inline"}


@pytest.mark.parametrize("live", ["@octocat", "#12", "GH-12", "https://", "www.", "<!--", "/test"])
def test_escaped_text_mentions_links_and_runs_nothing(live):
    assert live not in escape(f"see\n{live}example")


def test_a_code_span_cannot_hold_a_marker():
    assert "<!--" not in code("<!-- tftriage -->")


def test_a_sentence_keeps_its_code_and_escapes_the_rest():
    assert sentence("`a_b` is *nil*") == r"`a_b` is \*nil\*"


def test_a_title_stays_in_its_markdown_cell():
    table = Table(("number", "title"), [(IssueNumber(7), "a | b\n| c")])
    assert as_markdown(table, "https://host/issues").splitlines()[2] == r"| [#7](https://host/issues/7) | a \| b \| c |"


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_a_title_is_no_spreadsheet_formula(formula):
    assert as_csv(Table(("title",), [(formula,)])).splitlines()[1] == f"'{formula.strip()}"
