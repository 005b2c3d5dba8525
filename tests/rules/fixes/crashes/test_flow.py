import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.fixes.crashes.flow.origins import origins
from rules.fixes.crashes.flow.slices import control_flow
from rules.fixes.crashes.flow.state import Origin
from rules.fixes.crashes.operations import Failure, operations
from rules.source.declarations import Declaration, GoFile

DEREFERENCE, INDEX, NIL_MAP = Failure("nil_dereference"), Failure("index"), Failure("nil_map")
NIL_ASSERTION, WRONG_TYPE = Failure("type_assertion", found="nil"), Failure("type_assertion", found="int")


def origins_in(body, failure):
    """Of the outermost operation on the line that holds `use`. A `|` is a line break."""
    text = "func f(p *T, xs []any, m map[string]any) error {\n" + body.replace(" | ", "\n") + "\n}"
    row = next(number for number, line in enumerate(text.split("\n")) if "use" in line)
    operation = operations(Declaration(GoFile("", b""), "func", "f", text.encode(), 1), {row}, failure)[0]
    return origins(operation.node, operation.goal) if operation.goal else set()


@pytest.mark.parametrize(
    ("failure", "body"),
    [
        (DEREFERENCE, "if p.A != nil { | use(*p.A) | }"),
        (DEREFERENCE, "if (p.A != nil || p.B != nil) && on { | if p.B == nil { | use(*p.A) | } | }"),
        (DEREFERENCE, "if nil == p.A || other { | return nil | } | use(*p.A)"),
        (DEREFERENCE, "if p.A == nil { | log() | } else { | use(*p.A) | }"),
        (DEREFERENCE, "if a := p.A; a != nil { | use(*p.A) | }"),
        (DEREFERENCE, "a := p.A | if p.A == nil { | panic(1) | } | use(*a)"),
        (DEREFERENCE, "q := *p | if p.A != nil { | use(*q.A) | }"),
        (DEREFERENCE, "ok := p.A != nil && | use(*p.A)"),
        (DEREFERENCE, "has := p.A != nil | if !has { | return nil | } | use(*p.A)"),
        (DEREFERENCE, "if p.A == nil { | p.A = &A{} | } | use(*p.A)"),
        (DEREFERENCE, "q := &T{A: pointer.To(1)} | use(*q.A)"),
        (DEREFERENCE, "a := new(p.B[0].(string)) | use(*a)"),
        (DEREFERENCE, "var a *A | if on { | a = &A{} | } | if on { | use(*a) | }"),
        (
            DEREFERENCE,
            "var a *A | found := false | for range xs { | a, found = &A{}, true | } | if found { | use(*a) | }",
        ),
        (DEREFERENCE, "for _, x := range p.List { | if x.A == nil { | continue | } | use(*x.A) | }"),
        (DEREFERENCE, "var a *A | for { | a = poll() | if a != nil { | break | } | } | use(*a)"),
        (DEREFERENCE, "switch { | case p.A == nil: | log() | default: | use(*p.A) | }"),
        (DEREFERENCE, "switch { | case p.A == nil: | return nil | } | use(*p.A)"),
        (DEREFERENCE, "if p == nil { | return nil | } | if on { | p := other() | keep(p) | } | use(*p)"),
        (DEREFERENCE, "if p.A != nil { | retry(func() { | use(*p.A) | }) | }"),
        (DEREFERENCE, "r := get() | if r.ShedProperties == nil { | return nil | } | use(r.Size)"),
        (INDEX, "if len(xs) == 0 { | return nil | } | use(xs[0])"),
        (INDEX, "if len(xs) != 3 { | return nil | } | use(xs[2])"),
        (INDEX, "if 1 < len(xs) { | use(xs[1]) | }"),
        (INDEX, "if len(xs) >= 2 { | use(xs[:2]) | }"),
        (INDEX, "if len(xs) > 0 { | use(xs[len(xs)-1]) | }"),
        (INDEX, "for i := 0; i < len(xs); i++ { | use(xs[i]) | }"),
        (INDEX, "for i := range xs { | use(xs[i]) | }"),
        (INDEX, "if len(xs) == 0 { | xs = append(xs, 1) | } | use(xs[0])"),
        (NIL_MAP, "r := []R{{Tags: map[string]int{}}} | r[0].Tags[use] = 1"),
        (NIL_ASSERTION, 'if v, ok := m["a"]; ok { | use(v.(string)) | }'),
        (NIL_ASSERTION, 'if _, ok := d.GetOk("a"); ok { | use(d.Get("a").(string)) | }'),
        (NIL_ASSERTION, "use, _ := xs[0].(string)"),
        (WRONG_TYPE, "switch xs[0].(type) { | case string: | use(xs[0].(string)) | }"),
    ],
)
def test_guarded(failure, body):
    assert not origins_in(body, failure)


@pytest.mark.parametrize(
    ("failure", "body"),
    [
        (DEREFERENCE, "if p.B != nil { | use(*p.A) | }"),
        (DEREFERENCE, "if p.A != nil || other { | use(*p.A) | }"),
        (DEREFERENCE, "if p.A == nil && other { | return nil | } | use(*p.A)"),
        (DEREFERENCE, "if p.A == nil { | log() | } | use(*p.A)"),
        (DEREFERENCE, "use(*p.A) | if p.A == nil { | return nil | }"),
        (DEREFERENCE, "if p.A != nil { | p = other() | use(*p.A) | }"),
        (DEREFERENCE, "if on { | p := &T{} | keep(p) | } | use(*p)"),
        (DEREFERENCE, "if p := (&T{}); on { | keep(p) | } | use(*p)"),
        (DEREFERENCE, "for range xs { | if p.A == nil { | break | } | } | use(*p.A)"),
        (DEREFERENCE, "switch on { | case 1: | if p.A == nil { | break | } | } | use(*p.A)"),
        (DEREFERENCE, "var a *A | for range xs { | a = &A{} | } | use(*a)"),
        (DEREFERENCE, "var a *A | if on { | a = &A{} | } | on = next() | if on { | use(*a) | }"),
        (DEREFERENCE, "check := func() { | if p.A == nil { | return | } | } | use(*p.A)"),
        (INDEX, "if xs != nil { | use(xs[0]) | }"),
        (INDEX, "if len(xs) > 0 { | use(xs[1]) | }"),
        (NIL_ASSERTION, "if len(xs) > 0 { | use(xs[0].(string)) | }"),
        (NIL_ASSERTION, 'if _, ok := m["b"]; ok { | use(m["a"].(string)) | }'),
        (Failure("type_assertion", found="nil", is_null=True), 'if v, ok := m["a"]; ok { | use(v.(string)) | }'),
        (WRONG_TYPE, "if xs[0] != nil { | use(xs[0].(string)) | }"),
    ],
)
def test_not_guarded(failure, body):
    assert origins_in(body, failure)


@pytest.mark.parametrize(
    ("body", "origin"),
    [
        ("q := p.A | use(*q.B)", Origin("parameter", "0", (".A", ".B"))),
        ("q := T{B: 1} | use(*q.A)", Origin("unset")),
        ("r, err := c.Get() | if err != nil { | return err | } | use(*r.A)", Origin("result", "Get", (".A",))),
        ("r, err := c.Get() | _, err = c.Put() | if err != nil { | return err | } | use(*r)", Origin("failed", "Get")),
        ("var r T | json.Unmarshal(raw, &r) | use(*r.A)", Origin("result", "Unmarshal", (".A",))),
    ],
)
def test_says_where_the_value_comes_from(body, origin):
    assert origins_in(body, DEREFERENCE) == {origin}


def test_many_branches_do_not_multiply_paths():
    exits = " | ".join(f"if p.A{each} == nil && p.B{each} == nil {{ | return nil | }}" for each in range(200))
    assert not origins_in(f"if p.Z == nil {{ | return nil | }} | {exits} | use(*p.Z)", DEREFERENCE)


TOKENS = "if for switch case default: else range var func return break "
TOKENS += "x y nil len ( ) { } [ ] .( . , ; := = == != && ! * & 0"


@settings(deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*TOKENS.split(), "\n", "if x {\n", "}\n", "x := ", "use(*x.y[0].(T))\n"]), max_size=40)
)
def test_broken_source_still_gets_an_answer(tokens):
    function = Declaration(
        GoFile("", b""), "func", "f", f"func f() {{\n{' '.join(tokens)}\nuse(*x[0].(T))\n}}".encode(), 1
    )
    for failure in (DEREFERENCE, INDEX, NIL_MAP, NIL_ASSERTION):
        for operation in operations(function, range(len(function.rows)), failure):
            if operation.goal:
                assert all(isinstance(each, Origin) for each in origins(operation.node, operation.goal))


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        ("a() | use()", "a() | b(1) | use()", False),
        ("if on { | a() | } | use()", "if on { | b() | } | use() | if off { | return | }", False),
        ("a() | use()", "if on { | return | } | use()", True),
        ("if on { | a() | } | use()", "if on { | a() | return | } | use()", True),
        ("if on { | a() | } | use()", "if on { | a() | use() | }", True),
        ("if is(a, | b) { | use() | }", "if is(a, | c) { | use() | }", True),
        ("if on && // why | b { | use() | }", "if on && // why | c { | use() | }", True),
        ("if a && | // for these: | c { | use() | }", "if a && | // for these: | b() && | c { | use() | }", True),
        ("if is(T{ | A: 1, | }) && | c { | use() | }", "if is(T{ | A: 1, | }) && | b() && | c { | use() | }", True),
        ("if is(T{ | A: 1, | }) { | use() | }", "if is(T{ | A: 2, | }) { | use() | }", True),
        ("/* | if on { | return | } | */ | use()", "if on { | return | } | use()", True),
        ("a() | use()", "a(); if on { return } | use()", True),
        ("switch a { | case 1: | use() | }", "switch a { | case 1, 2: | use() | }", True),
        ("if on && use() { | }", "if off && use() { | }", True),
    ],
)
def test_edits_that_can_bring_a_condition_are_told_without_parsing(before, after, differs):
    def flow(body):
        rows = ["func f() {", *(f"\t{row}" for row in body.split(" | ")), "}"]
        function = Declaration(GoFile("", b""), "func", "f", "\n".join(rows).encode(), 1)
        return control_flow(function, next(number for number, row in enumerate(rows) if "use" in row))

    assert (flow(before) != flow(after)) == differs


def test_the_same_statement_guards_only_in_the_function_where_it_tests_a_length():
    check = "if size == 0 { | return nil | } | use(xs[0])"
    for _ in range(2):  # whichever was asked before
        assert origins_in(f"size := limit() | {check}", INDEX) == {Origin("parameter", "1")}
        assert origins_in(f"size := len(xs) | {check}", INDEX) == set()
        assert origins_in(f"size := len(m) | {check}", INDEX) == {Origin("parameter", "1")}
