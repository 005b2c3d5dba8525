"""What Terraform's SDKs and the common API libraries mean for a panic. Every entry is a regular expression."""

import re
from typing import NamedTuple


class PanicDialect(NamedTuple):
    module: str  # how go.mod or an import names the library
    attribute_readers: tuple[str, ...] = ()  # methods that read the attribute whose key they are given
    never_nil_types: tuple[str, ...] = ()  # parameters that the library always supplies
    never_nil_names: tuple[str, ...] = ()  # what providers call those parameters when the type does not tell
    never_nil_members: tuple[str, ...] = ()  # `Type.Field`, for those parameters' fields that are no pointers
    nil_safe_members: tuple[str, ...] = ()  # what can be used on a result although the call that gave it failed
    nil_safe_getters: tuple[str, ...] = ()  # methods that test their receiver, and the pointer that they read
    nil_safe_functions: tuple[str, ...] = ()  # helpers of other packages that accept a nil pointer
    allocators: tuple[str, ...] = ()  # functions that return the address of their argument
    embedded_pointers: tuple[str, ...] = ()  # fields through which a struct's other fields are read
    fillers: tuple[str, ...] = ()  # functions that fill what they are given the address of
    absence_tests: tuple[str, ...] = ()  # methods that tell whether a value is null or unknown
    value_readers: tuple[str, ...] = ()  # methods that panic on a null or unknown value
    null_as_nil: tuple[str, ...] = ()  # methods that return nil for a null value, and for no other
    id_writes: tuple[str, ...] = ()  # calls that decide what a resource's ID looks like
    error_tests: tuple[str, ...] = ()  # methods that tell whether diagnostics hold an error
    error_reports: tuple[str, ...] = ()  # calls that make the operation fail
    provider_setup: tuple[str, ...] = ()  # the line that shows a function to be the provider's Configure
    provider_data: tuple[str, ...] = ()  # how the provider's Configure hands its clients on
    config_checks: tuple[str, ...] = ()  # what can reject a resource's configuration as a whole
    attribute_tags: tuple[str, ...] = ()  # struct tags that bind a model's field to an attribute
    stricter_settings: tuple[str, ...] = ()  # each can rule out a missing value, an empty list or an empty block
    lax_importers: tuple[str, ...] = ()  # these accept any ID
    state_upgraders: tuple[str, ...] = ()  # paths and names of code that reads old state, which no schema change mends
    prior_states: tuple[str, ...] = ()  # the field of an upgrader's request that is nil without a prior schema
    prior_schemas: tuple[str, ...] = ()  # how that schema is declared
    upgrader_entries: tuple[str, ...] = ()  # how an upgrader is registered
    feature_flags: tuple[str, ...] = ()  # conditions that switch code off releases before it is deleted
    panics_by_design: tuple[str, ...] = ()  # packages that panic on what they are handed, so the fault is at the call


_FRAMEWORK_TYPE = r"\w*(?:resource|datasource|provider|ephemeral|function|action|planmodifier|validator|defaults)\.\w+"

GO = PanicDialect(
    module="",
    never_nil_types=(r"context\.Context",),
    never_nil_names=("ctx",),
    allocators=("new", "make", r"\w+\.(?:To|ToEnum|Ptr|\w+Ptr|From(?:String|Bool|Int64|Float64))"),
    nil_safe_functions=(
        r"From\w*",
        r"To[A-Z]\w*",
        r"\w*Value",
        "Deref",
        r"\w*Or(?:Default|Zero|Empty|Nil|Null)",
        r"\w*[pP]rint\w*",
        "Errorf",
    ),
    fillers=(r"\w*(?:[dD]ecode|[uU]nmarshal|[sS]can)\w*", r"(?:Get|Do|Read|Retrieve)\w*"),
    error_reports=(r"\.Errorf\(", r"errors\.New\(", r"return .*\berr\b"),
)
SDKV2 = PanicDialect(
    module=r"hashicorp/terraform(?:-plugin-sdk|/helper)",
    attribute_readers=("Get", "GetOk", "GetOkExists"),
    never_nil_types=(r"\w+\.(?:ResourceData|ResourceDiff)",),
    never_nil_names=("d", "meta"),
    absence_tests=("IsNull", "IsKnown", "IsWhollyKnown"),
    value_readers=(r"(?:As|GetAttr|Index|Length|Element|ForEach|True|False)\w*",),
    error_tests=("HasError",),
    error_reports=(r"diag\.FromErr\(", r"diag\.Error\b"),
    provider_setup=(r"^func ([a-zA-Z]*[pP]roviderConfigure|[cC]onfigureProvider|configure)[a-zA-Z]*\(",),
    stricter_settings=("Required", "Default", "MinItems", "AtLeastOneOf", "ExactlyOneOf", r"Validate\w*Func"),
    config_checks=("CustomizeDiff:", "ValidateRawResourceConfigFuncs:"),
    id_writes=(r"\.SetId\((?!\"\").*",),
    lax_importers=("ImportStatePassthrough",),
    state_upgraders=("[mM]igrat", "[uU]pgrade"),
    panics_by_design=("/terraform-plugin-", "/terraform/helper/", "/go-cty/", "/mapstructure"),
)
FRAMEWORK = PanicDialect(
    module="hashicorp/terraform-plugin-framework",
    never_nil_types=(rf"{_FRAMEWORK_TYPE}(?:Request|Response)",),
    # A state upgrader's prior state is a pointer, and nil without a PriorSchema.
    never_nil_members=(rf"(?!.*UpgradeStateRequest){_FRAMEWORK_TYPE}\.(?:State|Plan|Config|Diagnostics)",),
    fillers=(r"\w*As",),
    absence_tests=("IsNull", "IsUnknown"),
    error_tests=("HasError",),
    error_reports=(r"\.Add(?:Attribute)?Error\(",),
    provider_setup=(r"^func .*provider\.ConfigureRequest",),
    provider_data=(r"\.(?:Resource|DataSource|EphemeralResource|Action|ListResource)Data =",),
    config_checks=(r"\) (?:ValidateConfig|ConfigValidators|ModifyPlan)\(",),
    attribute_tags=("tfsdk",),
    upgrader_entries=("StateUpgrader:",),
    null_as_nil=(r"Value\w+Pointer",),
    prior_states=(r"\.State",),
    prior_schemas=(r"PriorSchema: +[^n ]",),
    stricter_settings=("Required", "Default", "Validators"),
)
AZURE = PanicDialect(
    module="Azure/azure-sdk-for-go|Azure/go-autorest|hashicorp/go-azure-|terraform-provider-azure",
    never_nil_types=(r"\w+\.ResourceMetaData",),
    never_nil_names=("metadata",),
    nil_safe_members=("Response",),  # go-autorest's results hold it by value
    allocators=(r"utils\.(?:String|Bool|Int|Int32|Int64|Float|Float64)",),
    embedded_pointers=(r"\w+Properties(?:Format)?", "Response"),
    attribute_tags=("tfschema",),
    feature_flags=(r"!?features\.\w+\(\)",),
)
# Libraries whose getters are generated with a test of the receiver.
GENERATED_CLIENTS = PanicDialect(
    module="google/go-github|DataDog/datadog-api-client-go|mongodb.org/atlas-sdk|auth0/go-auth0",
    nil_safe_getters=(r"Get[A-Z]\w*",),
    allocators=(r"(?:github|aws)\.(?:String|Bool|Int|Int32|Int64|Float|Float64)",),
)
VSPHERE = PanicDialect(module="vmware/govmomi", fillers=(r"Properties\w*",))

# What `ResourceData` hands out for each type of attribute, as `type_name` spells it.
SDKV2_GO_TYPES = {
    "TypeString": "string",
    "TypeBool": "bool",
    "TypeInt": "int",
    "TypeFloat": "float64",
    "TypeList": "[]any",
    "TypeSet": "*Set",
    "TypeMap": "map[string]any",
}

# By a word of go-cty's panic: the test that should have come first, and what it would have answered.
ABSENCE_IN_MESSAGES = {"null": (".IsNull()", True), "known": (".IsKnown()", False)}

UPGRADE_STATE = "UpgradeState"  # the method that registers a framework resource's upgraders
CONFIGURE = "Configure"  # the method that hands a framework resource the provider's clients

DIALECTS = (GO, SDKV2, FRAMEWORK, AZURE, GENERATED_CLIENTS, VSPHERE)


def _joined(dialects: list[PanicDialect], field: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{each})" for dialect in dialects for each in getattr(dialect, field)) or "(?!)")


def in_any(field: str) -> re.Pattern[str]:
    """One pattern for what any library lists, for names that mean the same in every provider."""
    return _joined(list(DIALECTS), field)


def in_those_used(field: str, imports: str) -> re.Pattern[str]:
    """The same for the libraries that some import paths name, for names that mean something else elsewhere."""
    return _joined([each for each in DIALECTS if re.search(each.module, imports)], field)
