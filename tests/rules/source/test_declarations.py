import gc
import sys

import pytest

from rules.source.declarations import GoFile, Reference

PLAIN = b"""package garden

import (
	"fmt"
	sdk "example.com/sdk/v2"
	"example.com/go-tools/v3"
)

// Read is mentioned here.
func (r *Shed[T]) Read(id string) string {
	name := sdk.Find(id).Name
	r.client.Get(Gate{Width: depth})
	return trim(name)
}

func (Barn) Read() string { return "" }

type Gate struct {
	Width int
}

const (
	// The first.
	depth, height = 1, 2

	title = "a" +
		"b"
)

var hooks = map[string]func(){
	title: func() {},
}
"""
DECLARED = [
    ("func", "Shed.Read", 10, 14),
    ("func", "Barn.Read", 16, 16),
    ("type", "Gate", 18, 20),
    ("const", "depth", 24, 24),
    ("const", "height", 24, 24),
    ("const", "title", 26, 27),
    ("var", "hooks", 30, 32),
]


def outline(content):
    return [(each.keyword, each.name, each.line, each.last_line) for each in GoFile("a.go", content).declarations]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_cuts_each_declaration_whole(ending):
    content = PLAIN.replace(b"\n", ending)
    assert outline(content) == DECLARED
    assert not any(each.syntax.has_error for each in GoFile("a.go", content).declarations)


def test_code_in_a_raw_string_or_a_comment_is_no_declaration():
    assert outline(PLAIN + b"var sample = `\nfunc main() {\n}\n`\n") == [*DECLARED, ("var", "sample", 33, 36)]
    assert outline(PLAIN + b"/*\nfunc old() {\n}\n*/\n") == DECLARED


def test_finds_one_by_name_or_line():
    file = GoFile("a.go", PLAIN)
    assert file.named("Shed.Read") == file.at(10) == file.at(14) == file.declarations[0]
    assert [file.named("Read"), file.at(9), file.at(15)] == [None] * 3
    assert [file.named(name).node.type for name in ("Gate", "title", "hooks")] == [
        "type_spec",
        "const_spec",
        "var_spec",
    ]


def test_imports_go_by_the_name_that_the_file_uses():
    imports = GoFile("a.go", PLAIN).imports
    assert imports == {"fmt": "fmt", "sdk": "example.com/sdk/v2", "tools": "example.com/go-tools/v3"}


def test_calls_and_references():
    file = GoFile("a.go", PLAIN)
    read = file.named("Shed.Read")
    assert [(*call.callee, call.row) for call in read.calls] == [
        ("Find", "sdk", 1),
        ("Get", "r.client", 2),
        ("trim", "", 3),
    ]
    plain = {each.name for each in read.references if not each.operand}
    assert {"Shed", "Gate", "depth", "trim"} <= plain
    assert not plain & {"id", "name", "r", "Width"}
    assert Reference("title") in file.named("hooks").references


def test_a_file_that_is_dropped_frees_its_content():
    content = PLAIN + b"\n"
    holders = sys.getrefcount(content)
    assert GoFile("a.go", content).named("Shed.Read").references
    gc.collect()
    assert sys.getrefcount(content) == holders
