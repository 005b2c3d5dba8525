"""One change between two releases: does it end the crash?"""

import pytest

from tests.support.crashes import (
    EMPTY,
    FILE,
    NIL,
    NIL_BLOCK,
    NIL_MAP,
    NIL_STRING,
    SHARED_MAP,
    crash_of,
    evidence_for,
    frame_at,
    function,
    go,
    library_frame,
)

GET = "shed, err := client.Get(id)\nif err != nil {\n    return err\n}\n"
SIZE = 'd.Set("size", *shed.Size)'
GUARDED_SIZE = f"if shed.Size != nil {{\n    {SIZE}\n}}"
DOORS = 'doors := d.Get("door").([]interface{})\n'
DOOR = "door := doors[0].(map[string]interface{})"
OWNER = 'd.Set("owner", shed.Data["owner"].(string))'
LENIENT_GET = "shed, err := client.Get(id)\nif err != nil {\n    if isGone(err) {\n        return nil\n    }\n%s}\n"
WRONG_TYPE = ("type_assertion", "interface conversion: interface {} is []interface {}, not string")


def schema(*attributes, block=None):
    entries = [
        line
        for name, settings in attributes
        for line in (f'"{name}": {{', *(f"    {each}," for each in settings), "},")
    ]
    if block:
        inner = [f"            {line}" for line in entries]
        head = [
            "    Type: schema.TypeList,",
            "    Elem: &schema.Resource{",
            "        Schema: map[string]*schema.Schema{",
        ]
        entries = [f'"{block}": {{', *head, *inner, "        },", "    },", "},"]
    body = "".join(f"        {line}\n" for line in entries)
    return f"func shedSchema() map[string]*schema.Schema {{\n    return map[string]*schema.Schema{{\n{body}    }}\n}}"


@pytest.fixture
def verdict_after(builder, open_history):
    def run(before, after, panic, *needles, subject="Tidy the shed", above=()):
        builder.commit("Start", {FILE: before}, "v1.0.0")
        builder.commit(f"{subject} (#7)", {FILE: after}, "v1.1.0")
        crash = crash_of(panic, *above, *(frame_at(before, needle) for needle in needles))
        return evidence_for(crash, open_history())[0]

    return run


FIXES = {
    "a guard around it": (NIL, GET + SIZE, GET + GUARDED_SIZE, "*shed"),
    "an early return": (NIL, GET + SIZE, f"{GET}if shed.Size == nil {{\n    return nil\n}}\n{SIZE}", "*shed"),
    "a nil-safe helper": (NIL, GET + SIZE, GET + 'd.Set("size", pointer.From(shed.Size))', "*shed"),
    "the line deleted": (NIL, GET + SIZE, GET, "*shed"),
    "an error no longer ignored": (
        NIL,
        LENIENT_GET % "" + "use(shed.Size)",
        LENIENT_GET % "    return err\n" + "use(shed.Size)",
        "use(",
    ),
    "a struct allocated": (
        NIL,
        "body := Shed{}\nbody.Roof.Pitch = 1",
        "body := Shed{Roof: &Roof{}}\nbody.Roof.Pitch = 1",
        "Pitch",
    ),
    "the variable that was checked": (
        NIL,
        GET + "if shed.Roof != nil {\n    use(*shed.Floor)\n}",
        GET + "if shed.Roof != nil {\n    use(*shed.Roof)\n}",
        "use(",
    ),
    "a checked assertion": (NIL_STRING, GET + OWNER, GET + 'owner, _ := shed.Data["owner"].(string)', "owner"),
    "an empty block skipped": (
        NIL_BLOCK,
        DOORS + DOOR,
        f"{DOORS}if len(doors) == 0 || doors[0] == nil {{\n    return nil\n}}\n{DOOR}",
        "doors[0]",
    ),
    "a null behind a key that was tested": (
        NIL_STRING,
        GET + 'if v, ok := shed.Data["owner"]; ok {\n    use(v.(string))\n}',
        GET + 'if v, ok := shed.Data["owner"]; ok && v != nil {\n    use(v.(string))\n}',
        "use(",
    ),
    "the right type": (WRONG_TYPE, GET + OWNER, GET + OWNER.replace("(string)", "([]interface{})"), "owner"),
    "a length check": (EMPTY, DOORS + DOOR, f"{DOORS}if len(doors) > 0 {{\n    {DOOR}\n}}", "doors[0]"),
    "a map allocated": (
        NIL_MAP,
        "var tags map[string]int\ntags[k] = 1",
        "tags := map[string]int{}\ntags[k] = 1",
        "[k]",
    ),
    "a lock": (SHARED_MAP, "cache[id] = 1", "cacheLock.Lock()\ndefer cacheLock.Unlock()\ncache[id] = 1", "cache["),
}


@pytest.mark.parametrize("name", FIXES)
def test_a_fix_is_found_from_the_code_alone(verdict_after, name):
    panic, before, after, needle = FIXES[name]
    found = verdict_after(go(function(before)), go(function(after)), panic, needle)
    assert (found.verdict, found.release, found.pr) == ("fixed", "1.1.0", 7)
    assert found.why.startswith("It ")


TRAPS = {
    "a rename": (NIL, GET + SIZE, (GET + SIZE).replace("shed", "outbuilding"), "*shed"),
    "an SDK migration": (
        NIL,
        GET + SIZE,
        GET + 'if model := shed.Model; model != nil {\n    d.Set("size", int(*model.Properties.SIZE))\n}',
        "*shed",
    ),
    "a guard on something else": (NIL, GET + SIZE, GET + GUARDED_SIZE.replace("Size !=", "Roof !="), "*shed"),
    "a guard that only logs": (
        NIL,
        GET + SIZE,
        f'{GET}if shed.Size == nil {{\n    log.Print("none")\n}}\n{SIZE}',
        "*shed",
    ),
    "a guard that comes too late": (
        NIL_BLOCK,
        DOORS + DOOR,
        f"{DOORS}{DOOR}\nif door == nil {{\n    return nil\n}}",
        "doors[0]",
    ),
    "a length check for a nil element": (
        NIL_BLOCK,
        DOORS + DOOR,
        f"{DOORS}if len(doors) > 0 {{\n    {DOOR}\n}}",
        "doors[0]",
    ),
    "a nil check for an empty list": (EMPTY, DOORS + DOOR, f"{DOORS}if doors != nil {{\n    {DOOR}\n}}", "doors[0]"),
    "a split into two lines": (NIL, GET + SIZE, GET + 'size := shed.Size\nd.Set("size", *size)', "*shed"),
    "a key made a constant": (NIL_STRING, GET + OWNER, GET + OWNER.replace('"owner"', "consts.FieldOwner"), "owner"),
    "newer syntax": (
        NIL_STRING,
        GET + 'body.Owner = pointer.To(shed.Data["owner"].(string))',
        GET + 'body.Owner = new(shed.Data["owner"].(string))',
        "owner",
    ),
    "a lock that is released first": (SHARED_MAP, "cache[id] = 1", "mu.Lock()\nmu.Unlock()\ncache[id] = 1", "cache["),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_change_that_leaves_the_hazard_is_no_fix(verdict_after, name):
    panic, before, after, needle = TRAPS[name]
    assert verdict_after(go(function(before)), go(function(after)), panic, needle).verdict == "present"


@pytest.mark.parametrize("name", TRAPS)
def test_saying_so_proves_nothing(verdict_after, name):
    panic, before, after, needle = TRAPS[name]
    found = verdict_after(go(function(before)), go(function(after)), panic, needle, subject="Fix a panic")
    assert found.verdict == ("unknown" if name in ("an SDK migration", "a split into two lines") else "present")


@pytest.mark.parametrize(("subject", "verdict"), [("Fix a panic", "possibly_fixed"), ("Tidy", "unknown")])
def test_reading_another_field_proves_nothing(verdict_after, subject, verdict):
    before, after = (go(function(GET + each)) for each in (SIZE, SIZE.replace("Size", "Area")))
    assert verdict_after(before, after, NIL, "*shed", subject=subject).verdict == verdict


def test_guarding_one_of_two_pointers_is_a_hint(verdict_after):
    before = GET + "use(*shed.Width, *shed.Depth)"
    after = GET + "use(pointer.From(shed.Width), *shed.Depth)"
    assert verdict_after(go(function(before)), go(function(after)), NIL, "use(").verdict == "possibly_fixed"


def test_a_predicate_that_may_be_a_guard_is_a_hint(verdict_after):
    after = f"{GET}if isUnset(shed.Size) {{\n    return nil\n}}\n{SIZE}"
    found = verdict_after(go(function(GET + SIZE)), go(function(after)), NIL, "*shed")
    assert (found.verdict, found.candidates[0].pr) == ("possibly_fixed", 7)


@pytest.mark.parametrize(("body", "verdict"), [("*size", "present"), ("pointer.From(size)", "fixed")])
@pytest.mark.parametrize("helper_is_new", [True, False])
def test_a_move_into_a_helper_is_judged_there(verdict_after, body, verdict, helper_is_new):
    helper = f"func flatten(size *int) int {{\n    return {body}\n}}"
    before = go(function(GET + SIZE), *([] if helper_is_new else [helper]))
    after = go(function(GET + 'd.Set("size", flatten(shed.Size))'), helper)
    assert verdict_after(before, after, NIL, "*shed").verdict == verdict


@pytest.mark.parametrize("needles", [("doors[0]", "expand(doors)"), ("doors[0]",)])
def test_a_guard_in_the_caller(verdict_after, needles):
    helper = function(DOOR, "expand", "doors []interface{}")
    after = go(function(DOORS + "if len(doors) > 0 {\n    expand(doors)\n}"), helper)
    found = verdict_after(go(function(DOORS + "expand(doors)"), helper), after, EMPTY, *needles)
    assert (found.verdict, found.kind) == ("fixed", "caller")


def test_a_loop_replaced_by_a_helper_that_asserts_too(verdict_after):
    helper = function("for _, v := range input {\n    keep(v.(string))\n}", "toStrings", "input []any")
    read = GET + 'tools, ok := shed.Data["tools"].([]any)\nif !ok {\n    return nil\n}\n'
    before, after = read + "for _, tool := range tools {\n    use(tool.(string))\n}", read + "use(toStrings(tools))"
    found = verdict_after(go(function(before), helper), go(function(after), helper), NIL_STRING, "use(")
    assert found.verdict == "present"


FIND = """
func find(id string) (*Shed, error) {
    if missing(id) {
        return nil, %s
    }
    return &Shed{}, nil
}
"""
USE_FOUND = GET.replace("client.Get", "find") + "use(*shed)"


def test_a_callee_that_stops_returning_nil(verdict_after):
    before, after = (go(function(USE_FOUND), FIND % error) for error in ("nil", "errMissing"))
    found = verdict_after(before, after, NIL, "use(", subject="Fix a crash")
    assert (found.verdict, found.kind) == ("fixed", "source")


@pytest.mark.parametrize(("error", "verdict"), [("errMissing", "fixed"), ("nil", "unknown")])
def test_a_callee_swapped_for_another(verdict_after, error, verdict):
    other = FIND.replace("find", "fetch") % error
    before, after = (
        go(function(body), FIND % "nil", other) for body in (USE_FOUND, USE_FOUND.replace("find", "fetch"))
    )
    assert verdict_after(before, after, NIL, "use(").verdict == verdict


COLOUR = function(f'{DOORS}{DOOR}\nuse(door["colour"].(string))')
STRING = ["Type: schema.TypeString"]


@pytest.mark.parametrize(("block", "verdict"), [("door", "fixed"), ("window", "present")])
def test_an_attribute_added_to_the_schema(verdict_after, block, verdict):
    before, after = schema(("size", STRING), block=block), schema(("size", STRING), ("colour", STRING), block=block)
    assert verdict_after(go(before, COLOUR), go(after, COLOUR), NIL_STRING, "use(").verdict == verdict


def test_an_attribute_given_the_asserted_type(verdict_after):
    before, after = (schema(("colour", [f"Type: schema.Type{each}"]), block="door") for each in ("List", "String"))
    assert verdict_after(go(before, COLOUR), go(after, COLOUR), WRONG_TYPE, "use(").verdict == "fixed"


@pytest.mark.parametrize(("subject", "verdict"), [("Fix a crash", "possibly_fixed"), ("Tidy", "unknown")])
def test_a_stricter_schema_is_never_proof(verdict_after, subject, verdict):
    before, after = (schema(("colour", [*STRING, f"{each}: true"]), block="door") for each in ("Optional", "Required"))
    assert (
        verdict_after(go(before, COLOUR), go(after, COLOUR), NIL_BLOCK, "doors[0]", subject=subject).verdict == verdict
    )


def test_reading_the_attribute_that_the_schema_has(verdict_after):
    before, after = (
        go(schema(("size", STRING)), function(f'use(d.Get("{key}").(string))')) for key in ("area", "size")
    )
    assert verdict_after(before, after, NIL_STRING, "use(").verdict == "fixed"


@pytest.mark.parametrize(("test", "verdict"), [("size.IsKnown()", "fixed"), ("!size.IsNull()", "unknown")])
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_librarys_own_panic_on_an_unknown_value(verdict_after, test, verdict, is_whole):
    read = 'size := d.GetRawConfig().GetAttr("size")\n'
    before, after = read + "use(size.AsString())", f"{read}if {test} {{\n    use(size.AsString())\n}}"
    above = [library_frame("github.com/hashicorp/go-cty/cty", "Value.AsString")] if is_whole else []
    found = verdict_after(go(function(before)), go(function(after)), ("other", "value is unknown"), "use(", above=above)
    assert found.verdict == verdict


def test_a_fault_off_the_stack_is_hinted_from_the_message(verdict_after):
    before, after = (go(function("flatten(d)"), function(f"use({each}any{{}})", "flatten")) for each in ("[1]", "[]"))
    above = [library_frame("github.com/mitchellh/mapstructure", "decode")]
    found = verdict_after(before, after, ("other", "reflect"), "flatten(d)", subject="Fix a panic", above=above)
    assert (found.verdict, found.pr) == ("possibly_fixed", 7)


def test_deleting_code_behind_a_feature_flag_does_not_date_the_fix(verdict_after):
    before = f"{GET}if !features.TwoPointOh() {{\n    {SIZE}\n}}"
    assert verdict_after(go(function(before)), go(function(GET)), NIL, "*shed").verdict == "unknown"


@pytest.mark.parametrize(("subject", "verdict"), [("Fix a panic", "possibly_fixed"), ("Tidy", "unknown")])
def test_a_call_that_panics_for_no_known_reason_is_never_called_present(verdict_after, subject, verdict):
    before, after = (go(function(f'd.Set("tools", {value})')) for value in ("&tools", "tools"))
    above = [library_frame("github.com/hashicorp/terraform-plugin-sdk/helper/schema", "(*ResourceData).Set")]
    assert verdict_after(before, after, ("other", "reflect"), "d.Set", subject=subject, above=above).verdict == verdict


def test_a_nil_argument_to_a_library(verdict_after):
    before, after = GET + "sheds.Paint(shed.Roof)", GET + "if shed.Roof != nil {\n    sheds.Paint(shed.Roof)\n}"
    above = [library_frame("example.invalid/sheds", "Paint")]
    found = verdict_after(go(function(before)), go(function(after)), NIL, "Paint", subject="Fix a crash", above=above)
    assert found.verdict == "fixed"


def test_a_second_declaration_of_a_declared_attribute_is_no_fix(verdict_after):
    before = go(schema(("colour", STRING), block="door"), COLOUR)
    after = before + "\n" + go(schema(("colour", STRING))).replace("shedSchema", "nextSchema").partition("\n\n")[2]
    assert verdict_after(before, after, NIL_STRING, "use(").verdict == "unknown"


def test_another_read_of_the_same_null_value_is_no_fix(verdict_after):
    before, after = (go(function(f"use(d.GetRawConfig().{read})")) for read in ('AsValueMap()["a"]', 'GetAttr("a")'))
    above = [library_frame("github.com/hashicorp/go-cty/cty", "Value.AsValueMap")]
    assert verdict_after(before, after, ("other", "value is null"), "use(", above=above).verdict == "unknown"
