from rules.go.functions import function_at, function_named, functions

SOURCE = b"""package garden

// Read is mentioned here.
func (r *Shed[T]) Read() string {
	return `
}
`
}

func (Barn) Read() string { return "" }

type Gate struct {
}

var hooks = map[string]func(){
	"a": func() {},
}

func Read(
	a int,
) {
}
"""


def test_cuts_each_function_whole():
    found = [(each.name, each.line, len(each.rows)) for each in functions(SOURCE)]
    assert found == [("Shed.Read", 4, 5), ("Barn.Read", 10, 1), ("hooks", 15, 3), ("Read", 19, 4)]
    assert not any(each.syntax.has_error for each in functions(SOURCE))


def test_finds_one_by_name_or_line():
    for each in functions(SOURCE):
        assert function_named(SOURCE, each.name) == each == function_at(SOURCE, each.line + len(each.rows) - 1)
    assert function_named(SOURCE, "Rea") is None
    assert function_at(SOURCE, 12) is None
