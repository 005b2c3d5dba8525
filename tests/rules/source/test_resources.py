"""Each way of registering a resource, on a made-up provider."""

import pytest

from rules.provider.discovery import discover
from rules.provider.layout import resource_of_file
from rules.source.pages import Name
from rules.source.resources import implementation_of, resource_at, resources_at
from rules.source.source import Source

MODULE = "example.com/terraform-provider-garden"
FRAMEWORK = "github.com/hashicorp/terraform-plugin-framework"


def go(*declarations, imports=()):
    paths = [f"{FRAMEWORK}/resource", f"{FRAMEWORK}/datasource", *(f"{MODULE}/{each}" for each in imports)]
    header = "package garden\n\nimport (\n" + "".join(f'\t"{path}"\n' for path in paths) + ")"
    return "\n\n".join((header, *declarations)).replace("    ", "\t") + "\n"


def metadata(name, package="resource", owner="shed"):
    parameters = f"_ context.Context, req {package}.MetadataRequest, resp *{package}.MetadataResponse"
    return f"type {owner} struct{{}}\n\nfunc (r *{owner}) Metadata({parameters}) {{\n    resp.TypeName = {name}\n}}"


def sdk(name, fields="Create: create, Read: read"):
    return f"func {name}() *schema.Resource {{\n    return &schema.Resource{{{fields}}}\n}}"


def registry(*entries, name="Resources"):
    listed = "".join(f"        {each},\n" for each in entries)
    return f"func {name}() map[string]*schema.Resource {{\n    return map[string]*schema.Resource{{\n{listed}    }}\n}}"


def made(name, body):
    return f"func {name}() resource.Resource {{\n    return {body}\n}}"


def pages(*names, directory="resources"):
    return {f"docs/{directory}/{name}.md": f"# garden_{name}\n" for name in names}


@pytest.fixture
def source(builder, open_history):
    def source_(files):
        builder.commit("Add", {"go.mod": f"module {MODULE}\n"} | files)
        return Source(open_history())

    return source_


@pytest.fixture
def placed(source):
    def placed_(files):
        opened = source(files)
        found = resources_at(opened, opened.history.head, "garden_")
        return {name if kind == "resource" else f"{kind} {name}": each.start for (name, kind), each in found.items()}

    return placed_


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (metadata('req.ProviderTypeName + "_shed"'), "garden_shed"),
        (metadata('fmt.Sprintf("%s_%s", req.ProviderTypeName, own)') + '\n\nconst own = "shed"', "garden_shed"),
        (metadata('full("shed")') + '\n\nfunc full(n string) string {\n    return "garden_" + n\n}', "garden_shed"),
        (metadata('"shed"'), "garden_shed"),
        (metadata('"garden_shed"', "datasource"), "data_source garden_shed"),
        (metadata('"garden_shed"', "ephemeral"), "ephemeral_resource garden_shed"),
        (metadata('"garden_shed"') + "\n\nfunc (r *shed) List() {}", "list_resource garden_shed"),
        ('type shed struct{}\n\nfunc (shed) ResourceType() string { return "garden_shed" }', "garden_shed"),
        (
            'type shed struct{}\n\nfunc (shed) Read() {}\n\nfunc (shed) ResourceType() string { return "garden_shed" }',
            "data_source garden_shed",
        ),
        ('// @FrameworkDataSource("garden_shed")\nfunc shed() {}', "data_source garden_shed"),
    ],
)
def test_code_that_says_its_name(placed, code, name):
    assert placed({"shed.go": go(code)}) == {name: "shed"}


def test_the_providers_own_name_completes_a_suffix(placed):
    provider = metadata('"garden_outdoor"', "provider", "garden")
    assert placed({"a.go": go(metadata('req.ProviderTypeName + "_shed"')), "p.go": go(provider)}) == {
        "garden_outdoor_shed": "shed"
    }


@pytest.mark.parametrize(
    "code",
    [
        registry('"garden_shed": shed()', '// "garden_planned": planned()'),
        registry('"garden_shed": wrap(shed())'),
        registry('"garden_shed": {Notes: notes(), Resource: wrap(shed())}'),
        registry("names.Shed: shed()"),
        'func add(all map[string]*schema.Resource) {\n    all["garden_shed"] = shed()\n}',
        'func init() {\n    Entry{Name: "garden_shed", Area: "outdoors", Since: 1, Schema: shed()}.Add()\n}',
        "func Set(r Registrar) {\n    r.RegisterResource(names.Shed, shed())\n}",
    ],
)
def test_a_name_beside_its_constructor(placed, code):
    wrappers = go("func wrap(r *schema.Resource) *schema.Resource {\n    return r\n}", "func notes() {}")
    files = {"provider.go": go(code, imports=["names"]), "shed.go": go(sdk("shed")), "wrap.go": wrappers}
    ignored = dict.fromkeys(("provider_test.go", "vendor/other/provider.go"), go(registry('"garden_other": shed()')))
    assert placed(files | ignored | {"names/names.go": go('const Shed = "garden_shed"')}) == {"garden_shed": "shed"}


def test_what_holds_an_entry_tells_its_kind(placed):
    entry = '"garden_data_source": shed()'
    code = go(registry(entry), registry(entry, name="DataSources"), sdk("shed"))
    assert set(placed({"provider.go": code})) == {"garden_data_source", "data_source garden_data_source"}


def test_a_list_of_names_registers_nothing(placed):
    fields = ", ".join(['"garden_shed"'] * 12)
    assert placed({"a.go": go(f"var all = []any{{{fields}, shed()}}", sdk("shed"))}) == {}


def test_a_loop_registers_each_name(placed):
    loop = """func add(all map[string]*schema.Resource) {
    for _, size := range sizes {
        name := fmt.Sprintf("garden_%s_shed", size)
        all[name] = shed()
    }
}"""
    code = go(loop, 'var sizes = []string{"small", "large"}', sdk("shed"))
    assert placed({"a.go": code}) == {"garden_small_shed": "shed", "garden_large_shed": "shed"}


def test_a_generic_constructor_gives_way_to_what_it_is_given(placed):
    generic = "func lazy[T any](o Options) *schema.Resource {\n    return nil\n}"
    code = go(registry('"garden_shed": lazy[Model, Other](shedOptions)'), generic, "var shedOptions = Options{}")
    assert placed({"a.go": code}) == {"garden_shed": "shedOptions"}


def test_constants_that_refer_to_each_other_end(placed):
    assert placed({"a.go": go(metadata("a"), "const a = b", "const b = a")}) == {}


def test_pages_complete_names_that_are_joined_at_run_time(placed):
    files = {
        "a.go": go(made("NewA", 'base.New("garden_gate", 1)')),
        "water/b.go": go(made("NewB", "base.New(own())"), 'func own() Options {\n    return Options{Name: "pump"}\n}'),
        "air/c.go": go(made("NewC", 'base.New("pump")')),
        "d.go": go(made("NewTreeResource", "base.New(trees.Kind())"), made("NewTreeRingResource", "base.New(other)")),
        "e.go": go(metadata('fmt.Sprintf("garden_%s_fence", r.height)', owner="fence")),
        "f.go": go(metadata('fmt.Sprintf("garden_%s_%s", r.area, r.name)', owner="base")),
    }
    documented = pages("gate", "water_pump", "air_pump", "tree", "tree_ring", "low_fence", "stale")
    assert placed(files | documented) == {
        "garden_gate": "NewA",
        "garden_water_pump": "NewB",
        "garden_air_pump": "NewC",
        "garden_tree": "NewTreeResource",
        "garden_tree_ring": "NewTreeRingResource",
        "garden_low_fence": "fence",
        "garden_stale": None,
    }


@pytest.mark.parametrize(
    "code",
    [
        made("NewOldShedDoorHingeResource", "base.New(other)"),
        made("NewShedResource", "base.New(other)"),
        made("NewOldWoodenShedResource", 'base.New("garden_barn")'),
        sdk("oldWoodenShed", "Schema: attributes"),
    ],
    ids=["named after more", "spells too little", "names another", "a nested block"],
)
def test_a_page_does_not_take_code_that_only_resembles_it(placed, code):
    assert placed({"a.go": go(code)} | pages("old_wooden_shed")) == {"garden_old_wooden_shed": None}


def test_a_misnamed_page_goes_by_its_title(source):
    opened = source({"a.go": go(metadata('"garden_shed"')), "docs/resources/sehd.md": "# garden\\_shed"})
    [found] = resources_at(opened, opened.history.head, "garden_").values()
    assert (found.name, found.page) == ("garden_shed", "docs/resources/sehd.md")


SHED = {
    "shed/resource.go": go(
        metadata('"garden_shed"'),
        "func (r *shed) Read() {\n    state := model{}\n    util.First(gate.Name)\n}",
        imports=["util", "gate"],
    ),
    "shed/model.go": go("type model struct{}", "func (m model) fill() { parts.Roof() }", imports=["shed/parts"]),
    "shed/parts/roof.go": go("func Roof() {}"),
    "shed/unused.go": go("func unused() {}"),
    "gate/gate.go": go('const Name = "gate"'),
    "util/first.go": go("func First() { second() }"),
    "util/second.go": go("func second() { third() }"),
    "util/third.go": go("func third() {}"),
} | pages("shed")


def test_a_resources_code_is_what_it_reaches(source):
    opened = source(SHED)
    head = opened.history.head
    first, *others = implementation_of(opened, resources_at(opened, head, "garden_")[Name("garden_shed")], head).files
    assert first == "shed/resource.go"
    assert set(others) == {"shed/model.go", "shed/parts/roof.go", "util/first.go", "util/second.go"}


def test_finds_a_resource_where_an_earlier_revision_kept_it(builder, source):
    before = builder.commit("Start", pages("gate"))
    old = {"old/main.go": go(registry('"garden_shed": hut()')), "old/hut.go": go(sdk("hut"))}
    flat = builder.commit("Add", old | pages("shed"))
    opened = source(dict.fromkeys(old) | SHED)
    shed = resources_at(opened, opened.history.head, "garden_")[Name("garden_shed")]
    assert (resource_at(opened, shed, flat).file, resource_at(opened, shed, before)) == ("old/hut.go", None)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("shed/model.go", "garden_shed"),
        ("shed/parts/roof.go", "garden_shed"),
        ("old/resource_garden_shed.go", "garden_shed"),
        ("water/pump.go", "garden_pump"),
        ("water/helpers.go", None),
        ("water/gone/schema.go", None),
        ("util/first.go", None),
    ],
)
def test_the_resource_of_a_file(source, path, expected):
    water = {"water/pump.go": go(metadata('"garden_pump"')), "water/pond/resource.go": go(metadata('"garden_pond"'))}
    found = resource_of_file(discover("example/terraform-provider-garden", source(SHED | water)), path)
    assert (found and found.name) == expected


KEPT = {"a/gate.go": go(sdk("gate"))} | pages("gate")
TAPE = {"a/tape.go": go(sdk("tape"))} | pages("tape")
CODE, PAGE = TAPE
WITH_TAPE = {"a/registration.go": go(registry('"garden_gate": gate()', '"garden_tape": tape()'))}
WITHOUT_TAPE = {"a/registration.go": go(registry('"garden_gate": gate()'))}
FLAGGED = WITHOUT_TAPE["a/registration.go"].replace(
    "\treturn map", '\tif !features.Two() {\n\t\tall["garden_tape"] = tape()\n\t}\n\treturn map'
)
RETURNED_UNDER_A_FLAG = go(
    'func Resources() map[string]*schema.Resource {\n    all := map[string]*schema.Resource{"garden_tape": tape()}\n'
    "    if !features.Two() {\n        return all\n    }\n    return map[string]*schema.Resource{}\n}",
    registry('"garden_gate": gate()', name="Others"),
)
RENAMED = {CODE: None, "a/tape_resource.go": TAPE[CODE]}
MOVED = WITHOUT_TAPE | {
    "a/tape_resource.go": None,
    "b/tape_resource.go": TAPE[CODE],
    "b/registration.go": go(registry('"garden_tape": tape()')),
}
REMOVAL = WITHOUT_TAPE | dict.fromkeys(TAPE)
WALL = {"a/wall.go": go(metadata('"garden_wall"'))}
COMPUTED = {
    "a/all.go": go('func add(all map[string]*schema.Resource, s Spec) {\n    all["garden_"+s.Name] = build(s)\n}')
}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("v1.1.0", {}), (None, REMOVAL)], ("1.1.0", None)),
        ([("v1.1.0-rc1", REMOVAL), ("v1.1.0", {})], ("1.0.0", "1.1.0")),
        ([("v1.1.0", {PAGE: None}), ("v1.2.0", {}), ("v1.3.0", WITHOUT_TAPE), ("v2.0.0", {})], ("1.2.0", "1.3.0")),
        ([("v2.0.0", {"a/registration.go": FLAGGED}), ("v2.1.0", {}), ("v2.2.0", REMOVAL)], ("1.0.0", "2.0.0")),
        ([("v2.0.0", {"a/registration.go": RETURNED_UNDER_A_FLAG}), ("v2.1.0", REMOVAL)], ("1.0.0", "2.0.0")),
        (
            [
                ("v1.1.0", RENAMED | {PAGE: None}),
                ("v1.2.0", MOVED),
                ("v1.3.0", {}),
                ("v1.4.0", dict.fromkeys(["b/tape_resource.go", "b/registration.go"])),
            ],
            ("1.3.0", "1.4.0"),
        ),
        ([("v2.0.0", {}), ("v2.1.0", REMOVAL)], ("2.0.0", "2.1.0")),
        (
            [
                ("v2.0.0", {"a/registration.go": FLAGGED}),
                *((f"v2.{n}.0", {}) for n in range(1, 8)),
                ("v2.8.0", REMOVAL),
            ],
            ("2.7.0", "2.8.0"),
        ),
        ([("v2.0.0", {PAGE: None})], (None, None)),
        ([("v2.0.0", WITHOUT_TAPE | {CODE: None})], (None, None)),
    ],
    ids=[
        "not released",
        "a stable release",
        "the page went early",
        "switched off by a major",
        "returned only before a major",
        "renamed and then moved",
        "soon after a major",
        "under some condition for long",
        "only the page is gone",
        "still documented",
    ],
)
def test_dates_a_removal(builder, open_history, steps, expected):
    for tag, files in [("v1.0.0", KEPT | TAPE | WITH_TAPE), *steps]:
        builder.commit("Work", files, tag)
    tape = discover("example/terraform-provider-garden", Source(open_history())).resources["garden_tape"]
    assert (tape.last_release, tape.removed_in) == expected


def test_finds_a_resource_that_lasted_one_release(builder, source):
    for minor, files in enumerate([KEPT | WITHOUT_TAPE, TAPE | WITH_TAPE, REMOVAL, {}, {}, {}]):
        builder.commit("Work", files, f"v1.{minor}.0")
    assert discover("example/terraform-provider-garden", source({})).resources["garden_tape"].removed_in == "1.2.0"


def test_no_removal_is_proven_where_names_are_computed(builder, source):
    builder.commit("Add", KEPT | TAPE | WITH_TAPE, "v1.0.0")
    assert list(discover("example/terraform-provider-garden", source(REMOVAL | COMPUTED)).resources) == ["garden_gate"]


def test_a_page_alone_was_never_a_resource(builder, source):
    builder.commit("Add", KEPT | WITHOUT_TAPE | pages("gates"), "v1.0.0")
    provider = discover("example/terraform-provider-garden", source(dict.fromkeys(pages("gates"))))
    assert list(provider.resources) == ["garden_gate"]


@pytest.mark.parametrize(
    ("page", "removal", "expected"),
    [
        ("Deprecated in favour of `garden_gate`.", REMOVAL, ("garden_gate",)),
        ("Deprecated. Use `garden_gate`. This does not affect `garden_wall`.", REMOVAL | WALL, ("garden_gate",)),
        ("Goes well with `garden_gate`.", REMOVAL, ()),
        ("", {PAGE: None, "a/registration.go": go(registry('"garden_ribbon": tape()'))}, ("garden_ribbon",)),
    ],
)
def test_successors(builder, source, page, removal, expected):
    builder.commit("Add", KEPT | TAPE | WITH_TAPE | {PAGE: f"# garden_tape\n\n{page}\n"}, "v1.0.0")
    assert (
        discover("example/terraform-provider-garden", source(removal)).resources["garden_tape"].successors == expected
    )
