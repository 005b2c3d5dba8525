import pytest

from rules.source.declarations import GoFile
from rules.source.pages import Name
from rules.source.resources import resources_at
from rules.source.schema.declared import declared_in
from rules.source.schema.schemas import schema_at
from rules.source.source import Source
from tests.support.schemas import HEADER, PACKAGE, feature_flag, provider_files

APP = f"{PACKAGE}/app_resource.go"
HELPERS = """package helpers

func Tier(extra ...string) *schema.Schema {
\tvar values []string
\tfor _, each := range plans.PossibleValuesForTier() {
\t\tvalues = append(values, string(each))
\t}
\treturn &schema.Schema{Optional: true, ValidateFunc: validation.StringInSlice(append(values, extra...), true)}
}

func Merge(into, from map[string]*schema.Schema) {
\tfor name, each := range from {
\t\tif _, taken := into[name]; taken {
\t\t\tpanic(name)
\t\t}
\t\tinto[name] = each
\t}
}
"""
ENUM = """package plans

const (
\tTierBasic Tier = "Basic"
\tTierGold  Tier = "Gold"
\tTierLead  Tier = "Lead"
)

func PossibleValuesForTier() []string {
\treturn []string{
\t\tstring(TierBasic),
\t\t// string(TierLead),
\t\tstring(TierGold),
\t}
}
"""
TYPED = f"""{HEADER}type AppResource struct{{}}

const appName = "acme_app"

func (AppResource) ResourceType() string {{
\treturn appName
}}

func (r AppResource) Create() {{}}

func (r AppResource) Arguments() map[string]*schema.Schema {{
\treturn map[string]*schema.Schema{{"name": {{Required: true}}}}
}}

func (r AppResource) Attributes() map[string]*schema.Schema {{
\treturn map[string]*schema.Schema{{"address": {{Computed: true}}}}
}}
"""
FRAMEWORK = f"""{HEADER}type app struct{{}}

func (r *app) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {{
\tresp.TypeName = req.ProviderTypeName + "_app"
}}

func (r *app) Create() {{}}

func (r *app) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {{
\tresp.Schema = schema.Schema{{Blocks: map[string]schema.Block{{
\t\t"site": schema.ListNestedBlock{{NestedObject: schema.NestedBlockObject{{Attributes: map[string]schema.Attribute{{
\t\t\t"tier": schema.StringAttribute{{Validators: []validator.String{{stringvalidator.OneOf("Gold")}}}},
\t\t}}}}}},
\t}}}}
}}
"""


@pytest.fixture
def schema(builder, open_history):
    def schema_(files, revision=None):
        helpers = HELPERS.replace("package helpers\n", HEADER)
        shared = {"internal/helpers/schema.go": helpers, "vendor/github.com/acme/sdk/plans/constants.go": ENUM}
        commit = builder.commit("Change", shared | feature_flag(on=False) | files)
        clone = Source(open_history())
        return schema_at(clone, resources_at(clone, commit, "acme_")[Name("acme_app")], revision or commit)

    return schema_


def test_values_are_followed_through_helpers_into_a_vendored_enum(schema):
    app = schema(provider_files({"acme_app": {"tier": 'helpers.Tier("Free")'}}))
    answers = {value: app.accepts(("tier",), value) for value in ("Gold", "gold", "Free", "Lead")}
    assert answers == {"Gold": True, "gold": True, "Free": True, "Lead": False}


@pytest.mark.parametrize(
    ("check", "listed", "other"),
    [
        ("validation.IntInSlice([]int{7})", True, False),
        ('validation.Any(validation.StringInSlice([]string{"7"}, false), custom)', True, None),
        ('validation.All(validation.StringInSlice([]string{"7"}, false), custom)', None, False),
        ('validation.StringInSlice([]string{"7", unvendored.Value}, false)', True, None),
        ("validation.StringIsNotEmpty", True, True),
        ('validation.StringMatch(regexp.MustCompile(`^[0-7]$`), "")', True, False),
        ("custom", None, None),
    ],
)
def test_a_validator_that_cannot_be_read_decides_nothing(schema, check, listed, other):
    app = schema(provider_files({"acme_app": {"sizes": f"{{Elem: &schema.Schema{{ValidateFunc: {check}}}}}"}}))
    assert (app.accepts(("sizes",), "7"), app.accepts(("sizes",), "8")) == (listed, other)


@pytest.mark.parametrize(
    ("patch", "has"),
    [
        ('helpers.Merge(resource.Schema, map[string]*schema.Schema{"more": {}})', True),
        ('if features.Next() { resource.Schema["more"] = &schema.Schema{} }', False),
        ('if features.Next() { return nil } else { resource.Schema["more"] = &schema.Schema{} }', True),
        ('if true { resource := &schema.Resource{Schema: map[string]int{}}; resource.Schema["more"] = 1 }', False),
        ('if elsewhere.Maybe() { resource.Schema["more"] = &schema.Schema{} }', None),
        ("elsewhere.Extend(resource.Schema)", None),
        ("resource.Schema[elsewhere.Name] = &schema.Schema{}", None),
        ("resource = appResource()", None),
        ("for { }", None),
        ("if { := }", None),
    ],
)
def test_a_schema_is_followed_as_it_is_patched_or_else_not_trusted(schema, patch, has):
    assert schema(provider_files({"acme_app": {"name": None}}, patch=patch)).has(("more",)) is has


def test_a_typed_reschema_has_its_arguments_and_attributes(schema):
    app = schema({APP: TYPED})
    assert [app.has((name,), settable=True) for name in ("name", "address", "other")] == [True, False, False]
    assert app.has(("address",))


@pytest.mark.parametrize(
    ("body", "exists"),
    [
        ("return []Resource{AppResource{}}", True),
        ("return nil", False),
        ("if features.Next() {\n\t\treturn []Resource{AppResource{}}\n\t}\n\treturn nil", False),
        ("if !features.Next() {\n\t\treturn nil\n\t}\n\treturn []Resource{AppResource{}}", False),
    ],
)
def test_a_reschema_exists_once_it_is_registered(schema, body, exists):
    registration = f"{HEADER}func (r Registration) Resources() []Resource {{\n\t{body}\n}}\n"
    assert schema({APP: TYPED, f"{PACKAGE}/registration.go": registration}).exists is exists


def test_a_framework_reschema_has_its_blocks_and_values(schema):
    app = schema({APP: FRAMEWORK})
    assert list(app.paths()) == [("site",), ("site", "tier")]
    assert (app.accepts(("site", "tier"), "Gold"), app.accepts(("site", "tier"), "Lead")) == (True, False)


def test_a_reschema_is_found_where_it_stood_before_a_move(builder, schema):
    before = builder.commit("Start", {"acme/app_resource.go": TYPED})
    assert schema({"acme/app_resource.go": None, APP: TYPED}, before).has(("name",))


def test_an_attribute_has_its_type_notes_and_place(schema):
    entry = '{Type: schema.TypeSet, Required: true, Description: "All " + "tags.", Deprecated: "Use labels."}'
    files = provider_files({"acme_app": {"tags": entry, "tier": 'helpers.Tier("Free")'}})
    app = schema(files)
    tags = app.at(("tags",))
    assert (tags.type, tags.required, tags.description, tags.deprecation) == ("set", True, "All tags.", "Use labels.")
    path, first, _ = app.declared_at(("tags",))
    assert '"tags":' in files[path].split("\n")[first - 1]
    assert app.values(("tier",)) == ("Basic", "Gold", "Free")


def test_a_framework_schema_may_be_filled_in_field_by_field(schema):
    start = FRAMEWORK.index("\tresp.Schema = ")
    body = '\tresp.Schema.Attributes = map[string]schema.Attribute{"size": schema.Int64Attribute{}}\n}\n'
    app = schema({APP: FRAMEWORK[:start] + body})
    assert (app.at(("size",)).type, app.has(("other",))) == ("number", False)


def test_a_schema_copied_from_another_is_followed(schema):
    copier = f"""{HEADER}const keyMore = "more"

type schemaMap map[string]*schema.Schema

func readOnly(all schemaMap) schemaMap {{
\tmade := make(schemaMap)
\tfor name, each := range all {{
\t\tif name == "secret" {{
\t\t\tcontinue
\t\t}}
\t\tmade[name] = &schema.Schema{{Computed: true}}
\t\tswitch each.Type {{
\t\tcase schema.TypeSet:
\t\t\tfallthrough
\t\tcase schema.TypeList:
\t\t\tif inner, ok := each.Elem.(*schema.Resource); ok {{
\t\t\t\tmade[name].Elem = &schema.Resource{{Schema: readOnly(inner.Schema)}}
\t\t\t}}
\t\t}}
\t}}
\treturn made
}}
"""
    inner = 'map[string]*schema.Schema{"size": {Type: schema.TypeInt}}'
    patch = (
        'resource.Schema = readOnly(schemaMap{"secret": {}, '
        f"keyMore: {{Type: schema.TypeSet, Elem: &schema.Resource{{Schema: {inner}}}}}}})"
    )
    app = schema(provider_files({"acme_app": {"more": None}}, patch=patch) | {f"{PACKAGE}/copy.go": copier})
    assert app.paths() == [("more",), ("more", "size")]
    assert app.has(("more", "size"), settable=True) is False


def test_one_file_shows_its_attributes_without_the_rest_of_the_provider():
    sdk = provider_files({"acme_app": {"site": {"tier": "{Type: schema.TypeString, ForceNew: true}"}}})[APP]
    for content in (sdk, FRAMEWORK):
        site, tier = declared_in(Source(None), GoFile(APP, content.encode()))
        assert (site.path, tier.path, tier.type) == (("site",), ("site", "tier"), "string")
        assert '"tier":' in content.split("\n")[tier.first_line - 1]


def test_a_resource_is_found_inside_a_providers_own_wrapper(schema):
    files = provider_files({"acme_app": {"name": None}})
    files[APP] = files[APP].replace("return resource", "return &registry.Entry{Category: 1, Resource: resource}")
    assert schema(files).has(("name",))
